package catalogue

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestBuiltinModelsAreComplete(t *testing.T) {
	list := Builtin()
	if n := len(list.Models()); n < 50 {
		t.Errorf("the list has only %d models", n)
	}
	for i, e := range list.Models() {
		_, dateErr := time.Parse(time.DateOnly, e.PriceDate)
		for what, ok := range map[string]bool{
			"price":      list.curated[i].usable() && e.Price.Input > 0 && e.Price.Output >= e.Price.Input,
			"price date": dateErr == nil,
			"vendor":     e.Provider != "" && vendorOf(e.Provider) == e.Provider,
			"limits":     e.ContextWindow > 0 && e.MaxOutput <= e.ContextWindow,
			"quality":    e.Quality > 0 && e.Quality < 1,
			"safety":     e.Safety > 0 && e.Safety < 1,
			"latency":    e.Latency > 0,
			"estimates":  slices.Equal(e.Estimates, []string{"quality", "safety", "latency_ms"}),
			"capability": !slices.ContainsFunc(e.Capabilities, func(c Capability) bool { return !slices.Contains(Capabilities(), c) }),
		} {
			if !ok {
				t.Errorf("%s: bad %s in %+v", e.ID, what, e)
			}
		}
		for _, key := range list.curated[i].keys() {
			if found, _ := list.Find(key); found.ID != e.ID {
				t.Errorf("%s shares the name %s with %s", e.ID, key, found.ID)
			}
		}
	}
}

func TestBuiltinFileHasNoMisspeltField(t *testing.T) {
	var file struct {
		Date, Starters any
		Models         []curated
		Embeddings     []listing
	}
	decoder := json.NewDecoder(bytes.NewReader(builtinJSON))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		t.Error(err)
	}
}

func TestFind(t *testing.T) {
	list := Builtin()
	for name, want := range map[string]string{
		"gpt-5":                             "gpt-5",
		"GPT-5-Mini":                        "gpt-5-mini",
		"gpt-5.6":                           "gpt-5.6-sol",
		"gpt-5-mini-2025-08-07":             "gpt-5-mini",
		"gpt-4o-2024-08-06":                 "gpt-4o",
		"gpt-4o-2024-05-13":                 "gpt-4o-2024-05-13",
		"claude-haiku-4-5-20251001":         "claude-haiku-4-5",
		"claude-haiku-4-5@20251001":         "claude-haiku-4-5",
		"anthropic/claude-opus-4.8":         "claude-opus-4-8",
		"openai/gpt-4o-2024-11-20":          "gpt-4o",
		"meta-llama/llama-3.3-70b-instruct": "llama-3.3-70b-instruct",
		"models/gemini-2.5-flash":           "gemini-2.5-flash",

		"":                               "",
		"gpt":                            "",
		"gpt-5-pro":                      "",
		"gpt-4o-audio-preview":           "",
		"gpt-4-32k":                      "",
		"mistral-large-2407":             "",
		"anthropic/claude-opus-4.8-fast": "",
		"ft:gpt-4o-2024-08-06:acme::1":   "",
		"someone/gpt-5":                  "",
	} {
		if got, ok := list.Find(name); got.ID != want || ok != (want != "") {
			t.Errorf("Find(%q) = %q, %t; want %q", name, got.ID, ok, want)
		}
	}
}

func TestStarter(t *testing.T) {
	list := Builtin()
	for _, vendor := range []string{"openai", "anthropic", "google", "openrouter"} {
		entries, withTools := list.Starter(vendor), 0
		for i, e := range entries {
			if e.Provider != vendor || e.Model != e.ID || e.Price.Output == 0 {
				t.Errorf("%s offers %+v", vendor, e)
			}
			if i > 0 && e.Price.Output > entries[i-1].Price.Output {
				t.Errorf("%s offers %s after the cheaper %s", vendor, e.ID, entries[i-1].ID)
			}
			if e.Can(Tools) {
				withTools++
			}
		}
		if len(entries) < 3 || withTools < 2 {
			t.Errorf("%s offers %d models, %d with tools", vendor, len(entries), withTools)
		}
	}
	if got := list.Starter("nobody"); got != nil {
		t.Errorf("an unknown vendor offers %v", got)
	}
}

