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

// cannotRead refuses a request whose rates, budget or earlier turns are out of reach.
func (x *exchange) cannotRead(err error) error {
	x.log.Error("the ledger cannot be used, so a request is refused", "request", x.receipt.RequestID, "error", err)
	return ledgerUnavailable()
}
