package catalogue

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// liteLLMTier matches a field such as input_cost_per_token_above_200k_tokens.
// Fields that go on, as with "_priority", belong to other levels of service.
var liteLLMTier = regexp.MustCompile(`^(.+)_above_(\d{1,6})k_tokens$`)

// readLiteLLM reads LiteLLM's model_prices_and_context_window.json: an object
// of models by name, with prices in dollars per token.
func readLiteLLM(models gjson.Result) []listing {
	var listings []listing
	for name, model := range models.ForEach {
		if mode := model.Get("mode").Str; mode != "chat" && mode != "" {
			continue
		}
		seller := model.Get("litellm_provider").Str
		l := soldBy(seller, strings.TrimPrefix(name.Str, seller+"/"))
		l.Price = liteLLMPrice(model)
		// Some models have room for their output on top of this, but not all.
		l.ContextWindow = tokens(model.Get("max_input_tokens"))
		l.MaxOutput = tokens(model.Get("max_output_tokens"))
		l.Capabilities = liteLLMCapabilities(model)
		listings = append(listings, l)
	}
	return listings
}

func liteLLMPrice(model gjson.Result) Price {
	rates := map[string]ladder{}
	for key, value := range model.ForEach {
		if !given(value) {
			continue
		}
		field, thousands := key.Str, 0
		if tier := liteLLMTier.FindStringSubmatch(field); tier != nil {
			field = tier[1]
			thousands, _ = strconv.Atoi(tier[2]) // At most six digits.
		}
		if rates[field] == nil {
			rates[field] = ladder{}
		}
		// Rounding undoes the binary error that would make 0.4 read 0.39999999999999997.
		rates[field][thousands*1000] = math.Round(amount(value)*1e15) / 1e9
	}
	price := priceOf(rates["input_cost_per_token"], rates["output_cost_per_token"],
		rates["cache_read_input_token_cost"], rates["cache_creation_input_token_cost"])
	if perCall := model.Get("input_cost_per_request"); given(perCall) {
		price.PerCall = amount(perCall)
	}
	return price
}

// liteLLMCapabilities returns nil if the model's record speaks of none.
func liteLLMCapabilities(model gjson.Result) []Capability {
	fields := map[Capability]string{
		Tools:      "supports_function_calling",
		Vision:     "supports_vision",
		JSONSchema: "supports_response_schema",
		Audio:      "supports_audio_input",
		Files:      "supports_pdf_input",
		Reasoning:  "supports_reasoning",
	}
	var capabilities []Capability
	for _, capability := range Capabilities() {
		switch supported := model.Get(fields[capability]); {
		case supported.Type == gjson.True:
			capabilities = append(capabilities, capability)
		case supported.Type == gjson.False && capabilities == nil:
			capabilities = []Capability{}
		}
	}
	return capabilities
}
