package configs

import (
	"regexp"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/internal/wire"
)

// onlyResponses matches OpenAI's models that have no chat completions.
var onlyResponses = regexp.MustCompile(`^(gpt-[\d.]+|o\d)-(pro|codex)\b|^codex-|-deep-research\b`)

// isOpenAIs reports whether the provider is OpenAI's own service or Azure's.
func (p *Provider) isOpenAIs() bool {
	return p.Type == "azure" || strings.Contains(p.BaseURL+"/", "api.openai.com/")
}

// providerAPIs returns the APIs that a provider speaks. Of a compatible server, osr assumes the least.
func (r *reader) providerAPIs(spec *providerSpec, p *Provider) []string {
	switch {
	case spec.APIs != nil:
		return r.apis(spec.place, spec.APIs)
	case p.Type == "anthropic":
		return []string{string(wire.Messages)}
	case p.isOpenAIs():
		return []string{string(wire.Chat), string(wire.Responses)}
	}
	return []string{string(wire.Chat)}
}

func (r *reader) entryAPIs(spec *entrySpec, e *catalogue.Entry, p *Provider) []string {
	switch {
	case e.Kind == catalogue.Embedding && p.Type == "anthropic":
		r.problem(spec.at("provider"), "choose another provider", "Anthropic's API has no embeddings")
	case e.Kind != catalogue.Model:
	case spec.APIs != nil:
		return r.apis(spec.place, spec.APIs)
	case slices.Contains(p.APIs, string(wire.Responses)) && onlyResponses.MatchString(e.Model):
		return []string{string(wire.Responses)}
	default:
		return p.APIs
	}
	return nil
}

func (r *reader) apis(at place, names []string) []string {
	if len(names) == 0 {
		r.problem(at.at("apis"), "list chat, responses or messages", "apis is empty")
	}
	r.known(at.at("apis"), "API", []string{string(wire.Chat), string(wire.Responses), string(wire.Messages)}, names...)
	return names
}
