package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"osr/catalogue"
	"osr/internal/provider"
	"osr/internal/wire"
)

// The causes for which osr does not call an entry whose turn has come.
const (
	busy       provider.Cause = "busy"
	passedOver provider.Cause = "passed_over"
)

// badIndex is a fault in a corpus's index or its vectors, which waiting does not mend.
const badIndex provider.Cause = "bad_index"

func paused(wait time.Duration) *provider.Failure {
	return &provider.Failure{Cause: passedOver, Detail: "it has asked for a pause", RetryAfter: wait}
}

func overCap(why error) *provider.Failure {
	return &provider.Failure{Cause: passedOver, Detail: "under the cost cap, " + why.Error()}
}

func hungUp() error {
	return wire.Errorf(wire.ClientHungUp, "the client hung up")
}

func ledgerUnavailable() error {
	return wire.Errorf(wire.LedgerUnavailable,
		"osr cannot use its ledger, and makes no calls until it can; try again shortly, or ask its operator, whose log has the cause")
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

// finalError is what the client is told of a failure after which nothing else is tried.
func (x *exchange) finalError(f *provider.Failure) error {
	switch f.Cause {
	case provider.Abandoned:
		return hungUp()
	case provider.Rejected:
		return f.Reply
	}
	return wire.Errorf(wire.StreamInterrupted, "the answer from %q is incomplete: %s; send the request again", x.served.entry.ID, f.Detail)
}

// callFailed is what the caller is told when a tool or an agent has failed.
func callFailed(entry *catalogue.Entry, f *provider.Failure) error {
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

// noEntry explains why no entry was chosen.
func (p *plan) noEntry() error {
	if len(p.decision.Ranked) > 0 {
		return p.nothingFits()
	}
	const mostListed = 8
	var rules, reasons []string
	tooLong := true
	for _, excluded := range p.decision.Excluded {
		if p.query.Named != "" && excluded.Entry == p.query.Named {
			reasons = slices.Insert(reasons, 0, excluded.Entry+": "+excluded.Reason)
		} else {
			reasons = append(reasons, excluded.Entry+": "+excluded.Reason)
		}
		if name := fmt.Sprintf("%q", excluded.Rule); !excluded.Unable && !slices.Contains(rules, name) {
			rules = append(rules, name)
		}
		tooLong = tooLong && excluded.Rule == "context_window"
	}
	why := strings.Join(reasons[:min(len(reasons), mostListed)], "; ")
	switch {
	case p.query.Named != "" && p.decision.MovedBy == "":
		return wire.Errorf(wire.UnsupportedRequest, `%s; name another model, or "auto"`, reasons[0])
	case p.query.Named != "" && len(p.decision.Excluded) < p.setup.count(p.query.Kind):
		return wire.Errorf(wire.RuleViolation,
			`the rule %q forbids %q for this request (%s); name another model, or "auto"`, p.decision.MovedBy, p.query.Named, why)
	case len(rules) > 0:
		return wire.Errorf(wire.RuleViolation, "no entry satisfies %s (%s); change the request, or add an entry that does", strings.Join(rules, " and "), why)
	case len(reasons) == 0:
		return wire.Errorf(wire.NoEntryAvailable, "the catalogue has no entry of kind %s; add one", p.query.Kind)
	case tooLong:
		return wire.Errorf(wire.ContextLengthExceeded, "the prompt is too long for every entry (%s); shorten it or lower the output limit", why).At(p.request.List)
	}
	return wire.Errorf(wire.UnsupportedRequest, "no entry can serve this request (%s); ask for less, or add an entry that can", why)
}

// nothingFits explains a ranking in which no entry is relevant enough to be chosen.
func (p *plan) nothingFits() error {
	closest := p.decision.Ranked[0]
	which := "no"
	if len(p.decision.Excluded) > 0 {
		which = "no permitted"
	}
	return wire.Errorf(wire.NothingFits, "%s %s fits this request; the closest is %q, with a chance of %.1f%%",
		which, p.query.Kind, closest.Entry.ID, 100*closest.Prediction.Quality)
}

// causeOf returns what may be logged of an error. A provider's message may quote the prompt.
func causeOf(err error) string {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return string(failure.Code)
	}
	return err.Error()
}
