package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/provider"
	"osr/internal/sse"
	"osr/internal/tokens"
	"osr/internal/wire"
	"osr/ledger"
	"osr/router"
)

// Anthropic's API demands a limit on the output. If the client gave none, osr sends the model's own.
const (
	// assumedMaxOutput stands in where that is not known.
	assumedMaxOutput = 8192
	// highestDefaultLimit caps it.
	highestDefaultLimit = 32_000
)

// mostAdapted is the number of attempts after which osr stops leaving out settings that a model refuses.
const mostAdapted = 8

// An attempt is one call of one entry.
type attempt struct {
	entry     *catalogue.Entry
	target    *target
	allowance router.Allowance
	encoding  wire.Target
	began     time.Time
	streams   bool
	// leftOut names the settings that the model has refused, and was not sent.
	leftOut []string

	answer wire.Answer
	// body is a plain answer, and closing the last events of a stream. Both wait for the ledger.
	body    []byte
	closing []sse.Event

	firstToken, latency time.Duration
	failure             *provider.Failure
	// defect is what is plainly wrong with a whole answer, or "".
	defect string
	// usage and cost are the provider's figures or, if estimated, osr's.
	usage     catalogue.Usage
	cost      catalogue.Money
	estimated bool
}

// attempt calls one entry and relays its answer. If the entry is at fault, or
// had to be passed over, the error is a *provider.Failure.
func (x *exchange) attempt(ctx context.Context, t turn, target *target) error {
	a := &attempt{entry: t.candidate.Entry, target: target, streams: x.request.Stream, began: time.Now()}
	if ctx.Err() != nil {
		return hungUp()
	}
	if err := x.Ready(); err != nil {
		return err // Money that cannot be recorded is not spent.
	}
	if wait := target.health.Throttled(a.began); wait > 0 {
		return paused(wait)
	}
	err := x.lostOn(a.entry)
	if err != nil {
		return &provider.Failure{Cause: passedOver, Detail: err.Error()}
	}
	if a.allowance, err = x.decision.Allow(a.entry, x.spent); err != nil {
		return overCap(err)
	}
	if err := x.reserve(ctx, a); err != nil {
		return err
	}

	target.health.Began(a.began, t.repeats > 0)
	err = x.post(ctx, a, x.mask(t.candidate))
	a.latency = time.Since(a.began)
	a.failure, _ = errors.AsType[*provider.Failure](err)
	if a.failure == nil {
		a.defect = x.defects.Find(x.request, &a.answer, x.hasOutputLimit(a))
	}
	x.settle(a)
	x.noteHealth(a)
	return err
}

// post encodes the request for the attempt's entry, sends it and relays the answer.
func (x *exchange) post(ctx context.Context, a *attempt, mask *guard.Mask) error {
	endpoint := a.target.endpoint
	api := provider.APIFor(a.entry, x.request.Request)
	if api == wire.Messages && !x.hasOutputLimit(a) {
		a.allowance.Output = min(cmp.Or(a.entry.MaxOutput, assumedMaxOutput), highestDefaultLimit)
	}
	// A client that named the model, in the model's own API, has to hear of a setting that it does not take.
	adapts := a.entry.ID != x.query.Named || api != x.request.API
	a.encoding = endpoint.Target(api, a.allowance.Worst > 0)
	a.encoding.Limit = a.allowance.Output
	a.encoding.Mask = mask
	a.encoding.Foreign = x.foreign(a.entry)
	if adapts {
		a.leaveOutRefused(x.request.Tools != "")
	}
	body, err := x.request.Encode(a.encoding)
	if err != nil {
		return &provider.Failure{Cause: passedOver, Detail: err.Error()}
	}
	var header http.Header
	if api == x.request.API {
		header = x.call.Header
	}
	call, err := endpoint.Post(ctx, api, body, header)
	if err != nil {
		failure, ok := errors.AsType[*provider.Failure](err)
		if ok && adapts && len(x.tried) < mostAdapted && endpoint.NoteRefusal(failure, body) {
			failure.Cause = provider.Unsupported
			failure.Detail = "it does not take one of the request's settings"
		}
		return err
	}
	defer call.Close()
	return x.relay(call, a)
}

