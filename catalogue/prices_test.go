package catalogue

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func parse(t *testing.T, date, list string) *Prices {
	t.Helper()
	today, err := time.Parse(time.DateOnly, date)
	if err != nil {
		t.Fatal(err)
	}
	prices, err := ParsePrices([]byte(list), today)
	if err != nil {
		t.Fatal(err)
	}
	return prices
}

// genAI and liteLLM each wrap the prices of one model, m, in a whole list.
func genAI(prices string) string {
	return `[{"id": "openai", "models": [{"id": "m", "prices": ` + prices + `}]}]`
}

func liteLLM(fields string) string { return `{"m": {"litellm_provider": "openai", ` + fields + `}}` }

func TestParsePrices(t *testing.T) {
	flat := func(input, output float64) Price { return Price{Rates: Rates{Input: input, Output: output}} }
	tiered := Price{
		Rates: Rates{Input: 0.4, Output: 2, CachedInput: new(0.1), CacheWrite: new(0.5)},
		Tiers: []Tier{
			{Above: 128000, Rates: Rates{Input: 0.8, Output: 2, CachedInput: new(0.2), CacheWrite: new(0.5)}},
			{Above: 200000, Rates: Rates{Input: 0.8, Output: 3, CachedInput: new(0.2), CacheWrite: new(0.5)}},
		},
		PerCall: 0.005,
	}
	tests := []struct {
		name, list string
		want       Price
	}{
		{"byte order mark", "\uFEFF" + genAI(`{"input_mtok": 1, "output_mtok": 2}`), flat(1, 2)},
		{"genai-prices tiers", genAI(`{
			"input_mtok": {"base": 0.4, "tiers": [{"start": 128000, "price": 0.8}]},
			"cache_read_mtok": {"base": 0.1, "tiers": [{"start": 128000, "price": 0.2}]},
			"output_mtok": {"base": 2, "tiers": [{"start": 200000, "price": 3}]},
			"cache_write_mtok": 0.5, "requests_kcount": 5}`), tiered},
		{"LiteLLM tiers", liteLLM(`"mode": "chat",
			"input_cost_per_token": 4e-7, "input_cost_per_token_above_128k_tokens": 8e-7,
			"cache_read_input_token_cost": 1e-7, "cache_read_input_token_cost_above_128k_tokens": 2e-7,
			"output_cost_per_token": 2e-6, "output_cost_per_token_above_200k_tokens": 3e-6,
			"cache_creation_input_token_cost": 5e-7, "input_cost_per_request": 0.005,
			"input_cost_per_token_batches": 1, "output_cost_per_token_above_200k_tokens_priority": 1,
			"cache_creation_input_token_cost_above_1hr_above_200k_tokens": 1`), tiered},
		{"a null cache price is missing", liteLLM(`"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6,
			"cache_read_input_token_cost": null`), flat(1, 2)},
		{"the dated price in force", genAI(`[
			{"prices": {"input_mtok": 9, "output_mtok": 9}},
			{"constraint": {"start_date": "2026-09-01"}, "prices": {"input_mtok": 1, "output_mtok": 2}},
			{"constraint": {"start_date": "2026-09-02"}, "prices": {"input_mtok": 8, "output_mtok": 8}}]`), flat(1, 2)},
		{"the peak price", genAI(`[
			{"prices": {"input_mtok": 1, "output_mtok": 2}},
			{"constraint": {"start_time": "09:00:00Z", "end_time": "17:00:00Z"}, "prices": {"input_mtok": 2, "output_mtok": 4}},
			{"constraint": {"start_time": "00:00:00Z", "end_time": "04:00:00Z"}, "prices": {"input_mtok": 1, "output_mtok": 1}}]`), flat(2, 4)},
		{"the vendor before resellers", `{
			"azure/m": {"litellm_provider": "azure", "input_cost_per_token": 9e-6, "output_cost_per_token": 9e-6},
			"m": {"litellm_provider": "openai", "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6},
			"openrouter/openai/m": {"litellm_provider": "openrouter", "input_cost_per_token": 8e-6, "output_cost_per_token": 8e-6}}`, flat(1, 2)},
		{"the dearest reseller", `{
			"a/m": {"litellm_provider": "a", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6},
			"b/m": {"litellm_provider": "b", "input_cost_per_token": 3e-6, "output_cost_per_token": 3e-6},
			"c/m": {"litellm_provider": "c", "input_cost_per_token": 2e-6, "output_cost_per_token": 2e-6}}`, flat(3, 3)},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			prices := parse(t, "2026-09-01", tt.list)
			got, _ := Builtin().With(prices).Find("m")
			if diff := cmp.Diff(tt.want, got.Price); diff != "" || prices.Len() != 1 {
				t.Errorf("%d models; price:\n%s", prices.Len(), diff)
			}
		})
	}
}

func TestGoogleOnlyResellsClaude(t *testing.T) {
	prices := parse(t, "2026-09-01", `[
		{"id": "google", "models": [{"id": "claude-opus-5", "prices": {"input_mtok": 9, "output_mtok": 9}}]},
		{"id": "anthropic", "models": [{"id": "claude-opus-5", "prices": {"input_mtok": 1, "output_mtok": 2}}]}]`)
	if got, _ := Builtin().With(prices).Find("claude-opus-5"); got.Price.Input != 1 {
		t.Errorf("input = %g, want Anthropic's 1", got.Price.Input)
	}
}

