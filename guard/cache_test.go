package guard

import (
	"strconv"
	"strings"
	"testing"
)

func TestTheCacheIsBounded(t *testing.T) {
	g, err := New(Options{SkipInjection: true})
	if err != nil {
		t.Fatal(err)
	}
	history := Text{Role: User, Content: "ana@okafor.net"}
	for i := range 2 * cachedTexts {
		g.Screen([]Text{history, {Role: User, Content: strconv.Itoa(i)}})
	}
	if n := g.verdicts.Len(); n != cachedTexts {
		t.Errorf("the cache holds %d verdicts, want %d", n, cachedTexts)
	}
	if !g.verdicts.Contains(g.digestOf(history)) || g.verdicts.Contains(g.digestOf(Text{Role: User, Content: "0"})) {
		t.Error("want the resent text kept and the oldest other one dropped")
	}

	crowded := Text{Role: User, Content: strings.Repeat("ana@okafor.net ", cachedSpans+1)}
	if spans := g.Screen([]Text{crowded}).Spans; len(spans) != cachedSpans+1 || g.verdicts.Contains(g.digestOf(crowded)) {
		t.Errorf("found %d spans; want %d, and the verdict not kept", len(spans), cachedSpans+1)
	}
}

func TestARememberedTextIsNotReadAgain(t *testing.T) {
	g, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	text := Text{Role: Tool, Content: "nothing personal"}
	g.verdicts.Add(g.digestOf(text), verdict{spans: []Span{{End: 7, Type: "PLANTED"}}})
	if spans := g.Screen([]Text{text}).Spans; len(spans) != 1 || spans[0].Type != "PLANTED" {
		t.Errorf("spans = %+v, want the remembered one", spans)
	}
}
