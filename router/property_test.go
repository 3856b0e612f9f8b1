package router_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"osr/catalogue"
	"osr/router"
	"osr/router/learn"
)

// check tries a property on the same cases in every run, unless -rapid.seed asks for others.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawEntries(t *rapid.T) []catalogue.Entry {
	entries := make([]catalogue.Entry, rapid.IntRange(2, 7).Draw(t, "entries"))
	for i := range entries {
		rates := catalogue.Rates{Input: oneOf(t, "in", 1, 0.075, 0, 15), Output: oneOf(t, "out", 4, 0.3, 0, 75), CacheWrite: oneOf(t, "write", nil, new(18.75))}
		entries[i] = catalogue.Entry{
			ID: fmt.Sprint("e", i), Kind: catalogue.Model, Region: oneOf(t, "region", "eu", "us", ""), OnPrem: rapid.Bool().Draw(t, "on-prem"),
			Quality: rapid.Float64Range(0, 1).Draw(t, "quality"), Safety: oneOf(t, "safety", 0.9, 0.3), Latency: oneOf(t, "latency", time.Second, time.Minute),
			Price:         catalogue.Price{Rates: rates, Tiers: oneOf(t, "tiers", nil, []catalogue.Tier{{Above: 5000, Rates: catalogue.Rates{Input: 30, Output: 150}}})},
			ContextWindow: oneOf(t, "window", 0, 8000, 200_000), MaxOutput: oneOf(t, "max output", 0, 4000),
			Capabilities: oneOf(t, "capabilities", nil, []catalogue.Capability{catalogue.Tools}, []catalogue.Capability{catalogue.Reasoning}),
			Fallbacks:    []string{fmt.Sprint("e", (i+1)%len(entries))},
		}
	}
	return entries
}

func drawRequest(t *rapid.T) *router.Request {
	r, ailing := question(), oneOf(t, "ailing", "", "e0")
	r.Weights = router.Weights{Quality: 1, Cost: oneOf(t, "cost", 0.2, 0, 10), Speed: oneOf(t, "speed", 0, 1.0), Safety: oneOf(t, "safety", 0, 1.0)}
	r.PII, r.Injection = oneOf(t, "pii", []string{"EMAIL"}, nil), rapid.Bool().Draw(t, "injection")
	r.Pinned, r.Ailing = oneOf(t, "pinned", "", "e0", "e1"), func(e *catalogue.Entry) bool { return e.ID == ailing }
	r.Needs = oneOf(t, "needs", nil, []catalogue.Capability{catalogue.Tools})
	input := rapid.IntRange(1, 20_000).Draw(t, "input")
	r.Size = router.Size{Input: input, TextBound: 4 * input, MaxOutput: oneOf(t, "limit", 0, 10, 3000, 100_000), Answers: oneOf(t, "answers", 0, 3)}
	return r
}

// drawRules returns rules that neither cap nor mask.
func drawRules(t *rapid.T) []router.Rule {
	rules := make([]router.Rule, rapid.IntRange(1, 3).Draw(t, "rules"))
	for i := range rules {
		rules[i] = router.Rule{
			Name: fmt.Sprint("r", i), When: router.Condition{PII: oneOf(t, "when", nil, new(true))}, Refuse: rapid.Bool().Draw(t, "refuse"),
			Require: oneOf(t, "require", router.Requirement{OnPrem: true}, router.Requirement{Regions: []string{"eu"}}, router.Requirement{MinSafety: 0.5}),
		}
	}
	return rules
}

// breaks works out, without the router, whether e breaks one of drawRules' rules.
func breaks(e *catalogue.Entry, r *router.Request, rule router.Rule) bool {
	need := rule.Require
	return (rule.When.PII == nil || r.PII != nil) && (need.OnPrem && !e.OnPrem || need.Regions != nil && e.Region != "eu" || e.Safety < need.MinSafety)
}

func breaksAny(e *catalogue.Entry, r *router.Request, rules []router.Rule) bool {
	return slices.ContainsFunc(rules, func(rule router.Rule) bool { return breaks(e, r, rule) })
}

func sameCandidates(a, b []router.Candidate) bool {
	return slices.EqualFunc(a, b, func(a, b router.Candidate) bool { return a.Entry.ID == b.Entry.ID && a.Score == b.Score })
}

func TestRulesOnlyExclude(t *testing.T) {
	check(t, func(t *rapid.T) {
		entries, request, rules := drawEntries(t), drawRequest(t), drawRules(t)
		want := slices.DeleteFunc(decide(entries, request).Ranked, func(c router.Candidate) bool { return breaksAny(c.Entry, request, rules) })
		request.Rules = rules[1:] // It is all the same whose they are.
		if got := decide(entries, request, rules[0]).Ranked; !sameCandidates(got, want) {
			t.Fatalf("the ranking is %v, want %v", got, want)
		}
	})
}

