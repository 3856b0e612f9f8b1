package engine

import (
	"context"
	"errors"
	"net/http"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/ledger"
)

// admit holds a request to its key's rates. A refusal leaves no row, so that a flood cannot fill the ledger.
func (x *exchange) admit() error {
	terms := &x.call.Terms
	if x.call.parent != nil {
		return nil
	}
	wait := x.rates.Admit(x.began, x.call.Key, terms.RequestsPerMinute, terms.TokensPerMinute, x.query.Size.Input)
	if wait == 0 {
		return nil
	}
	err := wire.Errorf(http.StatusTooManyRequests, "rate_limit_exceeded", "the key %q is over its requests or tokens a minute; slow down", x.call.Key)
	err.RetryAfter = wait
	return err
}

// reserve sets the attempt's worst case aside from the key's budgets, on top of
// what earlier attempts may have cost. A budget refuses; it never reroutes.
func (x *exchange) reserve(ctx context.Context, a *attempt) error {
	budgets := x.call.Terms.Budgets
	if budgets == (ledger.Budgets{}) {
		return nil
	}
	lost := x.row(wire.Errorf(http.StatusInternalServerError, "interrupted", "osr stopped during the call"))
	used := lost.Cost + lost.Unseen
	left, err := x.ledger.BudgetLeft(ctx, x.call.Key, budgets, lost.ID)
	if err == nil {
		if a.allowance = x.decision.Bound(a.entry, a.allowance, left-used); a.allowance.Worst == 0 {
			return nil // A free entry serves even a key that has nothing left.
		}
		usage := catalogue.Usage{Input: x.query.Size.Input}
		cost := min(a.entry.Price.Cost(usage), a.allowance.Worst)
		lost.Attempts = append(lost.Attempts, ledger.Attempt{
			Entry: a.entry.ID, Region: a.entry.Region, OnPrem: a.entry.OnPrem, Outcome: "interrupted", Usage: usage, Cost: cost, Estimated: true,
		})
		lost.Cost, lost.Estimated = lost.Cost+cost, true
		if !x.isRouted() && !x.call.Own {
			lost.Baseline = lost.Cost
		}
		// Once begun, the write must end with a known result even if the client leaves.
		err = x.ledger.Reserve(context.WithoutCancel(ctx), lost, used+a.allowance.Worst, budgets)
	}

	var exceeded *ledger.BudgetError
	switch {
	case err == nil:
		x.holding = true
		return nil
	case errors.As(err, &exceeded):
		return wire.Errorf(http.StatusTooManyRequests, "budget_exceeded", `%v; lower the output limit, or raise the budget with "osr keys update"`, err)
	case ctx.Err() != nil:
		return hungUp()
	}
	x.log.Error("a budget cannot be checked, so its request is refused", "request", x.receipt.RequestID, "error", err)
	return ledgerUnavailable()
}
