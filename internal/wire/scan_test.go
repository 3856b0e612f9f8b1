package wire

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// FuzzScanner holds the scanner to the standard library's reading of valid JSON, and to not failing on the rest.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		` { "a" : [1, -2.5e3,true,null ,{"b":"}\"]"}], "c\\" :"\\\\\"\n\u00e9\ud83d\ude42\/", "":{}} `, `["\\",[[]],"x\ty"]`, `{"a":"`, `["\`, `[}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		isValid := CheckObject([]byte(`{"a":`+document+`}`)) == nil && json.Valid([]byte(document))
		var check func(value gjson.Result, depth int) any
		check = func(value gjson.Result, depth int) any {
			if isValid && depth > 0 && document[value.Index:value.Index+len(value.Raw)] != value.Raw {
				t.Fatalf("%s does not stand at %d", value.Raw, value.Index)
			}
			switch {
			case depth > maxDepth:
			case value.IsObject():
				object := map[string]any{}
				for _, member := range Members(value) {
					object[member.Name] = check(member.Value, depth+1)
				}
				return object
			case value.IsArray():
				array := []any{}
				for _, item := range Items(value) {
					array = append(array, check(item, depth+1))
				}
				return array
			}
			return value.Value()
		}
		got, _ := json.Marshal(check(Parse(document), 0))
		var decoded any
		if isValid && json.Unmarshal([]byte(document), &decoded) == nil {
			if want, _ := json.Marshal(decoded); string(got) != string(want) {
				t.Errorf("read %s, want %s", got, want)
			}
		}
	})
}

// FuzzSkeleton holds the quick check of a request to the parser's. A tilde stands for a long text.
func FuzzSkeleton(f *testing.F) {
	for _, seed := range []string{
		`{"a":"~","b":["~\n\\","~\u00e9\"~é"]}`, `{"~":1,"~" :2}`, `{"~a":1,"~b":2}`, `{"a":"~\x~"}`, `{"a":"~\u12g4~"}`, "{\"a\":\"~\n~\"}",
		"{\"a\":\"~\x1f\"}", `{"a":"~`, `{"a":"~\`, `{"a":"~""~"}`, `{"a":"~":1}`, `{"a":"~\ud83d"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		body := []byte(strings.ReplaceAll(document, "~", strings.Repeat("a long text ", 6)[:65]))
		if quick, whole := checkSyntax(skeleton(body)), checkSyntax(body); (quick == nil) != (whole == nil) {
			t.Errorf("the skeleton %s gives %v, and the whole %v", skeleton(body), quick, whole)
		}
	})
}
