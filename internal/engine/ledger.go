package engine

import (
	"context"

	"osr/ledger"
)

// Ledger returns the ledger that the engine records in, for reports.
func (e *Engine) Ledger() *ledger.Ledger { return e.ledger }

func (e *Engine) tendLedger(ctx context.Context) error {
	return e.ledger.Tend(ctx, e.Config().Retention)
}

// cannotUseLedger logs why a request is refused, with any details, and returns what its client is told.
func (e *Engine) cannotUseLedger(err error, details ...any) error {
	e.log.Error("the ledger cannot be used, so a request is refused", append(details, "error", err)...)
	return ledgerUnavailable()
}

// cannotRead refuses a request whose rates, budget or earlier turns are out of reach.
func (x *exchange) cannotRead(err error) error {
	return x.cannotUseLedger(err, "request", x.receipt.RequestID)
}