func (x *exchange) hasOutputLimit(a *attempt) bool {
	return a.allowance.Output > 0 || x.request.Size.MaxOutput > 0
}

// leaveOutRefused has the encoding drop, and note, the settings that the model has refused before.
func (a *attempt) leaveOutRefused(withTools bool) {
	accepts := a.encoding.Accepts
	a.encoding.Accepts = func(field wire.Member) bool {
		if a.target.endpoint.HasRefused(field, withTools) {
			a.leftOut = append(a.leftOut, field.Name)
			return false
		}
		return accepts(field)
	}
}

// settle prices an attempt and takes it off the cap.
func (x *exchange) settle(a *attempt) {
	switch reported := a.answer.Usage; {
	case reported != nil:
		a.usage = *reported
		if a.failure != nil {
			// Some providers report as they go, so a broken stream's last figure may be short.
			a.estimated = true
			a.usage.Output = max(a.usage.Output, tokens.OfBytes(a.answer.OutputBytes))
		}
		a.cost = a.entry.Price.Cost(a.usage)
	case a.failure == nil || a.failure.Billable:
		a.estimated = true
		a.usage = catalogue.Usage{Input: x.query.Size.Input, Output: tokens.OfBytes(a.answer.OutputBytes)}
		a.cost = a.entry.Price.Cost(a.usage)
	}
	if a.answer.Charged != nil && a.target.endpoint.ReportsCost() {
		a.cost = *a.answer.Charged
	} else if a.cost > 0 && (!a.entry.PriceKnown() || x.request.Premium) || a.answer.Hosted {
		a.estimated = true // The price is a guess, or may not be all that the provider charges.
	}

	x.spent += a.cost + a.unseen()
	x.tried = append(x.tried, a)
}

// unseen is what the attempt may have cost beyond its estimate. Of a call that
// timed out or broke off, caps and budgets have to assume the worst. Only
// a stream is known to stop, and to cost no more, when its client hangs up.
func (a *attempt) unseen() catalogue.Money {
	if a.failure == nil || !a.failure.Billable || a.failure.Cause == provider.Abandoned && a.streams {
		return 0
	}
	return max(a.allowance.Worst-a.cost, 0)
}

func (x *exchange) noteHealth(a *attempt) {
	f := a.failure
	if f == nil {
		a.target.health.Succeeded()
		return
	}
	if !f.EntrysFault() {
		return
	}
	details := []any{"request", x.receipt.RequestID, "entry", a.entry.ID, "provider", a.entry.Provider, "cause", f.Cause, "detail", f.Detail}
	if f.Err != nil && !f.Billable {
		details = append(details, "error", f.Err) // Before a connection, it cannot quote the provider.
	}
	if f.Cause == provider.Account {
		x.log.Error("a provider refuses osr's calls, and will until an operator acts", details...)
	} else {
		x.log.Warn("a call failed", details...)
	}
	if a.target.health.Failed(time.Now(), f.RetryAfter) {
		x.log.Error("an entry keeps failing, and is tried last until it recovers", "entry", a.entry.ID)
	}
}

// cutByLimit reports whether a limit of osr's ended the answer, which then says nothing about the model.
func (a *attempt) cutByLimit() bool { return a.allowance.Output > 0 && a.answer.Finish == wire.Cut }

func (a *attempt) row() ledger.Attempt {
	row := ledger.Attempt{
		Entry: a.entry.ID, Outcome: "ok", Detail: a.defect, Masked: a.encoding.Mask != nil, Usage: a.usage, Cost: a.cost, Estimated: a.estimated,
		LatencyMS: milliseconds(a.latency), FirstTokenMS: milliseconds(a.firstToken), Region: a.entry.Region, OnPrem: a.entry.OnPrem,
	}
	if a.failure != nil {
		row.Outcome, row.Detail = string(a.failure.Cause), a.failure.Detail
	}
	return row
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
