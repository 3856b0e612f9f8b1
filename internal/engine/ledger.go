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
