package relevance

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"osr/catalogue"
	"osr/internal/embed"
	"osr/internal/embed/embedtest"
)

func tools() []catalogue.Entry {
	return []catalogue.Entry{
		{ID: "getWeather", Kind: catalogue.Tool, Description: "Forecasts by city"},
		{ID: "send_mail", Kind: catalogue.Tool, Description: "Delivers a message", Examples: []string{"Write to my landlord"}},
		{ID: "ledger", Kind: catalogue.Tool, InputSchema: []byte(`{"properties": {"invoiceNumber": {"description": "As printed"}}}`)},
		{ID: "trains", Kind: catalogue.Tool, Description: "查询火车票"},
		{ID: "forecasting", Kind: catalogue.Skill, Description: "Forecasts of sales"},
	}
}

func embedderOf(modelDir, dataDir string) *Embedder {
	return NewEmbedder(func() (string, error) { return modelDir, nil }, dataDir)
}

// wordsOnly returns a matcher that has no model.
func wordsOnly(t testing.TB, entries []catalogue.Entry) *Matcher {
	return NewMatcher(entries, embedderOf(t.TempDir(), t.TempDir()))
}

// best returns the likeliest tool that fits, or Nothing.
func best(t testing.TB, m *Matcher, memory *Memory, text string) string {
	match := m.Match(t.Context(), catalogue.Tool, text, memory)
	if top := slices.Max(match.chances); top >= floor {
		return match.index.ids[slices.Index(match.chances, top)]
	}
	return Nothing
}

func TestWordsAloneChoose(t *testing.T) {
	m := wordsOnly(t, tools())
	for text, want := range map[string]string{
		"What is the weather like in Oslo?": "getWeather",
		"forecast for these cities":         "getWeather",
		"tell the landlord":                 "send_mail",
		"find invoice 12":                   "ledger",
		"我想买火车票":                            "trains",
		"sales":                             Nothing,
		"Can you help me with a limerick?":  Nothing,
		"":                                  Nothing,
		strings.Repeat("\xff", 1<<20):       Nothing,
	} {
		if got := best(t, m, new(Memory), text); got != want {
			t.Errorf("%.40q goes to %q, want %q", text, got, want)
		}
	}
}

func TestAnOnlyToolFitsSomePromptsAndNotOthers(t *testing.T) {
	m := wordsOnly(t, tools()[:1])
	if yes, no := best(t, m, new(Memory), "Tomorrow's weather in Oslo, please"), best(t, m, new(Memory), "Sort this list"); yes == Nothing || no != Nothing {
		t.Errorf("chose %q for the weather and %q for sorting", yes, no)
	}
}

func TestSpell(t *testing.T) {
	for id, want := range map[string]string{"readPDFFile": "read PDF File", "fs__list-URLs": "fs list URLs", "查询v2": "查询 v2"} {
		if got := spell(id); got != want {
			t.Errorf("spell(%q) = %q, want %q", id, got, want)
		}
	}
}

func TestTheModelIsTakenUpOnceItIsThere(t *testing.T) {
	dir, entries := filepath.Join(t.TempDir(), "model"), tools()
	m := NewMatcher(entries, embedderOf(dir, t.TempDir()))
	// The tiny model knows letters, so it finds a misspelling alike where the words do not.
	match := m.Match(t.Context(), catalogue.Tool, "ledgre", new(Memory))
	if _, fits := match.Fit(&entries[2]); fits || match.Model != "" || !errors.Is(match.Lack, embed.ErrMissing) {
		t.Errorf("without a model: fits = %t, by %q, lacking %v", fits, match.Model, match.Lack)
	}
	if err := os.Rename(embedtest.Write(t, embedtest.Tiny).Dir, dir); err != nil {
		t.Fatal(err)
	}
	if got := best(t, m, new(Memory), "ledgre"); got != "ledger" {
		t.Errorf("with a model, chose %q", got)
	}
}

func TestADamagedModelLeavesTheWords(t *testing.T) {
	tiny, entries := embedtest.Write(t, embedtest.Tiny), tools()
	tiny.Put(t, "model.safetensors", []byte("not weights"))
	match := NewMatcher(entries, embedderOf(tiny.Dir, t.TempDir())).Match(t.Context(), catalogue.Tool, "weather", new(Memory))
	if _, fits := match.Fit(&entries[0]); !fits || match.Lack == nil {
		t.Errorf("fits = %t, lacking %v", fits, match.Lack)
	}
}

func TestPrepareEmbedsOnlyWhatHasChanged(t *testing.T) {
	modelDir, dataDir, all := embedtest.Write(t, embedtest.Tiny).Dir, t.TempDir(), tools()
	entries := []*catalogue.Entry{&all[0], &all[1], &all[2]}
	check := func(when string, want int) {
		t.Helper()
		embedded := 0
		if err := embedderOf(modelDir, dataDir).Prepare(t.Context(), entries, func(done, _ int) { embedded = done }); err != nil || embedded != want {
			t.Errorf("%s, embedded %d entries, want %d (error: %v)", when, embedded, want, err)
		}
	}
	check("at first", 3)
	check("with no change", 0)
	chances := func(dataDir string) []float64 {
		return NewMatcher(all, embedderOf(modelDir, dataDir)).Match(t.Context(), catalogue.Tool, "mail", new(Memory)).chances
	}
	if saved, fresh := chances(dataDir), chances(t.TempDir()); !slices.Equal(saved, fresh) {
		t.Errorf("saved vectors give %v, and fresh ones %v", saved, fresh)
	}
	all[1].Examples = nil
	check("with one change", 1)
	if err := os.Truncate(filepath.Join(dataDir, vectorsFile), 132); err != nil {
		t.Fatal(err)
	}
	check("with the file cut short", 3)
	modelDir = embedtest.Write(t, embedtest.Tiny, "city").Dir
	check("with another model", 3)
}
