// Package router decides which entries may serve a request and ranks them.
// Hard rules come first and only exclude; what is left is scored on quality,
// cost, speed and safety. The package touches neither network nor disk.
//
// [New] makes a [Router] of entries and rules. [Router.Route] turns a [Request] into a
// [Decision], which explains itself. Under a cap on cost, [Decision.Allow] then says
// how long an answer each attempt may ask for. Package learn makes the predictions.
package router

import (
	"cmp"
	"slices"

	"osr/catalogue"
	"osr/router/learn"
)

// A Router routes among a fixed set of entries. It is safe for concurrent use.
type Router struct {
	pools map[catalogue.Kind]pool
	rules []Rule
}

// A pool holds the entries of one kind, each beside its prior.
type pool struct {
	entries []*catalogue.Entry
	priors  []learn.Prior
}

// New returns a router over the entries. The caller must not change them, or the rules, afterwards.
func New(entries []catalogue.Entry, rules []Rule) *Router {
	r := &Router{pools: map[catalogue.Kind]pool{}, rules: rules}
	for i := range entries {
		e := &entries[i]
		p := r.pools[e.Kind]
		r.pools[e.Kind] = pool{append(p.entries, e), append(p.priors, Prior(e))}
	}
	return r
}

// Prior returns what is believed about an entry before any outcome is known.
func Prior(e *catalogue.Entry) learn.Prior {
	return learn.Prior{Entry: e.ID, Quality: e.Quality, Latency: e.Latency, Reasoning: e.Can(catalogue.Reasoning)}
}

// Route decides on a request, in the light of what has been learned, which is nothing if learned is nil.
// The decision refers to the request, which must not change while the decision is in use.
func (r *Router) Route(req *Request, learned *learn.State) *Decision {
	if learned == nil {
		learned = learn.NewState()
	}
	features := req.Features
	if features == nil {
		features = learn.Read(nil, false)
	}
	pool := r.pools[req.Kind]
	d := &Decision{
		Ranked:   make([]Candidate, 0, len(pool.entries)),
		Excluded: []Exclusion{},
		Rules:    []string{},
		Weights:  req.Weights.inForce(learned.Doubt(features), req.Injection),
		request:  req,
	}
	rules := d.match(r.rules, req.Rules)
	predictions := make([]learn.Prediction, len(pool.entries))
	learned.Predict(features, pool.priors, predictions)

	var forbidden []forbiddenCandidate
	for i, e := range pool.entries {
		if req.Expect != nil {
			var concerned bool
			if predictions[i], concerned = req.Expect(e, predictions[i]); !concerned {
				continue
			}
		}
		allowance, capErr := d.Allow(e, 0)
		candidate := d.score(e, predictions[i], allowance.Output)
		unable, isUnable := req.unable(e)
		rule, reason, masked := req.forbids(rules, e)
		if rule == nil && capErr != nil {
			rule, reason = d.cap, capErr.Error()
		}
		if capErr != nil && e.ID == req.Named && !rule.Refuse {
			if refusing, err := req.refusingCap(rules, e); err != nil {
				rule, reason = refusing, err.Error()
			}
		}
		switch {
		case rule != nil:
			d.Excluded = append(d.Excluded, Exclusion{Entry: e.ID, Rule: rule.Name, Reason: reason})
		case isUnable:
			d.Excluded = append(d.Excluded, unable)
		default:
			candidate.Standing.Masked = masked != nil
			d.Ranked = append(d.Ranked, candidate)
		}
		if by := cmp.Or(rule, masked); by != nil && (!isUnable || e.ID == req.Named) {
			forbidden = append(forbidden, forbiddenCandidate{e, candidate.Score, by, rule != nil && rule.Refuse})
		}
	}
	rank(d.Ranked)
	if req.Named != "" {
		d.honourName(pool, forbidden)
	} else {
		d.noteMove(forbidden)
	}
	return d
}

// A forbiddenCandidate could have served as it is, but for a rule.
type forbiddenCandidate struct {
	entry  *catalogue.Entry
	score  float64
	rule   *Rule
	refuse bool
}

// honourName narrows the ranking to the named entry and the fallbacks that it
// lists. If a rule forbids that entry, the ranking stands, unless the rule refuses.
func (d *Decision) honourName(pool pool, forbidden []forbiddenCandidate) {
	for _, f := range forbidden {
		if f.entry.ID == d.request.Named {
			d.MovedBy = f.rule.Name
			if f.refuse {
				d.Ranked = d.Ranked[:0]
			}
			return
		}
	}
	all := d.Ranked
	d.Ranked = []Candidate{}
	take := func(id string) {
		if i := slices.IndexFunc(all, func(c Candidate) bool { return c.Entry.ID == id }); i >= 0 {
			d.Ranked = append(d.Ranked, all[i])
		}
	}
	take(d.request.Named)
	if i := slices.IndexFunc(pool.entries, func(e *catalogue.Entry) bool { return e.ID == d.request.Named }); i >= 0 {
		for _, id := range pool.entries[i].Fallbacks {
			take(id)
		}
	}
	// Masked fallbacks and tripped breakers still go last; the rest keep the order given.
	slices.SortStableFunc(d.Ranked, func(a, b Candidate) int {
		return Standing{Masked: a.Standing.Masked, Ailing: a.Standing.Ailing}.demerit() -
			Standing{Masked: b.Standing.Masked, Ailing: b.Standing.Ailing}.demerit()
	})
}

// noteMove names the rule, if any, that excluded an entry with a better score than the chosen one.
func (d *Decision) noteMove(forbidden []forbiddenCandidate) {
	if len(d.Ranked) == 0 {
		return
	}
	best := d.Ranked[0].Score
	for _, f := range forbidden {
		if f.score > best {
			best, d.MovedBy = f.score, f.rule.Name
		}
	}
}
