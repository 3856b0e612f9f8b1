package configs

import (
	"cmp"
	"slices"
	"strings"

	"osr/guard"
	"osr/internal/suggest"
	"osr/router"
)

func (r *reader) policies(c *Config, file *fileSpec) {
	builtin := Policy{Weights: router.DefaultWeights(), Guard: Guard{PII: Flag, Injection: Flag}}
	gateway := keySpec{place: file.Routing.place, Mode: file.Routing.Mode, Weights: file.Routing.Weights, Guard: file.Guard}
	c.Default = r.policy(c, &gateway, builtin)
	c.Keys = map[string]Policy{}
	seen := map[string]int{}
	for _, spec := range file.Keys {
		r.name(spec.place, "key", "name", spec.Name, seen)
		c.Keys[spec.Name] = r.policy(c, &spec, c.Default)
	}
}

// policy lays spec over the policy that it inherits.
func (r *reader) policy(c *Config, spec *keySpec, p Policy) Policy {
	if spec.Mode != "" {
		p.Observe = choice(r, spec.place, "mode", spec.Mode, "route", "observe") == "observe"
	}
	w := spec.Weights
	p.Weights = router.Weights{
		Quality: or(w.Quality, p.Weights.Quality), Cost: or(w.Cost, p.Weights.Cost),
		Speed: or(w.Speed, p.Weights.Speed), Safety: or(w.Safety, p.Weights.Safety),
	}
	if p.Weights == (router.Weights{}) {
		r.problem(w.line, "raise at least one", "all four weights are 0")
	}
	p.Guard = r.guard(c, &spec.Guard, p.Guard)
	return p
}

// guard lays spec over g. Allowed values and patterns add up; all else is replaced.
func (r *reader) guard(c *Config, spec *guardSpec, g Guard) Guard {
	if spec.PII != "" {
		g.PII = choice(r, spec.place, "pii", spec.PII, Flag, Off, Mask, Block)
	}
	if spec.Injection != "" {
		g.Injection = choice(r, spec.place, "injection", spec.Injection, Flag, Off, Block)
	}
	if spec.Media != "" {
		g.MediaIsPersonal = choice(r, spec.place, "media", spec.Media, "ignore", "personal") == "personal"
	}
	if opinion := spec.SecondOpinion; opinion != nil {
		r.modelID(c, opinion.at("entry"), opinion.Entry)
		g.SecondOpinion = SecondOpinion{opinion.Entry, opinion.Classifier}
	}

	o := &g.Options
	o.SkipPII, o.SkipInjection = g.PII == Off, g.Injection == Off
	o.InjectionThreshold = or(spec.InjectionThreshold, o.InjectionThreshold)
	if spec.InjectionThreshold != nil && o.InjectionThreshold == 0 {
		r.problem(spec.at("injection_threshold"), "use a number above 0", "an injection_threshold of 0 would flag every text")
	}
	if spec.Profile != "" {
		o.Profile = choice(r, spec.place, "profile", spec.Profile, "default", "coding")
	}
	o.AllowValues = slices.Concat(o.AllowValues, spec.AllowValues)
	o.AllowDomains = slices.Concat(o.AllowDomains, spec.AllowDomains)
	o.Patterns = slices.Clone(o.Patterns)
	problems := len(r.problems)
	for _, p := range spec.Patterns {
		pattern := guard.Pattern{Type: guard.Type(strings.ToUpper(p.Type)), Regexp: p.Regexp, Terms: p.Terms}
		r.guardOptions(p.line, guard.Options{Patterns: []guard.Pattern{pattern}})
		o.Patterns = append(o.Patterns, pattern)
	}
	if spec.Types != nil {
		o.Types = nil // So that a key may list a type which the gateway does not look for.
		o.Types = as[guard.Type](r.piiTypes(spec.place, "types", spec.Types, findable(o)))
	}
	if len(r.problems) == problems && spec.line > 0 {
		r.guardOptions(spec.line, *o)
	}
	return g
}

// guardOptions reports what the guard itself finds wrong with its options.
func (r *reader) guardOptions(line int, options guard.Options) {
	if _, err := guard.New(options); err != nil {
		what, fix, _ := strings.Cut(err.Error(), "; ")
		r.problem(line, cmp.Or(fix, "see docs/guard.md"), "%s", what)
	}
}

// piiTypes checks a list of types of personal data, written in any letter case.
func (r *reader) piiTypes(at place, key string, names, known []string) []string {
	r.notEmpty(at, key, names)
	types := make([]string, len(names))
	for i, name := range names {
		types[i] = strings.ToUpper(name)
	}
	r.known(at.at(key), "type of personal data", known, types...)
	return types
}

// findable lists the types that a guard with these options can report.
func findable(o *guard.Options) []string {
	types := suggest.Strings(o.Types)
	if len(types) == 0 {
		types = suggest.Strings(guard.Types())
	}
	for _, p := range o.Patterns {
		types = append(types, string(p.Type))
	}
	return types
}

// finds lists the types of personal data that a request under this guard can be found to hold.
func (g *Guard) finds() []string {
	types := findable(&g.Options)
	if g.MediaIsPersonal {
		types = append(types, string(MediaType))
	}
	return types
}
