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
	"osr/guard"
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
	if q.Kind = cmp.Or(q.Kind, catalogue.Model); !slices.Contains(catalogue.Kinds(), q.Kind) {
		return wire.Invalid("kind", "is not a kind of entry; %s", suggest.Fix(string(q.Kind), suggest.Strings(catalogue.Kinds())))
	}
	if top := gjson.GetBytes(q.Row, "top"); top.Type != gjson.Null {
		if q.Top = int(min(top.Num, math.MaxInt32)); q.Top < 1 || top.Num != math.Trunc(top.Num) {
			return wire.Invalid("top", "must be a whole number of 1 or more")
		}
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

	if p.thorough = true; q.Kind == catalogue.Search {
		p.expectOfAnyCorpus()
	}
	p.screen()
	var kit *Kit
	if err = p.blocked(); err == nil {
		if q.Plan {
			kit = p.pack(learned)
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
	if refusal := (*wire.Error)(nil); errors.As(err, &refusal) {
		x.Refusal = refusal.Message
		return x, nil
	}
	if x.Entry = &x.Decision.Entry().ID; kit != nil {
		kit.Model = x.Entry
	}
	return x, nil
}

// A Screening is what the guard finds in one text.
type Screening struct {
	Injection      bool    `json:"injection"`
	InjectionScore float64 `json:"injection_score"`
	// Passage is where the injection stands.
	Passage *Span  `json:"injection_span,omitempty"`
	Spans   []Span `json:"spans"`
	// Quiet spans are reported, but trigger nothing.
	Quiet []Span `json:"quiet_spans,omitempty"`
}

// A Span is a finding, in UTF-8 byte offsets.
type Span struct {
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// Guard screens a row with the gateway's present configuration.
func (e *Engine) Guard(row []byte, key string) (*Screening, error) {
	return e.current.Load().Guard(row, key)
}

// Guard screens a row {"text", "role"} as the key's requests are screened, but
// with no second opinion. Its error is a *wire.Error for a bad row.
func (s *Setup) Guard(row []byte, key string) (*Screening, error) {
	if err := wire.CheckObject(row); err != nil {
		return nil, err
	}
	text, role := gjson.GetBytes(row, "text"), guard.Role(cmp.Or(gjson.GetBytes(row, "role").String(), "user"))
	if text.Type != gjson.String {
		return nil, wire.Invalid("text", "is required, as a string")
	}
	if !slices.Contains([]guard.Role{guard.System, guard.User, guard.Assistant, guard.Tool}, role) {
		return nil, wire.Invalid("role", "must be system, user, assistant or tool")
	}
	p := s.policy(key)
	report := p.guard.Screen([]guard.Text{{Role: role, Content: text.Str}})
	result := &Screening{InjectionScore: report.InjectionScore, Spans: []Span{}}
	for _, found := range report.Injections {
		if result.Injection = found.Score >= p.threshold; result.Injection {
			result.Passage = &Span{found.Start, found.End, injectionType, found.Reason}
		}
	}
	for _, found := range report.Spans {
		span := Span{found.Start, found.End, string(found.Type), found.Reason}
		if found.Quiet {
			result.Quiet = append(result.Quiet, span)
		} else {
			result.Spans = append(result.Spans, span)
		}
	}
	return result, nil
}