func TestParsePricesRefuses(t *testing.T) {
	const unpriced = "no chat model with an input and an output price"
	tests := []struct{ name, list, want string }{
		{"nothing", "", "not JSON"},
		{"a web page", "<!DOCTYPE html>", "not JSON"},
		{"a cut download", "[\n{\n\"id\":", "not JSON (line 3"},
		{"deep nesting", strings.Repeat("[", 1e6), "not JSON"},
		{"other JSON", `{"name": "osr", "list": [1]}`, unpriced},
		{"a number", "1", unpriced},
		{"no prices", genAI(`{}`), unpriced},
		{"no options", genAI(`[]`), unpriced},
		{"no output price", genAI(`{"input_mtok": 1}`), unpriced},
		{"no base price", genAI(`{"input_mtok": {"tiers": [{"start": 9, "price": 1}]}, "output_mtok": 1}`), unpriced},
		{"a tier with no price", genAI(`{"input_mtok": {"base": 1, "tiers": [{"start": 9}]}, "output_mtok": 1}`), unpriced},
		{"a tier with no start", genAI(`{"input_mtok": {"base": 9, "tiers": [{"price": 1}]}, "output_mtok": 1}`), unpriced},
		{"a negative price", genAI(`{"input_mtok": -1, "output_mtok": 1}`), unpriced},
		{"a negative cache price", genAI(`{"input_mtok": 1, "output_mtok": 1, "cache_read_mtok": -1}`), unpriced},
		{"an infinite price", genAI(`{"input_mtok": 1e999, "output_mtok": 1}`), unpriced},
		{"a price in words", liteLLM(`"input_cost_per_token": "free", "output_cost_per_token": 1e-6`), unpriced},
		{"a null price", liteLLM(`"input_cost_per_token": null, "output_cost_per_token": 1e-6`), unpriced},
		{"zeros for unknown", liteLLM(`"input_cost_per_token": 0, "output_cost_per_token": 0`), unpriced},
		{"not a chat model", liteLLM(`"mode": "embedding", "input_cost_per_token": 1e-6, "output_cost_per_token": 0`), unpriced},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := ParsePrices([]byte(tt.list), time.Now())
			if err == nil || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), knownFormats) {
				t.Errorf("error = %v, want %q and the formats", err, tt.want)
			}
		})
	}
}

func TestMergedPricesSurviveStorage(t *testing.T) {
	older := parse(t, "2026-09-01", `{
		"sample_spec": {"mode": "one of: chat, embedding", "max_input_tokens": "a number", "input_cost_per_token": 0, "output_cost_per_token": 0},
		"gemini/m": {"litellm_provider": "gemini", "input_cost_per_token": 9e-6, "output_cost_per_token": 9e-6,
			"max_input_tokens": 8000, "max_output_tokens": 1000, "supports_function_calling": true, "supports_vision": false},
		"plain": {"input_cost_per_token": 3e-6, "output_cost_per_token": 3e-6, "supports_vision": false}}`)
	newer := parse(t, "2026-10-01", `[
		{"id": "google", "models": [{"id": "m", "prices": {"input_mtok": 1, "output_mtok": 2}}]},
		{"id": "shop", "models": [{"id": "plain", "prices": {"input_mtok": 7, "output_mtok": 7}}]}]`)

	data, err := json.Marshal(older.Merge(newer))
	if err != nil {
		t.Fatal(err)
	}
	var stored Prices
	if err := json.Unmarshal(data, &stored); err != nil || stored.Len() != 2 {
		t.Fatalf("read %d models, %v", stored.Len(), err)
	}
	for _, want := range []Entry{
		{
			ID: "m", Kind: Model, Provider: "google", Model: "m", Price: Price{Rates: Rates{Input: 1, Output: 2}}, PriceDate: "2026-10-01",
			ContextWindow: 8000, MaxOutput: 1000, Capabilities: []Capability{Tools},
		},
		{
			ID: "plain", Kind: Model, Model: "plain", Price: Price{Rates: Rates{Input: 3, Output: 3}}, PriceDate: "2026-09-01",
			Capabilities: []Capability{}, // Known to have none, which is not the same as unknown.
		},
	} {
		got, _ := Builtin().With(&stored).Find(want.ID)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if got, _ := Builtin().With(older).Find("m"); got.Price.Input != 9 {
		t.Errorf("Merge changed the older prices to %+v", got.Price)
	}
}

func TestStoredPricesAreChecked(t *testing.T) {
	for stored, want := range map[string]string{
		`{"models": {"another": "shape"}, "version": 2}`: "upgrade osr",
		`{"models": []}`:                            "no version",
		`{"version": 1, "models": 7}`:               "damaged",
		`{"version": 1, "models": [{"name": "m"}]}`: `no usable price for "m"`,
	} {
		if err := json.Unmarshal([]byte(stored), new(Prices)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", stored, err, want)
		}
	}
}

func FuzzParsePrices(f *testing.F) {
	f.Add(genAI(`[{"prices": {"input_mtok": {"base": 1, "tiers": [{"start": 9, "price": 2}]}, "output_mtok": 1}}]`))
	f.Add(liteLLM(`"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6, "output_cost_per_token_above_1k_tokens": 1`))
	f.Fuzz(func(t *testing.T, list string) {
		prices, err := ParsePrices([]byte(list), time.Now())
		if err != nil {
			return
		}
		// What an update accepts, a gateway must be able to load.
		data, err := json.Marshal(prices)
		if err == nil {
			err = json.Unmarshal(data, new(Prices))
		}
		if err != nil {
			t.Error(err)
		}
	})
}
