package engine

import (
	"time"

	"osr/catalogue"
	"osr/internal/search"
	"osr/ledger"
)

// An exchange is one request on its way through the engine.
type exchange struct {
	*Engine
	*plan
	call    Call
	began   time.Time
	receipt Receipt

	// spent is the part of the cost cap that attempts have used or may have.
	spent catalogue.Money
	// holding says that a part of the key's budget may be set aside.
	holding bool
	// screened and decided are when the guard and the router were done.
	screened, decided time.Time
	// served is the attempt whose answer went to the client, whole or in part.
	served *attempt
	tried  []*attempt
	// trace is set for a search that has been answered.
	trace *search.Trace
}

func (e *Engine) newExchange(call Call) *exchange {
	now := time.Now()
	return &exchange{Engine: e, call: call, began: now, receipt: Receipt{RequestID: ledger.NewRequestID(now)}}
}

// snapshot returns the setup for the whole of the request, so that a reload cannot split it.
// A call that is part of another request takes over that one's setup, and what it has spent.
func (x *exchange) snapshot() *Setup {
	if parent := x.call.parent; parent != nil {
		x.spent = parent.spent
		return parent.setup
	}
	if loop := x.call.step; loop != nil {
		x.spent = loop.spent
		return loop.setup
	}
	return x.current.Load()
}

// charge takes what another request has spent on this one's behalf off the cap.
func (x *exchange) charge(r *Receipt) { x.spent = max(x.spent, r.spent) }
