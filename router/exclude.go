package router

import (
	"cmp"
	"fmt"
	"slices"

	"osr/catalogue"
)

// match returns the rules that apply to the request, and notes them and their lowest cap.
func (d *Decision) match(lists ...[]Rule) []*Rule {
	var matched []*Rule
	for _, rules := range lists {
		for i := range rules {
			rule := &rules[i]
			if !rule.When.matches(d.request) {
				continue
			}
			matched = append(matched, rule)
			if !slices.Contains(d.Rules, rule.Name) {
				d.Rules = append(d.Rules, rule.Name)
			}
			if limit := rule.Require.MaxCost; limit != nil && (d.cap == nil || *limit < *d.cap.Require.MaxCost) {
				d.cap = rule
			}
		}
	}
	return matched
}

// forbids returns a rule that excludes e and its reason, preferring one that
// refuses. masked is a rule that e meets only if the personal data is masked.
func (req *Request) forbids(rules []*Rule, e *catalogue.Entry) (rule *Rule, reason string, masked *Rule) {
	for _, r := range rules {
		why := r.Require.Unmet(e)
		switch {
		case why == "":
		case r.OrMask && req.Maskable:
			masked = r
		case rule == nil || r.Refuse && !rule.Refuse:
			rule, reason = r, why
		}
	}
	return rule, reason, masked
}

// refusingCap returns a rule that refuses and whose cap e does not fit, so that no other rule or lower cap hides it.
func (req *Request) refusingCap(rules []*Rule, e *catalogue.Entry) (*Rule, error) {
	for _, rule := range rules {
		if rule.Refuse && rule.Require.MaxCost != nil {
			if _, err := (&Decision{request: req, cap: rule}).Allow(e, 0); err != nil {
				return rule, err
			}
		}
	}
	return nil, nil
}

// unable says what e lacks to serve the request. A named entry is taken as it
// is: its provider knows better than the catalogue what it can do.
func (req *Request) unable(e *catalogue.Entry) (Exclusion, bool) {
	if req.Lacks != nil {
		if reason := req.Lacks(e); reason != "" {
			return Exclusion{e.ID, "api", reason, true}, true
		}
	}
	if e.ID == req.Named {
		return Exclusion{}, false
	}
	for _, need := range req.Needs {
		if e.Capabilities != nil && !e.Can(need) {
			return Exclusion{e.ID, string(need), "it lacks the capability " + string(need), true}, true
		}
	}
	output := cmp.Or(req.Size.MaxOutput, leastOutput)
	tokens := req.Size.Input + min(output, cmp.Or(e.MaxOutput, output))
	// The inputs of an embedding request each have the window to themselves.
	if e.ContextWindow > 0 && e.Kind != catalogue.Embedding && tokens > e.ContextWindow {
		reason := fmt.Sprintf("the request and its answer take about %d tokens, and its window holds %d", tokens, e.ContextWindow)
		return Exclusion{e.ID, "context_window", reason, true}, true
	}
	return Exclusion{}, false
}
