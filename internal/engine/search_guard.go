package engine

import (
	"context"
	"slices"

	"osr/configs"
	"osr/guard"
	"osr/internal/corpus"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/ledger"
)

// rulings returns what the guard has found in each of the request's texts.
func (p *plan) rulings() []corpus.Ruling {
	rulings := make([]corpus.Ruling, len(p.request.Texts))
	for _, span := range p.findings.report.Spans {
		if !span.Quiet && p.policy.Guard.PII == configs.Block {
			rulings[span.Text].Add(corpus.Ruling{WithheldFor: []string{string(span.Type)}})
		}
	}
	for _, attack := range p.findings.attacks {
		rulings[attack.Text].Injection = true
		if p.policy.Guard.Injection == configs.Block {
			rulings[attack.Text].Add(corpus.Ruling{WithheldFor: []string{ledger.Injection}})
		}
	}
	return rulings
}

// foundAny reports whether the guard has found something in the texts that it last read.
func (p *plan) foundAny() bool {
	return len(p.findings.attacks) > 0 || slices.ContainsFunc(p.findings.report.Spans, func(s guard.Span) bool { return !s.Quiet })
}

// screenRetrieved runs the guard over texts that go straight to the client, and masks them in place if it is set to.
func (x *exchange) screenRetrieved(ctx context.Context, texts ...*string) []corpus.Ruling {
	own := len(x.request.Texts)
	for _, text := range texts {
		x.request.Texts = append(x.request.Texts, guard.Text{Role: guard.Tool, Content: *text})
		x.request.Places = append(x.request.Places, wire.Place{Message: -1, Field: "result"})
	}
	x.findings.mask = nil
	x.screen()
	x.seekOpinion(ctx)
	if x.policy.Guard.PII == configs.Mask {
		for i, text := range texts {
			*text = x.quote(own+i, x.maskAll())
		}
	}
	return x.rulings()[own:]
}

// screenHits passes an answer through the guard. An excerpt that is withheld keeps its place, and loses its words.
func (x *exchange) screenHits(ctx context.Context, answer *search.Answer) {
	var texts []*string
	var owners []*corpus.Excerpt
	for e := range answer.Excerpts() {
		for _, text := range []*string{&e.Title, &e.Preview, &e.Text} {
			if *text != "" {
				texts, owners = append(texts, text), append(owners, e)
			}
		}
	}
	for i, ruling := range x.screenRetrieved(ctx, texts...) {
		e := owners[i]
		e.Add(ruling)
		if e.WithheldFor != nil {
			e.Title, e.Preview, e.Text = "", "", ""
		}
	}
}
