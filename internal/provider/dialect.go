package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/wire"
	"osr/internal/wire/chat"
)

// A dialect is how a type of provider differs from OpenAI.
type dialect struct {
	// keyHeader carries the bare key; by default it goes as a bearer token.
	keyHeader string
	// root is where its API lies, for a base_url that names only the server.
	root string
	// limitField is the only name under which it honours the output limit of a chat completion.
	limitField string
	// only lists the top-level fields of a chat completion that it takes, where it refuses unknown ones.
	only []string
	// never lists the fields that it must not get.
	never []string
	// signsCalls says that it refuses tool calls without a signature.
	signsCalls bool
	// reportsCost says that its usage holds what it charged.
	reportsCost bool
}

// Given a list of models to fall back to, a provider could answer with one that no rule has seen.
var dialects = map[string]dialect{
	"anthropic": {keyHeader: "x-api-key", root: "/v1", never: []string{"fallbacks"}},
	"azure":     {keyHeader: "api-key", root: "/openai/v1", limitField: "max_completion_tokens"},
	"ollama":    {root: "/v1", limitField: "max_tokens"},
	"gemini": {signsCalls: true, only: []string{
		"messages", "stream", "stream_options", "n", "stop", "temperature", "top_p", "presence_penalty", "response_format",
		"tools", "tool_choice", "parallel_tool_calls", "reasoning_effort", "modalities", "audio", "service_tier", "user", "extra_body",
	}},
	"openrouter": {never: []string{"models"}, reportsCost: true},
}

var paths = map[wire.API]string{
	wire.Chat: "chat/completions", wire.Responses: "responses", wire.Messages: "messages", wire.Embeddings: "embeddings",
}

func (d *dialect) accepts(api wire.API, field string) bool {
	return (d.only == nil || api != wire.Chat || slices.Contains(d.only, field)) && !slices.Contains(d.never, field)
}

// Lost returns an error that names a field that a chat completion cannot do without, and that an entry's provider would not be sent.
func Lost(config *configs.Config, e *catalogue.Entry, body string) error {
	i := slices.IndexFunc(config.Providers, func(p configs.Provider) bool { return p.ID == e.Provider })
	if i < 0 || dialects[config.Providers[i].Type].only == nil {
		return nil
	}
	d := dialects[config.Providers[i].Type]
	for _, field := range wire.Members(wire.Parse(body)) {
		if !d.accepts(wire.Chat, field.Name) && chat.IsEssential(field) {
			return fmt.Errorf("its provider does not take the field %q", field.Name)
		}
	}
	return nil
}

// rooted completes the path of a base_url with as much of the root as it lacks.
func (d *dialect) rooted(path string) string {
	path = strings.TrimRight(path, "/")
	if first, _, _ := strings.Cut(strings.TrimPrefix(d.root, "/"), "/"); d.root == "" || strings.Contains(path, "/"+first+"/") {
		return path
	}
	return strings.TrimSuffix(strings.TrimSuffix(path, d.root), "/openai") + d.root
}

// toolsNeedResponses matches OpenAI's models that, in a chat completion, take tools only if they need not reason.
var toolsNeedResponses = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)

// APIFor returns the API in which an entry is sent a request: the client's own if it can be, or else its first.
func APIFor(e *catalogue.Entry, r *wire.Request) wire.API {
	switch {
	case e.Kind == catalogue.Embedding:
		return wire.Embeddings
	case len(e.APIs) == 0:
		return r.API
	case r.Tools != "" && slices.Contains(e.APIs, string(wire.Responses)) && toolsNeedResponses.MatchString(e.Model):
		return wire.Responses
	case slices.Contains(e.APIs, string(r.API)):
		return r.API
	}
	return wire.API(e.APIs[0])
}

// refusesMaxTokens reports whether e is one of OpenAI's reasoning models, wherever it is served.
func refusesMaxTokens(e *catalogue.Entry) bool {
	name := e.Model
	isOSeries := len(name) > 1 && name[0] == 'o' && name[1] >= '1' && name[1] <= '9'
	isGPT := strings.HasPrefix(name, "gpt-") && !strings.HasPrefix(name, "gpt-oss")
	return isOSeries || isGPT && (e.Can(catalogue.Reasoning) || strings.HasPrefix(name, "gpt-5"))
}
