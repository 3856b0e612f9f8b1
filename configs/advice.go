package configs

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/router"
)

// advise warns of what is valid in c but probably not what its author meant.
func (r *reader) advise(c *Config, spec *fileSpec) {
	for i, p := range c.Providers {
		if _, err := os.Stat(p.APIKeyFile); p.APIKeyFile != "" && err != nil {
			r.warn(spec.Providers[i].at("api_key_file"), "write the key to it", "the provider %q cannot be called: %v", p.ID, err)
		}
		if p.APIKeyEnv != "" && os.Getenv(p.APIKeyEnv) == "" {
			r.warn(spec.Providers[i].at("api_key_env"), "set it before osr serve", "%s is not set, so the provider %q cannot be called", p.APIKeyEnv, p.ID)
		}
	}
	for i, entry := range spec.Catalogue {
		if !c.Entries[i].PriceKnown() {
			r.warn(entry.line, "give it a price, 0 if it is free",
				"the price of %q is unknown, so osr assumes $%d in and $%d out per million tokens and passes it over under a cost cap",
				entry.ID, assumedInputRate, assumedOutputRate)
		}
	}
	for i, rule := range c.Rules {
		// A corpus's searches are on the premises, which is no help to a chat.
		kinds := rule.When.Kinds
		if len(kinds) == 0 && slices.ContainsFunc(c.Entries, func(e catalogue.Entry) bool { return e.Kind == catalogue.Model }) {
			kinds = []catalogue.Kind{catalogue.Model}
		}
		meets := func(e catalogue.Entry) bool {
			return (len(kinds) == 0 || slices.Contains(kinds, e.Kind)) && rule.Require.Unmet(&e) == ""
		}
		mayNameBrought := len(rule.Require.Entries) > 0 && c.bringsEntries()
		if !rule.OrMask && !mayNameBrought && !slices.ContainsFunc(slices.Concat(c.Entries, c.templates()), meets) {
			r.warn(spec.Rules[i].line, "add an entry that does, if they should be answered",
				"no %s meets the rule %q, so the requests that it matches are refused",
				cmp.Or(strings.Join(suggest.Strings(kinds), " or "), "entry"), rule.Name)
		}
	}
	if id, ok := c.leak(); ok {
		fix := "add the rule {name: personal-data-stays-home, when: {pii: true}, require: {on_prem: true}}, or set guard.pii to mask or block"
		if c.File == "" {
			fix = fmt.Sprintf("%q writes a configuration with the rule that keeps it home", "osr init")
		}
		r.warn(spec.Guard.at("pii"), fix, "personal data would be flagged and still leave, for example to %q", id)
	}
}

// leak returns an outside entry that personal data can reach because no rule says where it may go.
func (c *Config) leak() (string, bool) {
	if len(c.Providers) == 0 || c.Default.Guard.PII != Flag {
		return "", false
	}
	var rules []router.Rule
	for _, rule := range c.Rules {
		w := rule.When
		if (w.PII == nil || *w.PII) && w.Injection == nil && len(w.Keys)+len(w.Headers) == 0 {
			rules = append(rules, rule)
		}
	}
	for _, e := range slices.Concat(c.Entries, c.templates()) {
		forbids := func(rule router.Rule) bool { return rule.Require.Unmet(&e) != "" }
		if e.Provider != "" && !e.OnPrem && !slices.ContainsFunc(rules, forbids) {
			return e.ID, true
		}
	}
	return "", false
}
