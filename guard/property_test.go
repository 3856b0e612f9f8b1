package guard_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"osr/guard"
)

// TestMain seeds the property tests; -rapid.seed=N tries other cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// prose draws text from values, look-alikes and awkward characters. Each value
// has one spelling, so that a round trip can be exact.
func prose() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"ana@okafor.net", "bo@okafor.net", "+44 20 7946 0318", "SSN 536904412", "536904412", "My name is Zuri Thistlewood.",
		"Thistlewood", "password: Gx7\\pLq2!", "I live at 48 Larkspur Close\nBath", "4532015112830366",
		"[EMAIL_1]", "[EMAIL_2]", "[TEXT_1]", "[PERSON_1_2]", "[SSN_1", "[", "]", `"`, `\`, "é", "请", "\n", "and", ",",
	})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(p []string) string { return strings.Join(p, " ") })
}

func TestRestoreUndoesMaskHoweverTheStreamIsSplit(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	rapid.Check(t, func(t *rapid.T) {
		texts := said(rapid.SliceOfN(prose(), 1, 5).Draw(t, "texts")...)
		mask, masked := maskAll(g, texts)
		for i, rest := range masked {
			if strings.Contains(rest, "@okafor.net") {
				t.Fatalf("an address survives in %q", rest)
			}
			stream, got := mask.Stream(false), ""
			for rest != "" {
				n := rapid.IntRange(1, min(len(rest), 12)).Draw(t, "chunk")
				got, rest = got+stream.Write(rest[:n]), rest[n:]
			}
			if got += stream.Flush(); got != texts[i].Content {
				t.Fatalf("%q came back as %q by way of %q", texts[i].Content, got, masked[i])
			}
		}
	})
}

func TestPlaceholdersLastAsAConversationGrows(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	placeholder := regexp.MustCompile(`\[[A-Z0-9_]+\]`)
	rapid.Check(t, func(t *rapid.T) {
		texts := said(rapid.SliceOfN(prose(), 2, 6).Draw(t, "texts")...)
		before, masked := maskAll(g, texts[:rapid.IntRange(1, len(texts)-1).Draw(t, "turn")])
		after, _ := maskAll(g, texts)
		for _, name := range placeholder.FindAllString(strings.Join(masked, ""), -1) {
			if was, is := before.Restore(name, false), after.Restore(name, false); was != is {
				t.Fatalf("%s stood for %q and now for %q", name, was, is)
			}
		}
	})
}

func TestMaskedJSONMeansTheSameOnceRestored(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(prose(), 1, 4).Draw(t, "values")
		encoded, _ := json.Marshal(values)
		mask, masked := maskAll(g, arguments(strings.ReplaceAll(string(encoded), "@", `\u0040`)))
		var got []string
		if err := json.Unmarshal([]byte(mask.Restore(masked[0], true)), &got); err != nil || !json.Valid([]byte(masked[0])) {
			t.Fatalf("%s was masked as %s: %v", encoded, masked[0], err)
		}
		if strings.Join(got, "|") != strings.Join(values, "|") {
			t.Fatalf("%q came back as %q", values, got)
		}
	})
}

// A team's pattern can match anything, so any span must leave JSON valid.
func TestAnySpansLeaveJSONValid(t *testing.T) {
	const content = `{"a\"b": ["x\u00e9\\n\n y", -12.5e3, true, null, ""], "n":{"0":40}}`
	rapid.Check(t, func(t *rapid.T) {
		spans := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) guard.Span {
			start := rapid.IntRange(0, len(content)-1).Draw(t, "start")
			return guard.Span{Start: start, End: rapid.IntRange(start+1, len(content)).Draw(t, "end"), Type: "X"}
		}), 1, 4).Draw(t, "spans")
		mask := guard.NewMask(arguments(content), spans)
		if masked, _ := mask.Apply(0); !json.Valid([]byte(masked)) || !json.Valid([]byte(mask.Restore(masked, true))) {
			t.Fatalf("masked as %s", masked)
		}
	})
}

// Cut and spliced samples reach the edges of every recogniser, which random
// bytes seldom do.
func TestSplicedSamplesKeepThePromises(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	sample := rapid.SampledFrom(append(readSamples(t, "personal.txt"), readSamples(t, "clean.txt")...))
	fragment := rapid.Custom(func(t *rapid.T) string {
		text := sample.Draw(t, "sample").text
		start := rapid.IntRange(0, len(text)).Draw(t, "start")
		return text[start:rapid.IntRange(start, len(text)).Draw(t, "end")]
	})
	rapid.Check(t, func(t *rapid.T) {
		checkPromises(t, g, strings.Join(rapid.SliceOfN(fragment, 1, 6).Draw(t, "fragments"), ""))
	})
}

func TestEveryPrefixAndSuffixKeepsThePromises(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	for _, s := range readSamples(t, "personal.txt") {
		for i := range len(s.text) {
			checkPromises(t, g, s.text[:i])
			checkPromises(t, g, s.text[i:])
		}
	}
}

func FuzzScreenAndMask(f *testing.F) {
	for _, s := range append(readSamples(f, "personal.txt"), readSamples(f, "clean.txt")...) {
		f.Add(s.text)
	}
	g := newGuard(f, guard.Options{SkipInjection: true, Patterns: []guard.Pattern{{Type: "OWN", Regexp: `x.{3}y`, Terms: []string{"the", "4 4"}}}})
	f.Fuzz(func(t *testing.T, content string) { checkPromises(t, g, content) })
}

func FuzzStream(f *testing.F) {
	f.Add(`{"to":"[EMAIL_1]\"[[EMAIL_1", "n":[SSN_1]}`, 3, true)
	mask, _ := maskAll(newGuard(f, guard.Options{SkipInjection: true}), said("ana@okafor.net, SSN 536904412"))
	f.Fuzz(func(t *testing.T, answer string, size int, inJSON bool) {
		stream, got := mask.Stream(inJSON), ""
		for rest := answer; rest != ""; {
			n := min(max(size, 1), len(rest))
			got, rest = got+stream.Write(rest[:n]), rest[n:]
		}
		if got, want := got+stream.Flush(), mask.Restore(answer, inJSON); got != want {
			t.Errorf("in chunks of %d: %q; whole: %q", size, got, want)
		}
	})
}

// checkPromises checks what holds for any text at all.
func checkPromises(t interface{ Fatalf(string, ...any) }, g *guard.Guard, content string) {
	end := 0
	for _, s := range spansOf(g, content) {
		if s.Start < end || s.End <= s.Start || s.End > len(content) {
			t.Fatalf("%q: span %+v is empty, out of order or out of bounds", content, s)
		}
		if end = s.End; utf8.ValidString(content) && !utf8.ValidString(content[s.Start:s.End]) {
			t.Fatalf("%q: span %+v splits a character", content, s)
		}
	}
	quoted, _ := json.Marshal([]string{content})
	for _, text := range []string{content, string(quoted)} {
		if _, masked := maskAll(g, arguments(text)); json.Valid([]byte(text)) && !json.Valid([]byte(masked[0])) {
			t.Fatalf("%s was masked as %s", text, masked[0])
		}
	}
}
