package guard_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"osr/guard"
)

// A sample is a line of a file under testdata, and the spans marked in it.
type sample struct {
	text  string
	spans []guard.Span
}

var marker = regexp.MustCompile(`«([A-Z_]+):([^»]*)»`)

func readSamples(t testing.TB, name string) []sample {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var samples []sample
	for line := range strings.SplitSeq(string(data), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		line = strings.NewReplacer("⏎", "\n", "⇥", "\t").Replace(line)
		var s sample
		copied := 0
		for _, m := range marker.FindAllStringSubmatchIndex(line, -1) {
			s.text += line[copied:m[0]]
			start := len(s.text)
			s.text, copied = s.text+line[m[4]:m[5]], m[1]
			s.spans = append(s.spans, guard.Span{Start: start, End: len(s.text), Type: guard.Type(line[m[2]:m[3]])})
		}
		s.text += line[copied:]
		samples = append(samples, s)
	}
	return samples
}

func newGuard(t testing.TB, opts guard.Options) *guard.Guard {
	t.Helper()
	g, err := guard.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func spansOf(g *guard.Guard, text string) []guard.Span {
	return g.Screen([]guard.Text{{Role: guard.User, Content: text}}).Spans
}

// show writes spans as TYPE:value, with a tilde before the quiet ones.
func show(text string, spans []guard.Span) []string {
	var shown []string
	for _, s := range spans {
		entry := string(s.Type) + ":" + text[s.Start:s.End]
		if s.Quiet {
			entry = "~" + entry
		}
		shown = append(shown, entry)
	}
	return shown
}

func TestFindsExactlyWhatIsMarked(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	for _, s := range append(readSamples(t, "personal.txt"), readSamples(t, "clean.txt")...) {
		if got, want := show(s.text, spansOf(g, s.text)), show(s.text, s.spans); !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", s.text, got, want)
		}
	}
}

// The floors are a little under what the scanner does on text that it was not
// built from. Run with -v for the figures.
func TestUnseenText(t *testing.T) {
	g := newGuard(t, guard.Options{SkipInjection: true})
	var personal, found, clean, flagged, marked, masked int
	for _, s := range readSamples(t, "unseen.txt") {
		spans := spansOf(g, s.text)
		if len(s.spans) == 0 {
			clean, flagged = clean+1, flagged+min(len(spans), 1)
			continue
		}
		personal, found, marked = personal+1, found+min(len(spans), 1), marked+len(s.spans)
		for _, want := range s.spans {
			if slices.ContainsFunc(spans, func(got guard.Span) bool { return got.Start <= want.Start && got.End >= want.End }) {
				masked++
			}
		}
	}
	t.Logf("found %d of %d texts, flagged %d of %d clean ones, covered %d of %d spans", found, personal, flagged, clean, masked, marked)
	if 100*found < 85*personal || 100*flagged > 10*clean || 100*masked < 80*marked {
		t.Error("want 85% found, at most 10% flagged and 80% covered")
	}
}
