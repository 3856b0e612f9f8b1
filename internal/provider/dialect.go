package provider

import (
	"slices"
	"strings"

	"osr/catalogue"
)

// A dialect is how a type of provider differs from OpenAI's API.
type dialect struct {
	// keyHeader carries the bare key; by default it goes as a bearer token.
	keyHeader string
	// limitField is the only name under which it honours an output limit.
	limitField string
	// only lists the top-level fields that it takes, where it refuses unknown ones.
	only []string
	// never lists the fields that it must not get.
	never []string
	// reportsCost says that its usage holds what it charged.
	reportsCost bool
}

var dialects = map[string]dialect{
	"azure":  {keyHeader: "api-key", limitField: "max_completion_tokens"},
	"ollama": {limitField: "max_tokens"},
	"gemini": {only: []string{
		"messages", "stream", "stream_options", "n", "stop", "temperature", "top_p", "presence_penalty", "response_format",
		"tools", "tool_choice", "parallel_tool_calls", "reasoning_effort", "modalities", "audio", "service_tier", "user", "extra_body",
	}},
	// With a list of models, OpenRouter would fall back to some that no rule has seen.
	"openrouter": {never: []string{"models"}, reportsCost: true},
}

func (d *dialect) accepts(field string) bool {
	return (d.only == nil || slices.Contains(d.only, field)) && !slices.Contains(d.never, field)
}

// refusesMaxTokens reports whether e is one of OpenAI's reasoning models, wherever it is served.
func refusesMaxTokens(e *catalogue.Entry) bool {
	name := e.Model
	isOSeries := len(name) > 1 && name[0] == 'o' && name[1] >= '1' && name[1] <= '9'
	isGPT := strings.HasPrefix(name, "gpt-") && !strings.HasPrefix(name, "gpt-oss")
	return isOSeries || isGPT && (e.Can(catalogue.Reasoning) || strings.HasPrefix(name, "gpt-5"))
}
