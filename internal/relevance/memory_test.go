package relevance

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"osr/catalogue"
	"osr/internal/embed/embedtest"
)

// taught returns a memory of some labelled rows.
func taught(t testing.TB, m *Matcher) *Memory {
	memory := new(Memory)
	var lessons []Lesson
	for _, row := range [][2]string{
		{"Will I need an umbrella today?", "getWeather"}, {"umbrella or sunglasses", "getWeather"},
		{"Ping Dana about today", "send_mail"}, {"ping the team", "send_mail"},
		{"Compose a poem about the weather", Nothing}, {"a poem about a message", Nothing},
	} {
		lesson := Lesson{Prompt: m.Match(t.Context(), catalogue.Tool, row[0], memory).Prompt, Fits: map[string]bool{Nothing: false}}
		lesson.Fits[row[1]] = true
		lessons = append(lessons, lesson)
	}
	memory.Learn(lessons...)
	return memory
}

func TestLabelledRowsTeachWhatFitsAndWhenNothingDoes(t *testing.T) {
	m := wordsOnly(t, tools())
	memory := taught(t, m)
	for _, tt := range []struct{ text, before, after string }{
		{"umbrella", Nothing, "getWeather"},
		{"ping the board", Nothing, "send_mail"},
		{"a short poem about the weather", "getWeather", Nothing},
		{"find invoice 12", "ledger", "ledger"},
	} {
		if before, after := best(t, m, new(Memory), tt.text), best(t, m, memory, tt.text); before != tt.before || after != tt.after {
			t.Errorf("%q went to %q and then %q, want %q and then %q", tt.text, before, after, tt.before, tt.after)
		}
	}
	if memory.Forget("getWeather"); best(t, m, memory, "umbrella") != Nothing || best(t, m, memory, "ping the board") != "send_mail" {
		t.Error("forgetting one entry must forget that one alone")
	}
}

func TestLessonsOutliveAChangeOfEntriesOrModel(t *testing.T) {
	memory := taught(t, NewMatcher(tools(), embedderOf(embedtest.Write(t, embedtest.Tiny).Dir, t.TempDir())))
	m := wordsOnly(t, []catalogue.Entry{{ID: "translate", Kind: catalogue.Tool}, tools()[0]})
	for text, want := range map[string]string{"umbrella or sunglasses": "getWeather", "translate this": "translate", "ping the team": Nothing} {
		if got := best(t, m, memory, text); got != want {
			t.Errorf("%q goes to %q, want %q", text, got, want)
		}
	}
}

func TestFeedbackMovesOneEntryForOneSubject(t *testing.T) {
	m, memory := wordsOnly(t, tools()), new(Memory)
	match := func(text string) *Match { return m.Match(t.Context(), catalogue.Tool, text, memory) }
	const text, other = "the weather on Mars", "the invoice on top"
	for _, fits := range []bool{false, true} {
		before, elsewhere := match(text), match(other).chances
		memory.Learn(Lesson{before.Prompt.Keywords(), map[string]bool{"getWeather": fits}})
		after := match(text).chances
		if after[0] == before.chances[0] || (after[0] > before.chances[0]) != fits || !slices.Equal(after[1:], before.chances[1:]) {
			t.Errorf("told that it fits = %t, chances went from %v to %v", fits, before.chances, after)
		}
		if got := match(other).chances; !slices.Equal(got, elsewhere) {
			t.Errorf("another subject's chances went from %v to %v", elsewhere, got)
		}
	}
}

func TestPruningKeepsTheLargestWeightsWithinBounds(t *testing.T) {
	c := newClassifier()
	for w := range word(mostWeights/1000 + 1) {
		c.terms[w] = new(term)
		for entry := range int32(1000) {
			c.terms[w].weights = append(c.terms[w].weights, weight{entry, float32(w) / 1000})
		}
	}
	if c.prune(); c.weights > mostWeights*3/4 || c.terms[0] != nil || c.terms[mostWeights/1000] == nil {
		t.Errorf("%d weights of %d terms are left", c.weights, len(c.terms))
	}
}

func TestStoredFormsGiveTheSameChances(t *testing.T) {
	m := NewMatcher(tools(), embedderOf(embedtest.Write(t, embedtest.Tiny).Dir, t.TempDir()))
	memory, restored := taught(t, m), new(Memory)
	data := memory.Append(nil)
	if again := taught(t, m).Append(nil); !bytes.Equal(again, data) {
		t.Error("the same lessons gave other bytes")
	}
	match := m.Match(t.Context(), catalogue.Tool, "an umbrella for Dana", memory)
	prompt, err := ParsePrompt(match.Prompt.Append(nil))
	if err != nil || restored.Restore(data) != nil {
		t.Fatalf("cannot read what was written: %v", err)
	}
	for end := 1; end < len(data); end += 7 {
		if restored.Restore(data[:end]) == nil {
			t.Fatalf("accepted the first %d of %d bytes", end, len(data))
		}
	}
	if data[1]++; !strings.Contains(restored.Restore(data).Error(), "upgrade osr") {
		t.Error("a newer version must be refused as such")
	}
	if got := match.index.chances(prompt, restored); !slices.Equal(got, match.chances) {
		t.Errorf("chances = %v, want %v", got, match.chances)
	}
}

func FuzzStoredForms(f *testing.F) {
	m := NewMatcher(tools(), embedderOf(embedtest.Write(f, embedtest.Tiny).Dir, f.TempDir()))
	match := m.Match(f.Context(), catalogue.Tool, "an umbrella for Dana", new(Memory))
	f.Add(taught(f, m).Append(nil), match.Prompt.Append(nil))
	f.Fuzz(func(t *testing.T, storedMemory, storedPrompt []byte) {
		memory := new(Memory)
		prompt, err := ParsePrompt(storedPrompt)
		if memory.Restore(storedMemory) != nil || err != nil {
			return
		}
		memory.Learn(Lesson{prompt, map[string]bool{Nothing: false, "ledger": true}})
		if chances := match.index.chances(match.Prompt, memory); slices.ContainsFunc(chances, math.IsNaN) {
			t.Errorf("chances = %v", chances)
		}
	})
}
