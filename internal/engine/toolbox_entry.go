package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/roster"
	"osr/internal/tokens"
	"osr/internal/toolbox"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/router"
	"osr/router/learn"
)

// An entryCall is the exchange of one use of a tool, skill or agent that its caller has named.
// There is one attempt, on that entry or on none.
type entryCall struct {
	*exchange
	item *roster.Item
	// arguments is the JSON that leaves, masked if it has to be.
	arguments string
	result    toolbox.Result
}

// useEntry takes the use of an entry through the guard, the rules and the ledger. do fills in the result, and fails with a *provider.Failure.
func (t *toolCall) useEntry(ctx context.Context, item *roster.Item, task, arguments string, do func(*entryCall, context.Context) error) (toolbox.Result, error) {
	entry := t.setup.entries[item.ID]
	view := viewOf(entry.ID, cmp.Or(task, entry.Description), "arguments", guard.Text{Role: guard.User, Content: arguments, JSON: true})
	x, err := t.planOwn(view, entry.Kind)
	if err == nil {
		err = x.admit()
	}
	if err != nil {
		return toolbox.Result{}, err
	}
	e := &entryCall{exchange: x, item: item}

	// From here on every ending, a refusal too, has its row in the ledger.
	err = e.passGuard(ctx)
	if err == nil {
		err = e.choose()
	}
	if err == nil {
		err = e.try(ctx, do)
	}
	err = cmp.Or(e.record(err), err)
	t.charge(&e.receipt)
	if err != nil {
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

// planOwn plans a request of the tool's own, under the snapshot and the rules of its session.
func (t *toolCall) planOwn(view *wire.View, kind catalogue.Kind) (x *exchange, err error) {
	x = t.newExchange(t.onwardCall())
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
func (e *entryCall) try(ctx context.Context, do func(*entryCall, context.Context) error) (err error) {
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
	e.settlePerCall(a)
	if err != nil {
		return callFailed(a.entry, a.failure)
	}
	e.commit(a)
	if e.result.Failed {
		a.defect = "it reported an error"
	}
	if mask := a.encoding.Mask; mask != nil {
		for i, p := range e.result.Passages {
			e.result.Passages[i].Text = mask.Restore(p.Text, false)
		}
	}
	return nil
}
