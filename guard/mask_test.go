package guard_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"osr/guard"
)

func maskAll(g *guard.Guard, texts []guard.Text) (*guard.Mask, []string) {
	mask := guard.NewMask(texts, g.Screen(texts).Spans)
	masked := make([]string, len(texts))
	for i := range texts {
		masked[i], _ = mask.Apply(i)
	}
	return mask, masked
}

func said(contents ...string) []guard.Text {
	texts := make([]guard.Text, len(contents))
	for i, content := range contents {
		texts[i] = guard.Text{Role: guard.User, Content: content}
	}
	return texts
}

func arguments(content string) []guard.Text {
	return []guard.Text{{Role: guard.Assistant, Content: content, JSON: true}}
}

func TestMask(t *testing.T) {
	tests := []struct {
		name  string
		texts []guard.Text
		want  []string
	}{
		{
			"a value keeps its placeholder",
			said("ana@okafor.net, bo@okafor.net", "again ana@okafor.net"),
			[]string{"[EMAIL_1], [EMAIL_2]", "again [EMAIL_1]"},
		},
		{
			"a value is masked where it was not found",
			said("is 536904412 ok? not 5369044120", "my SSN is 536904412"),
			[]string{"is [SSN_1] ok? not 5369044120", "my SSN is [SSN_1]"},
		},
		{
			"an escape does not hide a repeat",
			said("my password is Gx7#pLq2", `log: tried\nGx7\u0023pLq2`),
			[]string{"my password is [SECRET_1]", `log: tried\n[SECRET_1]`},
		},
		{
			"a part of a name is masked alone",
			said("My name is Zuri Thistlewood.", "Thistlewood it is"),
			[]string{"My name is [PERSON_1].", "[PERSON_1_2] it is"},
		},
		{
			"an earlier look-alike keeps its name",
			said("[EMAIL_1] is not ana@okafor.net"),
			[]string{"[EMAIL_1] is not [EMAIL_2]"},
		},
		{
			"a later look-alike is masked itself",
			said("ana@okafor.net", "what is [EMAIL_1]?"),
			[]string{"[EMAIL_1]", "what is [TEXT_1]?"},
		},
		{"a bare number becomes a string", arguments(`{"ssn":536904412,"n":2}`), []string{`{"ssn":"[SSN_1]","n":2}`}},
		{"so it does in a fragment", arguments(`"ssn": 536904412, "to": "ana@okafor.net`), []string{`"ssn": "[SSN_1]", "to": "[EMAIL_1]`}},
		{"and in a result that does not say it is JSON", said(`[{"ssn":536904412}]`), []string{`[{"ssn":"[SSN_1]"}]`}},
		{"JSON quoted in JSON", arguments(`{"q":"{\"to\":\"ana\\u0040okafor.net\"}"}`), []string{`{"q":"{\"to\":\"[EMAIL_1]\"}"}`}},
	}
	g := newGuard(t, guard.Options{})
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if _, got := maskAll(g, tt.texts); !cmp.Equal(got, tt.want) {
				t.Errorf("masked = %q, want %q", got, tt.want)
			}
		})
	}
}

func TestMaskLeavesQuietAndStraySpans(t *testing.T) {
	mask := guard.NewMask(said("abcdef"), []guard.Span{
		{End: 3, Type: "X", Quiet: true}, {Text: 1, End: 3, Type: "X"}, {Start: 4, End: 9, Type: "X"}, {Start: 3, End: 2, Type: "X"},
	})
	if got, changed := mask.Apply(0); changed || got != "abcdef" {
		t.Errorf("Apply = %q, %t; want the text unchanged", got, changed)
	}
}

func TestRestoreInJSON(t *testing.T) {
	const password = `a"b\c<1`
	mask := guard.NewMask(said(password+" 4821"), []guard.Span{
		{End: len(password), Type: "SECRET"}, {Start: len(password) + 1, End: len(password) + 5, Type: "my pin"},
	})
	restored := mask.Restore(`{"in":"\"[SECRET_1]\"","bare":[SECRET_1],"number":[MY_PIN_1],"other":"[SECRET_9]"}`, true)
	var got map[string]any
	if err := json.Unmarshal([]byte(restored), &got); err != nil {
		t.Fatalf("%s: %v", restored, err)
	}
	want := map[string]any{"in": `"` + password + `"`, "bare": password, "number": 4821.0, "other": "[SECRET_9]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStreamHoldsBackOnlyWhatMayBeAPlaceholder(t *testing.T) {
	mask, _ := maskAll(newGuard(t, guard.Options{}), said("ana@okafor.net"))
	stream := mask.Stream(false)
	for _, step := range []struct{ chunk, want string }{
		{"see [a link", "see [a link"},
		{"] and [EM", "] and "},
		{"PTY] or [", "[EMPTY] or "},
		{"EMAIL_1", ""},
		{"] [EMA", "ana@okafor.net "},
	} {
		if got := stream.Write(step.chunk); got != step.want {
			t.Errorf("Write(%q) = %q, want %q", step.chunk, got, step.want)
		}
	}
	if got := stream.Flush() + stream.Flush(); got != "[EMA" {
		t.Errorf("Flush = %q, want the held text once", got)
	}
}

func TestNoMarkedValueSurvivesMasking(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	for _, s := range readSamples(t, "personal.txt") {
		_, masked := maskAll(g, said(s.text, "Once more: "+s.text))
		for _, span := range s.spans {
			if value := s.text[span.Start:span.End]; strings.Contains(masked[0]+masked[1], value) {
				t.Errorf("%q survives in %q", value, masked)
			}
		}
	}
}
