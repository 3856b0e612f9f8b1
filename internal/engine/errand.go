package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/provider"
	"osr/internal/roster"
	"osr/internal/suggest"
	"osr/internal/tokens"
	"osr/internal/toolbox"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/router"
	"osr/router/learn"
)

// An errand is the exchange of one use of a tool, skill or agent that its caller has named.
// There is one attempt, on that entry or on none.
type errand struct {
	*exchange
	item *roster.Item
	// arguments is the JSON that leaves, masked if it has to be.
	arguments string
	result    toolbox.Result
}

// runErrand tells an errand's story. do fills in the result, and fails with a *provider.Failure.
func (t *toolCall) runErrand(ctx context.Context, item *roster.Item, task, arguments string, do func(*errand, context.Context) error) (toolbox.Result, error) {
	entry := t.setup.entries[item.ID]
	view := viewOf(entry.ID, cmp.Or(task, entry.Description), "arguments", guard.Text{Role: guard.User, Content: arguments, JSON: true})
	x, err := t.exchangeFor(view, entry.Kind)
	if err == nil {
		err = x.admit()
	}
	if err != nil {
		return toolbox.Result{}, err
	}
	e := &errand{exchange: x, item: item}

	// From here on every ending, a refusal too, has its row in the ledger.
	e.screen()
	e.seekOpinion(ctx)
	err, e.screened = e.blocked(), time.Now()
	if err == nil {
		err, e.decided = e.decide(e.learner.State()), time.Now()
	}
	if err == nil {
		err = e.try(ctx, do)
	}
	err = cmp.Or(e.record(err), err)
	if t.charge(&e.receipt); err != nil {
		return toolbox.Result{}, err
	}
	e.result.Note("The request_id of this call, for feedback, is %s.", e.receipt.RequestID)
	return e.result, nil
}

// viewOf is a request for a task, of which the guard reads one text.
func viewOf(name, task, field string, text guard.Text) *wire.View {
	return &wire.View{
		Model: name, Texts: []guard.Text{text}, Places: []wire.Place{{Message: -1, Field: field}},
		Messages: []learn.Message{{Role: string(guard.User), Text: task}},
		Size:     router.Size{Input: tokens.Estimate(text.Content), TextBound: len(text.Content)},
	}
}

// exchangeFor plans a request of the tool's own, under the snapshot and the rules of its session.
func (t *toolCall) exchangeFor(view *wire.View, kind catalogue.Kind) (x *exchange, err error) {
	x = t.newExchange(t.onward())
	if x.plan, err = t.setup.newPlan(bridge.Of(&wire.Request{View: *view}), kind, x.call); err != nil {
		return nil, err
	}
	if x.call.parent == nil {
		x.query.Rules = t.query.Rules
	}
	x.spent, x.tag = t.spent, t.tag
	return x, nil
}

// try makes the one attempt. Its error is a *wire.Error.
func (e *errand) try(ctx context.Context, do func(*errand, context.Context) error) (err error) {
	candidate := &e.decision.Ranked[0]
	a := &attempt{entry: candidate.Entry, began: time.Now()}
	if err := e.Ready(); err != nil {
		return err
	}
	if a.allowance, err = e.decision.Allow(a.entry, e.spent); err != nil {
		return wire.Errorf(wire.RuleViolation, "%q does not fit what is left of the cost cap (%v); raise the cap, or use another entry", a.entry.ID, err)
	}
	a.encoding.Mask = e.mask(candidate)
	e.arguments = e.quote(0, a.encoding.Mask)

	err = e.callOutside(ctx, a, func() error { return do(e, ctx) })
	if err != nil && !errors.As(err, &a.failure) {
		return err
	}
	if a.latency = time.Since(a.began); err == nil || a.failure.Billable {
		a.cost, a.estimated = a.entry.Price.Cost(catalogue.Usage{}), err != nil
	}
	e.spent, e.tried = e.spent+a.cost, append(e.tried, a)
	if err != nil {
		return unrepeatable(a.entry, a.failure)
	}
	if e.commit(a); e.result.Failed {
		a.defect = "it reported an error"
	}
	for i := 0; a.encoding.Mask != nil && i < len(e.result.Passages); i++ {
		e.result.Passages[i].Text = a.encoding.Mask.Restore(e.result.Passages[i].Text, false)
	}
	return nil
}

// unrepeatable is what the caller is told when a tool or an agent has failed.
func unrepeatable(entry *catalogue.Entry, f *provider.Failure) error {
	switch {
	case f.Cause == provider.Abandoned:
		return hungUp()
	case f.Cause == provider.Rejected:
		return f.Reply
	case f.Billable:
		return wire.Errorf(wire.CallInterrupted,
			"%q gave no whole answer (%s); it may have acted all the same, so check before you try again", entry.ID, f.Detail)
	}
	return wire.Errorf(wire.NoEntryAvailable, "%q did not get the call (%s); it is safe to try again", entry.ID, f.Detail).After(f.RetryAfter)
}

// item returns what stands behind the name that a caller gave, which has to be of one of the kinds.
func (s *Setup) item(name string, kinds ...catalogue.Kind) (*roster.Item, error) {
	var names []string
	item := s.listing.Item(name)
	for _, kind := range kinds {
		if item != nil && s.entries[item.ID].Kind == kind {
			return item, nil
		}
		names = append(names, s.names(kind)...)
	}
	why := suggest.Fix(name, names)
	switch entry := s.entries[name]; {
	case entry != nil && item == nil:
		why = "osr only ranks it, and the client has to run it"
	case entry != nil:
		why = fmt.Sprintf("it is of the kind %s", entry.Kind)
	case len(s.listing.Unheard) > 0:
		why += "; not yet heard from: " + strings.Join(s.listing.Unheard, ", ")
	}
	return nil, wire.Errorf(wire.EntryNotFound, "osr has no %s %.100q to use; %s", strings.Join(suggest.Strings(kinds), " or "), name, why)
}