func TestNoNameOrFallbackCrossesARule(t *testing.T) {
	check(t, func(t *rapid.T) {
		entries, request, rules := drawEntries(t), drawRequest(t), drawRules(t)
		request.Named, request.Maskable = oneOf(t, "named", entries...).ID, rapid.Bool().Draw(t, "maskable")
		rules[0].OrMask, rules[0].Refuse = true, false
		for _, c := range decide(entries, request, rules...).Ranked {
			if breaksAny(c.Entry, request, rules[1:]) || breaks(c.Entry, request, rules[0]) && (!request.Maskable || !c.Standing.Masked) {
				t.Fatalf("%+v may serve", c)
			}
		}
	})
}

func TestAddingAnEntryNeverReordersTheOthers(t *testing.T) {
	check(t, func(t *rapid.T) {
		entries, request := drawEntries(t), drawRequest(t)
		rules, learned := oneOf(t, "rules", nil, []router.Rule{capOf(0.2)}), learn.NewState()
		for range rapid.IntRange(0, 5).Draw(t, "grades") {
			graded := oneOf(t, "graded", entries...)
			learned.Learn(learn.Outcome{Features: request.Features, Prior: router.Prior(&graded), Graded: true, Score: oneOf(t, "score", 0, 1.0)})
		}
		added := rapid.IntRange(0, len(entries)-1).Draw(t, "added")
		before := router.New(slices.Delete(slices.Clone(entries), added, added+1), rules).Route(request, learned).Ranked
		after := router.New(entries, rules).Route(request, learned).Ranked
		if after = slices.DeleteFunc(after, func(c router.Candidate) bool { return c.Entry == &entries[added] }); !sameCandidates(before, after) {
			t.Fatalf("%v has become %v", before, after)
		}
	})
}

func TestEveryDecisionExplainsItself(t *testing.T) {
	check(t, func(t *rapid.T) {
		entries, request, rules := drawEntries(t), drawRequest(t), drawRules(t)
		d := decide(entries, request, append(rules, capOf(0.5))...)
		for _, c := range d.Ranked {
			if p := c.Parts; !(math.Abs(p.Quality+p.Cost+p.Speed+p.Safety-c.Score) < 1e-9) || p.Cost > 0 || p.Speed > 0 {
				t.Fatalf("the parts %+v do not make the score %v", p, c.Score)
			}
		}
		accounted := ranking(d)
		for _, x := range d.Excluded {
			accounted = append(accounted, x.Entry)
			e := &entries[slices.IndexFunc(entries, func(e catalogue.Entry) bool { return e.ID == x.Entry })]
			blamed := slices.IndexFunc(rules, func(r router.Rule) bool { return r.Name == x.Rule })
			if x.Reason == "" || x.Unable == slices.Contains(d.Rules, x.Rule) || blamed >= 0 && !breaks(e, request, rules[blamed]) {
				t.Fatalf("%+v does not give the cause, among the rules %q", x, d.Rules)
			}
		}
		if slices.Sort(accounted); !slices.EqualFunc(accounted, entries, func(id string, e catalogue.Entry) bool { return id == e.ID }) {
			t.Fatalf("of %d entries, the decision accounts for %q", len(entries), accounted)
		}
	})
}

func TestACapHoldsOverAllAttemptsAtTheirWorst(t *testing.T) {
	check(t, func(t *rapid.T) {
		entries, request := drawEntries(t), drawRequest(t)
		rule, size := capOf(oneOf(t, "cap", 0.3, 0.01, 0.0007, 5)), &request.Size
		d, spent := decide(entries, request, rule), catalogue.Money(0)
		for _, c := range slices.Concat(d.Ranked, d.Ranked) { // Each fails, is billed and is tried again.
			allowance, err := d.Allow(c.Entry, spent)
			if err != nil {
				continue
			}
			if size.MaxOutput > 0 && allowance.Output > size.MaxOutput {
				t.Fatalf("the client's limit of %d has become %d", size.MaxOutput, allowance.Output)
			}
			longest := cmp.Or(allowance.Output, size.MaxOutput, c.Entry.MaxOutput, c.Entry.ContextWindow, 2_000_000)
			bill := c.Entry.Price.Cost(catalogue.Usage{
				Input: size.TextBound, CacheWrite: oneOf(t, "written", 0, size.TextBound), Output: longest * max(size.Answers, 1),
			})
			if spent += bill; bill > allowance.Worst || spent > *rule.Require.MaxCost {
				t.Fatalf("%s billed $%s under %+v, making $%s in all", c.Entry.ID, bill, allowance, spent)
			}
		}
	})
}
