package engine

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/ledger"
)

// A row keeps this much of a decision, so that it stays small however large the catalogue.
const (
	rankedKept   = 10
	excludedKept = 100
)

// record writes the request's row, given how it ended.
func (x *exchange) record(ending error) error {
	row := x.row(ending)
	x.receipt.spent, x.receipt.row = x.spent, row
	complete := x.addPrompt
	if row.Kind == catalogue.Search {
		complete = x.addTrace
	}
	outcomes, err := complete(row)
	// While the ledger is down, only rows with money in them queue up for it.
	hasMoney := len(x.tried) > 0 || x.holding
	if err == nil && (hasMoney || x.ledger.Err() == nil) {
		err = x.ledger.Record(context.WithoutCancel(x.background), row, outcomes...)
	}
	if err != nil {
		withheld := *row // The ledger keeps the row, to write it once it can.
		withheld.Status = wire.LedgerUnavailable.Status()
		withheld.Error = string(wire.LedgerUnavailable)
		x.publish(&withheld)
		x.log.Error("the ledger cannot be written, so osr withholds this answer and starts no calls", "request", row.ID, "error", err)
		return ledgerUnavailable()
	}
	x.publish(row)
	x.receipt.Recorded = true
	x.receipt.Cost = row.Cost
	x.receipt.Baseline = row.Baseline
	return nil
}

// addPrompt adds to a row what is kept of its prompt, and returns what the attempts showed.
func (x *exchange) addPrompt(row *ledger.Request) ([]ledger.Outcome, error) {
	if x.setup.Config.Capture && row.Status == http.StatusOK && !x.call.Own {
		row.Messages = x.request.ChatMessages(x.maskAll()) // The ledger never holds a value that the guard found.
	}
	outcomes, err := x.observations()
	if err == nil && x.query.Features != nil {
		row.Task = x.query.Features.Task()
		row.Features, err = x.query.Features.MarshalBinary()
	}
	return outcomes, err
}

// row describes the request as if it ended now, with that error or with none.
func (x *exchange) row(ending error) *ledger.Request {
	row := &ledger.Request{
		ID:        x.receipt.RequestID,
		Parent:    x.call.ParentID,
		Time:      x.began,
		Kind:      x.query.Kind,
		Key:       x.call.Key,
		Tag:       x.tag,
		Model:     x.request.Model,
		Route:     x.route,
		Status:    http.StatusOK,
		Stream:    x.request.Stream,
		LatencyMS: milliseconds(time.Since(x.began)),
		Detail:    ledger.Detail{Attempts: []ledger.Attempt{}, Rules: []string{}, Findings: x.listFindings(), OutputLimit: x.receipt.OutputLimit},
	}
	if x.call.parent != nil {
		row.Parent = x.call.parent.receipt.RequestID
	}
	if failure, ok := errors.AsType[*wire.Error](ending); ok {
		row.Status, row.Error = failure.Status, string(failure.Code)
	}
	if x.call.step != nil {
		x.call.step.completeRow(row)
	}
	x.copyDecision(row)
	x.account(row)
	return row
}

// copyDecision gives the row as much of the decision as it keeps.
func (x *exchange) copyDecision(row *ledger.Request) {
	d := x.decision
	if d == nil {
		return
	}
	row.Rules, row.MovedBy = d.Rules, d.MovedBy
	short := func(term float64) float32 { return float32(math.Round(term*1e5) / 1e5) }
	row.Ranked = make([]ledger.Score, 0, min(len(d.Ranked), rankedKept))
	for _, c := range d.Ranked[:min(len(d.Ranked), rankedKept)] {
		row.Ranked = append(row.Ranked, ledger.Score{
			Entry: c.Entry.ID, Score: short(c.Score),
			Quality: short(c.Parts.Quality), Cost: short(c.Parts.Cost), Speed: short(c.Parts.Speed), Safety: short(c.Parts.Safety),
		})
	}
	for _, e := range d.Excluded[:min(len(d.Excluded), excludedKept)] {
		row.Excluded = append(row.Excluded, ledger.Exclusion{Entry: e.Entry, Rule: e.Rule})
	}
}

// account fills in what the request cost and what it would have cost otherwise.
func (x *exchange) account(row *ledger.Request) {
	for _, a := range x.tried {
		row.Attempts = append(row.Attempts, a.row())
		row.Cost += a.cost
		row.Unseen += a.unseen()
		row.Estimated = row.Estimated || a.estimated
	}
	a := x.served
	if row.Status == wire.StatusHungUp {
		row.Estimated = true
		if n := len(x.tried); a == nil && n > 0 && x.tried[n-1].estimated {
			a = x.tried[n-1] // It was at work on the answer.
		}
	}
	if a != nil {
		row.Entry = a.entry.ID
		row.Provider = a.entry.Provider
		row.Region = a.entry.Region
		row.OnPrem = a.entry.OnPrem
		row.Usage = a.usage
		row.CompletionID = a.answer.ID
		row.CutByLimit = a.cutByLimit()
	}

	// An answer that the provider broke off is worth nothing. One that the
	// client left would have been left on any other model too.
	if a != nil && (row.Status == http.StatusOK || row.Status == wire.StatusHungUp) {
		row.CeilingEntry, row.Ceiling = x.ceiling(a)
		row.BaselineEntry, row.Baseline = row.CeilingEntry, row.Ceiling
		if x.baseline != nil && x.baseline.Kind == a.entry.Kind { // No chat model would have made an embedding.
			row.BaselineEntry, row.Baseline = x.baseline.ID, x.costOn(x.baseline, a)
			row.BaselineKnown = true
			row.Estimated = row.Estimated || x.isRouted() && !x.baseline.PriceKnown()
		}
		if x.alternative != nil {
			row.AlternativeEntry, row.Alternative = x.alternative.ID, x.costOn(x.alternative, a)
		}
	}
	switch {
	case x.route == ledger.Own:
		// Without osr there would have been no such call.
		row.BaselineEntry, row.Baseline = "", 0
		row.CeilingEntry, row.Ceiling = "", 0
	case !x.isRouted():
		// The client chose, so osr has saved it nothing.
		row.BaselineEntry, row.Baseline = row.Entry, row.Cost
	}
}

func (p *plan) isRouted() bool { return p.route == ledger.Routed || p.route == ledger.Trial }

// ceiling returns the model on which the answer's tokens cost the most. A guessed price sets no ceiling.
func (x *exchange) ceiling(a *attempt) (id string, most catalogue.Money) {
	id, most = a.entry.ID, x.costOn(a.entry, a)
	for i := range x.setup.Config.Entries {
		if e := &x.setup.Config.Entries[i]; e.Kind == a.entry.Kind && e.PriceKnown() {
			if cost := x.costOn(e, a); cost > most {
				id, most = e.ID, cost
			}
		}
	}
	return id, most
}

// costOn prices an answer's tokens on a model that has served the whole conversation, and so has kept its prompt cache.
func (x *exchange) costOn(e *catalogue.Entry, a *attempt) catalogue.Money {
	if e.ID == a.entry.ID && x.history.Cached[e.ID] >= x.history.Cacheable {
		return a.cost
	}
	usage := a.usage
	usage.Cached = max(usage.Cached, x.history.Cacheable)
	if e.Provider != a.entry.Provider {
		usage.LongCacheWrite = 0 // The double rate for an hour's cache is this provider's own.
	}
	return e.Price.Cost(usage)
}
