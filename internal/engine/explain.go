package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/relevance"
	"osr/internal/suggest"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/internal/wire/chat"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// A Question asks where a request would go. Nothing is called, recorded or explored.
type Question struct {
	// Row is a row as chat.ReadRow takes it. Its "kind" and "top" override those below.
	Row    []byte
	Header http.Header
	Key    string
	Terms  ledger.Terms
	Kind   catalogue.Kind // The default is catalogue.Model.
	Top    int            // How many of the ranking to keep; 0 keeps all.
	Plan   bool           // Whether to give a Kit. A row asks for one with "plan": true.
}

// readRow lays the row's own settings over the question's, and checks them.
func (q *Question) readRow() error {
	if kind := gjson.GetBytes(q.Row, "kind"); kind.Type != gjson.Null {
		q.Kind = catalogue.Kind(kind.String())
	}
	q.Kind = cmp.Or(q.Kind, catalogue.Model)
	if !slices.Contains(catalogue.Kinds(), q.Kind) {
		return wire.Invalid("kind", "is not a kind of entry; %s", suggest.Fix(string(q.Kind), suggest.Strings(catalogue.Kinds())))
	}
	if top := gjson.GetBytes(q.Row, "top"); top.Type != gjson.Null {
		if top.Type != gjson.Number || top.Num < 0 || top.Num != math.Trunc(top.Num) {
			return wire.Invalid("top", "must be a whole number of 1 or more, or 0 for the whole ranking")
		}
		q.Top = int(min(top.Num, math.MaxInt32))
	}
	if plan := gjson.GetBytes(q.Row, "plan"); plan.IsBool() {
		q.Plan = q.Plan || plan.Bool()
	} else if plan.Type != gjson.Null {
		return wire.Invalid("plan", "must be true or false")
	}
	if q.Plan && q.Kind != catalogue.Model {
		return wire.Invalid("plan", "begins with a model; leave out kind")
	}
	return nil
}

// An Explanation is the answer to a Question.
type Explanation struct {
	// Entry is nil if the request would be refused, and Refusal then says why.
	Entry   *string `json:"entry"`
	Refusal string  `json:"refusal,omitempty"`
	*router.Decision
	Task        string           `json:"task,omitempty"`
	Difficulty  float64          `json:"difficulty"`
	InputTokens int              `json:"input_tokens"`
	Findings    []ledger.Finding `json:"findings,omitempty"`
	// Compared is nil unless the request seeks a tool, skill or agent.
	Compared *Comparison `json:"compared,omitempty"`
	Plan     *Kit        `json:"plan,omitempty"`
	// Features is nil for a request that the guard blocks.
	Features *learn.Features `json:"-"`
}

// Route answers a question with the gateway's present health and learning.
func (e *Engine) Route(q Question) (*Explanation, error) {
	return e.current.Load().Route(q, e.learner.State())
}

// Route answers a question by the same steps that serve a request. Its error is a *wire.Error for a bad row.
func (s *Setup) Route(q Question, learned *learn.State) (*Explanation, error) {
	request, err := chat.ReadRow(q.Row, q.Header)
	if err != nil {
		return nil, err
	}
	if err := q.readRow(); err != nil {
		return nil, err
	}
	p, err := s.newPlan(bridge.Of(request), q.Kind, Call{Header: q.Header, Key: q.Key, Terms: q.Terms})
	if err == nil && !q.Plan {
		err = p.equip(context.Background(), learned)
	}
	if err != nil {
		return nil, err
	}

	p.thorough = true
	if q.Kind == catalogue.Search {
		p.expectOfAnyCorpus()
	}
	p.screen()
	var kit *Kit
	if err = p.blocked(); err == nil {
		if q.Plan {
			kit = p.chooseKit(learned)
		}
		err = p.decide(learned)
	}
	undecided := &router.Decision{Ranked: []router.Candidate{}, Excluded: []router.Exclusion{}, Rules: []string{}}
	x := &Explanation{Decision: cmp.Or(p.decision, undecided), InputTokens: p.request.Size.Input, Plan: kit, Findings: p.listFindings(), Features: p.query.Features}
	if x.Features != nil {
		x.Task, x.Difficulty = x.Features.Task(), x.Features.Difficulty()
	}
	if p.match != nil {
		x.Compared, x.Features = p.comparison(), relevance.Seeking(x.Features, p.match.Prompt)
	}
	if q.Top > 0 && q.Top < len(x.Ranked) {
		x.Ranked = x.Ranked[:q.Top]
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		x.Refusal = refusal.Message
		return x, nil
	}
	x.Entry = &x.Decision.Entry().ID
	if kit != nil {
		kit.Model = x.Entry
	}
	return x, nil
}
