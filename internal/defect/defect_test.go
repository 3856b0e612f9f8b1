package defect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"osr/internal/defect"
	"osr/internal/wire"
)

const city = `{"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}`

// A request is the schema of its text. It offers two tools.
type request string

func (r request) Schemas() (map[string]string, string) {
	return map[string]string{"weather": city, "clock": ""}, string(r)
}

func TestFind(t *testing.T) {
	calls := func(name, arguments string) wire.Answer {
		return wire.Answer{ToolCalls: []wire.ToolCall{{Name: "weather", Arguments: `{"city": "Oslo"}`}, {Name: name, Arguments: arguments}}}
	}
	tests := []struct {
		name    string
		schema  request
		answer  wire.Answer
		limited bool
		want    string
	}{
		{name: "prose", answer: wire.Answer{Text: "Oslo."}},
		{name: "blanks", answer: wire.Answer{Text: " \n"}, want: "is empty"},
		{name: "a refusal or audio", schema: city, answer: wire.Answer{Other: true}},
		{name: "a provider's filter", answer: wire.Answer{Finish: "content_filter"}},
		{name: "cut by the model", answer: wire.Answer{Text: "Os", Finish: "length"}, want: "cut short"},
		{name: "cut by a limit", schema: city, answer: wire.Answer{Text: `{"ci`, Finish: "length"}, limited: true},
		{name: "good calls in place of the text", schema: city, answer: calls("clock", "")},
		{name: "an invented tool", answer: calls("radar", "{}"), want: "not offered"},
		{name: "a missing argument", answer: calls("weather", ""), want: "arguments break"},
		{name: "arguments that are not JSON", answer: calls("clock", "{"), want: "arguments break"},
		{name: "JSON as asked", schema: city, answer: wire.Answer{Text: `{"city": "Oslo"}`}},
		{name: "a wrong type", schema: city, answer: wire.Answer{Text: `{"city": 1}`}, want: "breaks its schema"},
		{name: "prose after the JSON", schema: city, answer: wire.Answer{Text: `{"city": "Oslo"} Enjoy!`}, want: "breaks its schema"},
		{name: "a broken schema is the client's fault", schema: `{"type": "nonsense"}`, answer: wire.Answer{Text: "{}"}},
		{name: "but the answer has to be JSON", schema: `{"type": "nonsense"}`, answer: wire.Answer{Text: "Oslo."}, want: "breaks its schema"},
	}
	checker := defect.NewChecker()
	for _, tt := range tests {
		if got := checker.Find(tt.schema, &tt.answer, tt.limited); (got == "") != (tt.want == "") || !strings.Contains(got, tt.want) {
			t.Errorf("%s: the defect is %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestASchemaReadsNoFileAndNoAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema's address was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "city.json")
	if err := os.WriteFile(file, []byte(city), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, ref := range []string{server.URL, "file://" + filepath.ToSlash(file)} {
		if got := defect.NewChecker().Find(request(fmt.Sprintf(`{"$ref": %q}`, ref)), &wire.Answer{Text: "{}"}, false); got != "" {
			t.Errorf("%s was read: %s", ref, got)
		}
	}
}

func TestReferencesThatMultiplyAreGivenUpOn(t *testing.T) {
	const depth = 16 // Enough to run out of steps, and few enough that the test ends if nothing counts them.
	var levels string
	for i := range depth {
		levels += fmt.Sprintf(`"%d": {"anyOf": [{"$ref": "#/definitions/%d"}, {"$ref": "#/definitions/%[2]d"}]}, `, i, i+1)
	}
	checker := defect.NewChecker()
	for _, draft := range []string{"http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"} {
		schema := request(fmt.Sprintf(`{"$schema": %q, "type": "object", "properties": {"deep": {"$ref": "#/definitions/0"}}, "definitions": {%s "%d": false}}`,
			draft, levels, depth))
		if got := checker.Find(schema, &wire.Answer{Text: `{"deep": 1}`}, false); got != "" {
			t.Errorf("%s: the defect is %q, want the check to be given up", draft, got)
		}
		if checker.Find(schema, &wire.Answer{Text: "[]"}, false) == "" {
			t.Errorf("%s: the next answer went unchecked", draft)
		}
	}
}

func TestALongAnswerIsCheckedToItsEnd(t *testing.T) {
	answer := &wire.Answer{Text: "[" + strings.Repeat(`{"city":""},`, 20_000) + "{}]"}
	if defect.NewChecker().Find(request(`{"items": `+city+`}`), answer, false) == "" {
		t.Error("the last item's fault was missed")
	}
}
