package configs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/router"
)

// What osr assumes of an entry that neither the file nor the built-in list describes.
const (
	assumedQuality = 0.7
	assumedSafety  = 0.5
	assumedLatency = time.Second
	// An unknown price is never zero, or the model would win every request.
	assumedInputRate  = 3
	assumedOutputRate = 15
)

func (r *reader) entries(c *Config, file *fileSpec) {
	seen := map[string]int{}
	for _, spec := range file.Catalogue {
		r.name(spec.place, "entry", "id", spec.ID, seen)
		if slices.Contains(router.Presets(), spec.ID) {
			r.problem(spec.at("id"), "choose another id", "%q is osr's own name for routing", spec.ID)
		}
		e := r.entry(&spec, c.Known)
		r.locate(c, &spec, &e)
		c.Entries = append(c.Entries, e)
	}
	for _, spec := range file.Catalogue {
		for i, id := range spec.Fallbacks {
			if !r.known(spec.at("fallbacks"), "entry", c.EntryIDs(), id) {
				continue
			}
			if id == spec.ID || string(c.Entry(id).Kind) != spec.Kind {
				r.problem(spec.at("fallbacks"), "list other entries of the same kind", "%q cannot fall back to %q", spec.ID, id)
			} else if slices.Contains(spec.Fallbacks[:i], id) {
				r.problem(spec.at("fallbacks"), "list it once; routing.retries sets the repeats", "%q is listed twice", id)
			}
		}
	}
}

// entry lays what the file says over what the built-in list says, over what osr assumes.
func (r *reader) entry(spec *entrySpec, known *catalogue.List) catalogue.Entry {
	kinds := suggest.Strings(catalogue.Kinds())
	if spec.Kind == "" {
		r.problem(spec.line, "add kind: model, or another of "+strings.Join(kinds[1:], ", "), "the entry %q has no kind", spec.ID)
	}
	kind, model := catalogue.Kind(choice(r, spec.place, "kind", spec.Kind, kinds...)), cmp.Or(spec.Model, spec.ID)
	var e catalogue.Entry
	var listed bool
	if byToken(kind) {
		e, listed = known.Find(model)
		e.Quality = cmp.Or(known.Quality(model), e.Quality)
	}
	e.ID, e.Kind, e.Model, e.Estimates = spec.ID, kind, model, nil
	e.Description = cmp.Or(spec.Description, e.Description)
	e.Examples, e.InputSchema = spec.Examples, r.inputSchema(spec)
	e.Fallbacks, e.MaxConcurrency = spec.Fallbacks, int(spec.MaxConcurrency)

	switch {
	case spec.Price != nil:
		e.Price, e.PriceDate = r.price(spec.Price, kind), ""
	case !listed && byToken(kind):
		e.Price.Input, e.Price.Output = assumedInputRate, assumedOutputRate
		e.Estimates = append(e.Estimates, "price")
	}
	e.Quality = or(spec.Quality, cmp.Or(e.Quality, assumedQuality))
	e.Safety = or(spec.Safety, cmp.Or(e.Safety, assumedSafety))
	e.Latency = cmp.Or(e.Latency, assumedLatency)
	if spec.LatencyMS != nil {
		e.Latency = max(time.Duration(float64(*spec.LatencyMS)*float64(time.Millisecond)), time.Microsecond)
	}
	for _, field := range []string{"quality", "safety", "latency_ms"} {
		if !spec.has(field) {
			e.Estimates = append(e.Estimates, field)
		}
	}

	e.ContextWindow = cmp.Or(int(spec.ContextWindow), e.ContextWindow)
	e.MaxOutput = cmp.Or(int(spec.MaxOutput), e.MaxOutput)
	if spec.Capabilities != nil {
		r.known(spec.at("capabilities"), "capability", suggest.Strings(catalogue.Capabilities()), spec.Capabilities...)
		reasons := e.Can(catalogue.Reasoning)
		e.Capabilities = as[catalogue.Capability](spec.Capabilities)
		// A list of what clients may ask of a model does not stop it from thinking.
		if reasons && !e.Can(catalogue.Reasoning) {
			e.Capabilities = append(e.Capabilities, catalogue.Reasoning)
		}
	}
	if strings.Contains(model, "claude") {
		e.TokenMargin = 1.7 // Its tokenizer makes far more tokens of a text than OpenAI's.
	}
	if e.TokenMargin = or(spec.TokenMargin, e.TokenMargin); spec.TokenMargin != nil && e.TokenMargin < 1 {
		r.problem(spec.at("token_margin"), "use 1 or more", "a token_margin below 1 would let a request exceed its cap")
	}
	return e
}

