package engine

import (
	"context"
	"errors"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/ledger"
)

// admit holds a request to its key's rates. A refusal leaves no row, so that a flood cannot fill the ledger.
func (x *exchange) admit() error {
	if x.call.parent != nil {
		return nil
	}
	wait, err := x.ledger.Admit(x.background, x.began, x.call.Key, x.call.Terms, x.query.Size.Input)
	if err != nil {
		return x.cannotRead(err)
	}
	if wait == 0 {
		return nil
	}
	return wire.Errorf(wire.RateLimitExceeded, "the key %q is over its requests or tokens a minute; slow down", x.call.Key).After(wait)
}

// reserve sets the attempt's worst case aside from the key's budgets, on top of
// what earlier attempts may have cost. A budget refuses; it never reroutes.
func (x *exchange) reserve(ctx context.Context, a *attempt) error {
	budgets := x.call.Terms.Budgets
	if budgets == (ledger.Budgets{}) {
		return nil
	}
	// If osr dies during the call, this row is what the ledger keeps of the request.
	standIn := x.row(wire.Errorf(wire.Interrupted, "osr stopped during the call"))
	used := standIn.Cost + standIn.Unseen
	left, err := x.ledger.BudgetLeft(ctx, x.call.Key, budgets, standIn.ID)
	if err != nil {
		return x.cannotReserve(ctx, err)
	}
	a.allowance = x.decision.Bound(a.entry, a.allowance, left-used)
	if a.allowance.Worst == 0 {
		return nil // A free entry serves even a key that has nothing left.
	}
	x.addInterrupted(standIn, a)

	// A write that fails may have taken effect, and only the request's row ends a hold.
	x.holding = true
	// Once begun, the write must end with a known result even if the client leaves.
	if err := x.ledger.Reserve(context.WithoutCancel(ctx), standIn, used+a.allowance.Worst, budgets); err != nil {
		return x.cannotReserve(ctx, err)
	}
	return nil
}

// addInterrupted adds an attempt to a row as if it had been cut off, at the cost of its input.
func (x *exchange) addInterrupted(row *ledger.Request, a *attempt) {
	usage := catalogue.Usage{Input: x.query.Size.Input}
	cost := min(a.entry.Price.Cost(usage), a.allowance.Worst)
	row.Attempts = append(row.Attempts, ledger.Attempt{
		Entry: a.entry.ID, Region: a.entry.Region, OnPrem: a.entry.OnPrem, Outcome: "interrupted", Usage: usage, Cost: cost, Estimated: true,
	})
	row.Cost += cost
	row.Estimated = true
	if !x.isRouted() && !x.call.Own {
		row.Baseline = row.Cost
	}
}

// cannotReserve returns what the client is told when no hold could be made.
func (x *exchange) cannotReserve(ctx context.Context, err error) error {
	if _, exceeded := errors.AsType[*ledger.BudgetError](err); exceeded {
		return wire.Errorf(wire.BudgetExceeded, `%v; lower the output limit, or raise the budget with "osr keys update"`, err)
	}
	if ctx.Err() != nil {
		return hungUp()
	}
	return x.cannotRead(err)
}
