package engine

import (
	"fmt"
	"slices"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/wire"
	"osr/router"
	"osr/router/learn"
)

// lostOnAgent says why an agent cannot answer the request, which it would hear only as text, or returns "".
func (p *plan) lostOnAgent(e *catalogue.Entry) string {
	switch r := p.request; {
	case r.API == "":
		return "" // A tool is calling it, with text.
	case len(r.Needs) > 0:
		return fmt.Sprintf("an agent takes only text, and this request needs %s", r.Needs[0])
	case r.Format != "" || r.Size.Answers > 1:
		return "an agent gives one answer, in its own format"
	case p.holder.Entry != "":
		return fmt.Sprintf("only %q holds the conversation of previous_response_id", p.holder.Entry)
	case p.query.Named == e.ID && p.setup.listing.Item(e.ID) == nil:
		return "it has no url; list it under agents"
	}
	if err := p.request.Lost(wire.Chat); err != nil {
		return err.Error()
	}
	return ""
}

// keepNamed narrows the decision to the tool, skill or agent that was named. Unlike models, they cannot stand in for each other.
func (p *plan) keepNamed() error {
	d, name := p.decision, p.query.Named
	d.Ranked = slices.DeleteFunc(d.Ranked, func(c router.Candidate) bool { return c.Entry.ID != name })
	d.Excluded = slices.DeleteFunc(d.Excluded, func(e router.Exclusion) bool { return e.Entry != name })
	switch {
	case len(d.Ranked) > 0:
		d.Ranked[0].Standing.Unfit = false
		return nil
	case len(d.Excluded) > 0 && !d.Excluded[0].Unable:
		return wire.Errorf(wire.RuleViolation, "the rule %q forbids %q for this request (%s); use another entry", d.Excluded[0].Rule, name, d.Excluded[0].Reason)
	case len(d.Excluded) > 0:
		return wire.Errorf(wire.UnsupportedRequest, "%q cannot serve this request (%s); use another entry", name, d.Excluded[0].Reason)
	}
	return p.noEntry()
}

// considerAgents puts an agent ahead of the models, if it may answer for "auto" and either scores higher or has just asked the user something.
func (p *plan) considerAgents(learned *learn.State) {
	if p.query.Kind != catalogue.Model || !slices.ContainsFunc(p.setup.Config.Peers, func(a configs.Peer) bool { return a.Auto }) {
		return
	}
	models := p.decision.Ranked
	var chosen *router.Candidate
	for _, c := range p.rankKind(catalogue.Agent, p.request, learned).Ranked {
		peer := p.setup.Config.Peer(c.Entry.ID)
		if peer == nil || !peer.Auto || len(models) > 0 && (c.Standing.Masked || c.Standing.Ailing) {
			continue
		}
		if p.answersAgent(c.Entry.ID) {
			chosen = &c
			break
		}
		if chosen == nil && !c.Standing.Unfit && p.query.Pinned == "" && (len(models) == 0 || c.Score > models[0].Score) {
			chosen = &c
		}
	}
	if chosen != nil {
		chosen.Standing.Unfit = false
		p.decision.Ranked = slices.Insert(models, 0, *chosen)
	}
}

// answersAgent reports whether the request answers a question on which an agent is waiting.
func (p *plan) answersAgent(agent string) bool {
	for _, m := range slices.Backward(p.request.Messages) {
		if m.Role == "assistant" {
			return p.history.Last.Entry == agent && p.setup.listing.Item(agent).Agent.Asked(m.Text)
		}
	}
	return false
}
