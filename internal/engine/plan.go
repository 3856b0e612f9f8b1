package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/relevance"
	"osr/internal/suggest"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// A plan is all that is worked out about a request before any provider is called.
type plan struct {
	setup   *Setup
	policy  *policy
	request *bridge.Request
	history *conversation.History
	// sealedBy gives, for each message with sealed reasoning, who sealed it.
	sealedBy map[int]conversation.Author
	// holder is set if only one provider can read the request's earlier turns.
	holder conversation.Author
	// thorough has every entry checked for what a translation would lose. That takes time, so as a rule only the chosen one is.
	thorough bool

	// query is what the router is asked, and decision what it answered.
	query    router.Request
	decision *router.Decision
	match    *relevance.Match
	route    ledger.Route
	findings findings
	tag      string
	// skill is the one that was added to the request, and dropped how many of its tools were taken out.
	skill   string
	dropped int

	// baseline is the model that the team would otherwise have used, if that is known.
	baseline *catalogue.Entry
	// alternative is what routing would have chosen for an observed request, or what a forced one named.
	alternative *catalogue.Entry
}

// newPlan works out what the request's model name and options stand for.
func (s *Setup) newPlan(request *bridge.Request, kind catalogue.Kind, call Call) (*plan, error) {
	p := &plan{setup: s, policy: s.policy(call.Key), request: request, history: &conversation.History{}, baseline: s.Config.Baseline}
	var ofKey wire.Options
	if err := ofKey.ReadObject("key", gjson.ParseBytes(call.Terms.Options)); err != nil {
		return nil, err
	}
	p.tag = cmp.Or(request.Options.Tag, ofKey.Tag)
	p.query = router.Request{
		Kind: kind, Key: call.Key, Header: call.Header, Rules: append(ofKey.Rules, request.Options.Rules...), Needs: request.Needs, Size: request.Size,
	}
	if parent := call.parent; parent != nil {
		p.tag = parent.tag
		p.query.Header = parent.query.Header
		p.query.Rules = parent.query.Rules
		p.findings.inherited = &parent.query
	}

	name, observed := request.Model, ""
	if !call.Own {
		name, observed = p.followAlias(name)
	}
	weights, err := p.policy.Weights.With(ofKey.Weights)
	if err != nil {
		return nil, wire.Invalid("key.weights", "is not valid: %v", err)
	}
	weights, isRouted := weights.Preset(name)
	entry := s.entries[name]
	if kind == catalogue.Model && entry != nil && entry.Kind == catalogue.Agent {
		kind = catalogue.Agent // A client talks to an agent as it would to a model.
		p.query.Kind = kind
	}
	if isRouted && kind == catalogue.Embedding {
		if err := s.checkOneEmbedding(); err != nil {
			return nil, err
		}
	}
	switch {
	case !isRouted && (entry == nil || entry.Kind != kind):
		return nil, wire.Errorf(wire.ModelNotFound, "the model %.100q is not in the catalogue or in routing.aliases; %s", name, suggest.Fix(name, s.names(kind))).At("model")
	case call.Own && isRouted:
		p.route = ledger.Own
	case call.Own:
		p.route, p.query.Named = ledger.Own, name
	case p.policy.Observe && (observed != "" || !isRouted):
		p.route, p.query.Named = ledger.Observed, cmp.Or(observed, name)
	case isRouted:
		p.route = ledger.Routed
	default:
		p.route, p.query.Named = ledger.Named, name
	}

	if p.query.Weights, err = weights.With(request.Options.Weights); err != nil {
		return nil, wire.Invalid("osr.weights", "is not valid: %v", err)
	}
	return p, nil
}

// followAlias returns what a model's name stands for. If the name is an alias for a model that the team used
// before osr, that model becomes the baseline and, if it is in the catalogue, the one that answers in observe mode.
func (p *plan) followAlias(name string) (target, observed string) {
	aliases := p.setup.Config.Aliases
	i := slices.IndexFunc(aliases, func(a configs.Alias) bool { return a.Name == name })
	if i < 0 {
		return name, ""
	}
	if model := aliases[i].Model; model != nil {
		p.baseline = model
		if p.setup.entries[model.ID] == model {
			observed = model.ID
		}
	}
	return aliases[i].To, observed
}

// decide applies the rules and ranks the entries that are left.
func (p *plan) decide(learned *learn.State) error {
	now := time.Now()
	p.query.Features = learn.Read(p.request.Messages, p.request.Tools != "")
	p.weighRelevance(learned)
	p.query.Cached = p.history.Cached
	if p.request.InToolLoop() {
		p.query.Pinned = cmp.Or(p.query.Pinned, p.history.Last.Entry)
	}
	p.query.Lacks = p.lacks
	p.query.Ailing = func(e *catalogue.Entry) bool {
		t := p.setup.targets[e.ID]
		return t != nil && t.health.Ailing(now) || p.setup.listing.Down(e.ID)
	}
	p.decision = p.setup.router.Route(&p.query, learned)
	if !p.thorough && p.lostOn(p.decision.Entry()) != nil {
		p.thorough = true
		p.decision = p.setup.router.Route(&p.query, learned)
	}

	named := p.query.Named != ""
	moved := named && p.decision.MovedBy != ""
	switch {
	case named && relevance.Applies(p.query.Kind):
		return p.keepNamed()
	case moved && p.route == ledger.Own:
		p.decision.Ranked = nil // osr's own call goes to the entry that it names, or nowhere.
	case moved:
		p.route, p.alternative = ledger.Forced, p.setup.entries[p.query.Named]
	case p.route == ledger.Routed:
		p.considerAgents(learned)
	case p.route == ledger.Observed:
		unnamed := p.query
		unnamed.Named = ""
		p.alternative = p.setup.router.Route(&unnamed, learned).Entry()
	}
	if p.decision.Entry() == nil {
		return p.noEntry()
	}
	return nil
}
