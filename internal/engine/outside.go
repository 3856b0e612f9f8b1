package engine

import (
	"context"
	"errors"
	"time"

	"osr/catalogue"
	"osr/internal/health"
	"osr/internal/provider"
)

// callOutside calls an outside search, a tool or an agent, within its entry's limits and its key's budget.
func (x *exchange) callOutside(ctx context.Context, a *attempt, call func() error) error {
	health := x.outsideHealth(a.entry)
	if wait := health.Throttled(a.began); wait > 0 {
		return paused(wait)
	}
	health.SetLimit(a.entry.MaxConcurrency)
	if health.Acquire(ctx, false) != nil {
		return hungUp()
	}
	defer health.Release()
	if err := x.reserve(ctx, a); err != nil {
		return err
	}
	health.Began(a.began, false)
	err := call()
	if failure, failed := errors.AsType[*provider.Failure](err); !failed {
		health.Succeeded()
	} else if failure.EntrysFault() {
		health.Failed(time.Now(), failure.RetryAfter)
		cause := failure.Err
		if failure.Billable && a.entry.Provider != "" {
			cause = nil // A peer's words may quote the request.
		}
		x.log.Warn("a call failed", "request", x.receipt.RequestID, "entry", a.entry.ID, "cause", failure.Cause, "detail", failure.Detail, "error", cause)
	}
	return err
}

// outsideHealth returns the health of an entry that has no provider.
func (e *Engine) outsideHealth(entry *catalogue.Entry) *health.Entry {
	kept, _ := e.outside.LoadOrStore(entry.ID, new(health.Entry))
	return kept.(*health.Entry)
}

// settlePerCall ends an attempt that has one price whatever its size, and takes that off the cap.
func (x *exchange) settlePerCall(a *attempt) {
	a.latency = time.Since(a.began)
	if a.failure == nil || a.failure.Billable {
		a.cost, a.estimated = a.entry.Price.Cost(catalogue.Usage{}), a.failure != nil
	}
	x.spent += a.cost
	x.tried = append(x.tried, a)
}
