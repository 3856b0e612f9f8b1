package telemetry

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/engine"
	"osr/ledger"
)

// The gen_ai names are spelt out because the semconv package no longer has them. They
// follow open-telemetry/semantic-conventions-genai. Only attempts carry them, so that
// a backend that sums tokens over a trace counts each once.

func requestAttributes(row *ledger.Request) []attribute.KeyValue {
	return filled(
		attribute.String("osr.request.model", row.Model), // Only a name that the configuration knows gets a row.
		attribute.String("osr.key", keyName(row)),
		attribute.String("osr.route", string(row.Route)),
		attribute.String("osr.entry", row.Entry),
		attribute.Float64("osr.cost_usd", row.Cost.Dollars()),
		attribute.Float64("osr.baseline_usd", row.Baseline.Dollars()),
		attribute.Bool("osr.estimated", row.Estimated),
	)
}

func guardAttributes(row *ledger.Request) []attribute.KeyValue {
	var types []string
	for _, finding := range row.Findings {
		if !finding.Quiet && !slices.Contains(types, finding.Type) {
			types = append(types, finding.Type)
		}
	}
	return []attribute.KeyValue{attribute.StringSlice("osr.guard.findings", types)}
}

func routeAttributes(row *ledger.Request) []attribute.KeyValue {
	attributes := filled(
		attribute.StringSlice("osr.rules", row.Rules),
		attribute.String("osr.moved_by", row.MovedBy),
		attribute.String("osr.task", row.Task),
	)
	if len(row.Ranked) > 0 {
		first := &row.Ranked[0]
		attributes = append(attributes, attribute.String("osr.entry", first.Entry), attribute.Float64("osr.score", float64(first.Score)))
	}
	return attributes
}

func attemptAttributes(event *engine.Event, i int) []attribute.KeyValue {
	row, call, attempt := event.Row, &event.Calls[i], &event.Row.Attempts[i]
	const most = 20 // With those of the provider.
	attributes := append(make([]attribute.KeyValue, 0, most),
		attribute.String("gen_ai.operation.name", operation(row.Kind)),
		attribute.String("gen_ai.request.model", call.Model),
		attribute.Bool("gen_ai.request.stream", row.Stream),
		attribute.String("osr.entry", attempt.Entry),
		attribute.String("osr.provider", call.Provider),
		attribute.Bool("osr.masked", attempt.Masked),
	)
	if attempt.Usage != (catalogue.Usage{}) || attempt.Cost != 0 {
		attributes = append(attributes,
			attribute.Int("gen_ai.usage.input_tokens", attempt.Input),
			attribute.Int("gen_ai.usage.cache_read.input_tokens", attempt.Cached),
			attribute.Int("gen_ai.usage.cache_write.input_tokens", attempt.CacheWrite),
			attribute.Int("gen_ai.usage.output_tokens", attempt.Output),
			attribute.Float64("osr.cost_usd", attempt.Cost.Dollars()),
			attribute.Bool("osr.estimated", attempt.Estimated),
		)
	}
	if attempt.FirstTokenMS > 0 {
		attributes = append(attributes, attribute.Float64("gen_ai.response.time_to_first_chunk", attempt.FirstTokenMS/1000))
	}
	if call.Finish != "" {
		attributes = append(attributes, attribute.StringSlice("gen_ai.response.finish_reasons", []string{finishReason(call.Finish)}))
	}
	if i == len(event.Calls)-1 && isID(row.CompletionID) {
		attributes = append(attributes, attribute.String("gen_ai.response.id", row.CompletionID))
	}
	return attributes
}

// providerAttributes names a provider's API and its host. A reload may have removed the provider by now.
func providerAttributes(config *configs.Config, id string) []attribute.KeyValue {
	name, address := id, &url.URL{}
	if i := slices.IndexFunc(config.Providers, func(p configs.Provider) bool { return p.ID == id }); i >= 0 {
		name = providerName(config.Providers[i].Type)
		if u, err := url.Parse(config.Providers[i].BaseURL); err == nil {
			address = u
		}
	}
	attributes := filled(attribute.String("gen_ai.provider.name", name), attribute.String("server.address", address.Hostname()))
	if port, err := strconv.Atoi(address.Port()); err == nil {
		attributes = append(attributes, attribute.Int("server.port", port))
	}
	return attributes
}

// providerName returns the conventions' name for a type of provider.
func providerName(providerType string) string {
	switch providerType {
	case "azure":
		return "azure.ai.openai"
	case "gemini":
		return "gcp.gemini"
	}
	return providerType
}

// operation returns the conventions' name for a call of a kind of entry.
func operation(kind catalogue.Kind) string {
	switch kind {
	case catalogue.Embedding:
		return "embeddings"
	case catalogue.Search:
		return "retrieval"
	case catalogue.Tool, catalogue.Skill:
		return "execute_tool"
	case catalogue.Agent:
		return "invoke_agent"
	}
	return "chat"
}

// finishReason keeps a provider's free text out of a span.
func finishReason(given string) string {
	switch given {
	case "stop", "length", "tool_calls", "function_call", "content_filter", "error":
		return given
	}
	return "other"
}

// isID reports whether a provider's id for its answer looks like one, and not like text.
func isID(id string) bool {
	const longest = 128
	return id != "" && len(id) <= longest && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// filled returns the attributes without those that are empty strings.
func filled(attributes ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(attributes, func(a attribute.KeyValue) bool {
		return a.Value.Type() == attribute.STRING && a.Value.AsString() == ""
	})
}