func TestEntriesAreTheCallersToChange(t *testing.T) {
	list := Builtin()
	e, _ := list.Find("gpt-5.6-sol")
	*e.Price.CachedInput, *e.Price.Tiers[0].CacheWrite, e.Price.Tiers[0].Above, e.Capabilities[0] = 0, 0, 0, ""
	if diff := cmp.Diff(Builtin().Models(), list.Models()); diff != "" {
		t.Error(diff)
	}
}

func TestWith(t *testing.T) {
	builtin := Builtin()
	list := builtin.With(parse(t, "2027-01-05", `[
		{"id": "openai", "models": [
			{"id": "gpt-4o", "match": {"equals": "gpt-4o-2024-05-13"}, "context_window": 1, "prices": {"input_mtok": 1, "output_mtok": 2}},
			{"id": "gpt-4o-2024-11-20", "prices": {"input_mtok": 3, "output_mtok": 4}},
			{"id": "gpt-9", "match": {"or": [{"equals": "gpt-next"}, {"starts_with": "gpt-9"}]}, "context_window": 9000, "prices": {"input_mtok": 9, "output_mtok": 9}}]},
		{"id": "shop", "models": [
			{"id": "openai/gpt-5", "prices": {"input_mtok": 7, "output_mtok": 7}},
			{"id": "gpt-9-2027-01-01", "prices": {"input_mtok": 70, "output_mtok": 70}},
			{"id": "llama-3.3-70b-versatile", "prices": {"input_mtok": 6, "output_mtok": 6}}]}]`))

	for name, want := range map[string]float64{
		"gpt-4o":                 1,
		"gpt-4o-2024-08-06":      1,
		"gpt-4o-2024-11-20":      3,    // A snapshot with its own price.
		"gpt-4o-2024-05-13":      5,    // An update's alias does not outweigh the list.
		"gpt-5":                  1.25, // A reseller's price does not replace the vendor's.
		"llama-3.3-70b-instruct": 6,    // But it does replace another reseller's.
		"gpt-next":               9,
		"gpt-9-2027-01-01":       9,
		"gpt-9-mini":             0,
	} {
		if got, ok := list.Find(name); got.Price.Input != want || ok != (want != 0) {
			t.Errorf("%s: input = %g, found %t; want %g", name, got.Price.Input, ok, want)
		}
	}

	repriced, _ := builtin.Find("gpt-4o")
	repriced.Price, repriced.PriceDate = Price{Rates: Rates{Input: 1, Output: 2}}, "2027-01-05"
	added := Entry{
		ID: "gpt-9", Kind: Model, Provider: "openai", Model: "gpt-9",
		Price: Price{Rates: Rates{Input: 9, Output: 9}}, PriceDate: "2027-01-05", ContextWindow: 9000,
	}
	for _, want := range []Entry{repriced, added} {
		got, _ := list.Find(want.ID)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if len(list.Models()) != len(builtin.Models()) {
		t.Error("an update added to the curated models")
	}
	if diff := cmp.Diff(Builtin().Models(), builtin.With(nil).Models()); diff != "" {
		t.Errorf("With changed the list it was called on:\n%s", diff)
	}
}

func TestAnOldUpdateYieldsToANewerRelease(t *testing.T) {
	old := parse(t, "2025-01-01", `{"gpt-4o": {"input_cost_per_token": 1, "output_cost_per_token": 1}}`)
	if diff := cmp.Diff(Builtin().Models(), Builtin().With(old).Models()); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkBuiltin(b *testing.B) {
	for b.Loop() {
		Builtin()
	}
}
