package configs

import (
	"maps"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/router"
)

func (r *reader) rules(c *Config, specs []ruleSpec) {
	seen := map[string]int{}
	for _, spec := range specs {
		r.name(spec.place, "rule", "name", spec.Name, seen)
		rule := router.Rule{Name: spec.Name, Require: r.requirement(c, &spec)}
		if spec.When != nil {
			rule.When = r.condition(c, spec.When)
		}
		otherwise := choice(r, spec.place, "otherwise", spec.Otherwise, "reroute", "refuse", "mask")
		rule.Refuse, rule.OrMask = otherwise == "refuse", otherwise == "mask"
		if rule.OrMask && (rule.When.PII == nil || !*rule.When.PII) {
			r.problem(spec.at("otherwise"), "add pii: true to its when", "only a rule on personal data can mask")
		}
		c.Rules = append(c.Rules, rule)
	}
}

func (r *reader) condition(c *Config, spec *whenSpec) router.Condition {
	when := router.Condition{
		Injection: spec.Injection, Keys: spec.Key, Kinds: as[catalogue.Kind](spec.Kind), Headers: spec.Header,
	}
	r.notEmpty(spec.place, "key", spec.Key)
	r.notEmpty(spec.place, "kind", spec.Kind)
	r.known(spec.at("kind"), "kind", suggest.Strings(catalogue.Kinds()), spec.Kind...)
	for _, name := range slices.Sorted(maps.Keys(spec.Header)) {
		if !httpguts.ValidHeaderFieldName(name) || len(spec.Header[name]) == 0 {
			r.problem(spec.at("header"), `write it as header: {X-Team: legal}, or with "*" for any value`,
				"no request could match the header %q", name)
		}
	}

	// A rule must be able to see its finding under every policy that it applies to.
	var piiOff, injectionOff bool
	var types []string
	for _, p := range c.policiesOf(spec.Key) {
		piiOff, injectionOff = piiOff || p.Guard.PII == Off, injectionOff || p.Guard.Injection == Off
		types = append(types, p.Guard.finds()...)
	}
	if spec.PII != nil {
		when.PII = new(true)
		if found, err := strconv.ParseBool(firstAlone(spec.PII)); err == nil {
			when.PII = &found
		} else {
			when.PIITypes = r.piiTypes(spec.place, "pii", spec.PII, types)
			r.blindKeys(c, spec, when.PIITypes)
		}
		if piiOff {
			r.problem(spec.at("pii"), "set guard.pii to flag, or remove the rule", "this rule matches on pii, but that guard is off")
		}
	}
	if spec.Injection != nil && injectionOff {
		r.problem(spec.at("injection"), "set guard.injection to flag, or remove the rule",
			"this rule matches on injection, but that guard is off")
	}
	return when
}

// blindKeys reports the keys whose own guard.types would hide from a rule a type that the gateway finds.
func (r *reader) blindKeys(c *Config, spec *whenSpec, types []string) {
	for _, key := range slices.Sorted(maps.Keys(c.Keys)) {
		policy := c.Keys[key]
		for _, kind := range types {
			if spec.Key == nil && slices.Contains(c.Default.Guard.finds(), kind) && !slices.Contains(policy.Guard.finds(), kind) {
				r.problem(spec.at("pii"), "add it to that key's guard.types, or list the keys that the rule is for",
					"this rule matches on %s, which the guard of the key %q does not look for", kind, key)
			}
		}
	}
}

func firstAlone(list []string) string {
	if len(list) != 1 {
		return ""
	}
	return list[0]
}

// policiesOf returns the policies of the keys, or every policy if no key is given.
func (c *Config) policiesOf(keys []string) []Policy {
	if len(keys) == 0 {
		return append(slices.Collect(maps.Values(c.Keys)), c.Default)
	}
	policies := make([]Policy, len(keys))
	for i, key := range keys {
		policy, ok := c.Keys[key]
		if !ok {
			policy = c.Default
		}
		policies[i] = policy
	}
	return policies
}

func (r *reader) requirement(c *Config, rule *ruleSpec) router.Requirement {
	spec := &rule.Require
	if len(spec.keys) == 0 {
		r.problem(rule.at("require"), "add require with on_prem, region, provider, entry, min_safety, min_quality or max_cost_usd",
			"the rule %q requires nothing", rule.Name)
	}
	if spec.OnPrem != nil && !*spec.OnPrem {
		r.problem(spec.at("on_prem"), "use true, or list the providers that may serve", "on_prem: false requires nothing")
	}
	r.notEmpty(spec.place, "region", spec.Region)
	r.notEmpty(spec.place, "provider", spec.Provider)
	r.notEmpty(spec.place, "entry", spec.Entry)
	r.known(spec.at("provider"), "provider", append(c.providerIDs(), c.peerIDs(catalogue.Tool, catalogue.Agent)...), spec.Provider...)
	if !c.bringsEntries() {
		r.known(spec.at("entry"), "entry", c.EntryIDs(), spec.Entry...)
	}
	require := router.Requirement{
		OnPrem: spec.OnPrem != nil, Regions: spec.Region, Providers: spec.Provider, Entries: spec.Entry,
		MinSafety: or(spec.MinSafety, 0), MinQuality: or(spec.MinQuality, 0),
	}
	if spec.MaxCostUSD != nil {
		require.MaxCost = new(catalogue.USD(float64(*spec.MaxCostUSD)))
	}
	return require
}

// notEmpty refuses an empty list, which could mean "all" as well as "none", and an empty item.
func (r *reader) notEmpty(at place, key string, list []string) {
	if list != nil && (len(list) == 0 || slices.Contains(list, "")) {
		r.problem(at.at(key), "list at least one name, or remove it", "%s is empty", key)
	}
}