// inputSchema returns a tool's schema as JSON, or nil if it has none.
func (r *reader) inputSchema(spec *entrySpec) []byte {
	if spec.InputSchema.IsZero() {
		return nil
	}
	var object map[string]any
	err := spec.InputSchema.Decode(&object)
	data, jsonErr := json.Marshal(object)
	if err != nil || jsonErr != nil || object == nil {
		r.problem(spec.at("input_schema"), "write a JSON Schema, such as {type: object}", "the input_schema of %q is not a JSON object", spec.ID)
	}
	return data
}

// byToken reports whether entries of the kind are served by a provider and priced by the token.
func byToken(kind catalogue.Kind) bool { return kind == catalogue.Model || kind == catalogue.Embedding }

// locate gives the entry its provider, and that provider's place unless it has its own.
func (r *reader) locate(c *Config, spec *entrySpec, e *catalogue.Entry) {
	e.Provider = spec.Provider
	if e.Provider == "" && byToken(e.Kind) {
		if len(c.Providers) != 1 {
			r.problem(spec.line, "add provider: ID, naming one under providers", "the entry %q has no provider", spec.ID)
			return
		}
		e.Provider = c.Providers[0].ID
	}
	if e.Provider != "" && r.known(spec.at("provider"), "provider", c.providerIDs(), e.Provider) {
		p := c.Providers[slices.Index(c.providerIDs(), e.Provider)]
		e.Region, e.OnPrem = p.Region, p.OnPrem
		if p.Type == "ollama" && isOllamaCloud(e.Model) {
			e.Region, e.OnPrem = "", false
		}
		e.APIs = r.entryAPIs(spec, e, &p)
		if p.Type == "ollama" && spec.ContextWindow == 0 && !isOllamaCloud(e.Model) {
			// Ollama's default, beyond which it drops older messages without a word.
			e.ContextWindow, e.MaxOutput = 4096, int(spec.MaxOutput)
			e.Estimates = append(e.Estimates, "context_window")
		}
	}
	e.Region = cmp.Or(spec.Region, e.Region)
	if spec.OnPrem != nil {
		e.OnPrem = *spec.OnPrem
	}
}

// isOllamaCloud reports whether a local Ollama relays the model to its cloud.
func isOllamaCloud(model string) bool {
	return strings.HasSuffix(model, ":cloud") || strings.HasSuffix(model, "-cloud")
}

func (r *reader) price(spec *priceSpec, kind catalogue.Kind) catalogue.Price {
	price := catalogue.Price{PerCall: or(spec.PerCall, 0)}
	if spec.PerCall == nil || spec.ratesSpec != (ratesSpec{}) {
		price.Rates = r.rates(spec.place, spec.ratesSpec, kind)
	}
	above := 0
	for _, tier := range spec.Tiers {
		if int(tier.Above) <= above {
			r.problem(tier.at("above"), "give each tier the input tokens above which it applies, in rising order",
				"this tier must start above %d tokens", above)
		}
		above = int(tier.Above)
		price.Tiers = append(price.Tiers, catalogue.Tier{Above: above, Rates: r.rates(tier.place, tier.ratesSpec, kind)})
	}
	return price
}

func (r *reader) rates(at place, spec ratesSpec, kind catalogue.Kind) catalogue.Rates {
	const fix = "add it, in US dollars per million tokens, or 0 if it is free"
	if spec.Input == nil && byToken(kind) {
		r.problem(at.line, fix, "this price has no input")
	}
	if spec.Output == nil && kind == catalogue.Model {
		r.problem(at.line, fix, "this price has no output")
	}
	return catalogue.Rates{
		Input: or(spec.Input, 0), Output: or(spec.Output, 0),
		CachedInput: (*float64)(spec.CachedInput), CacheWrite: (*float64)(spec.CacheWrite),
	}
}

// as converts names to a string type of their own, keeping an empty list empty.
func as[S ~string](names []string) []S {
	out := make([]S, len(names))
	for i, name := range names {
		out[i] = S(name)
	}
	return out
}
