package engine

import (
	"errors"
	"io"
	"time"

	"osr/internal/provider"
	"osr/internal/sse"
	"osr/internal/wire"
	"osr/ledger"
)

// longestPreamble bounds what a provider may send before any content.
const longestPreamble = 1 << 20

// relay takes in a provider's answer. A stream goes to the client as it comes, all but its closing events.
func (x *exchange) relay(call *provider.Call, a *attempt) error {
	if x.request.Stream && call.Streams() {
		return x.relayStream(call, a)
	}
	body, err := call.ReadAll()
	if err != nil {
		return err
	}
	a.answer, a.body, err = x.request.ReadAnswer(&a.encoding, body)
	if err == nil && x.request.Stream {
		err = errors.New("the provider did not stream its answer")
	}
	if err != nil {
		return a.misread(err, false)
	}
	x.commit(a)
	return nil
}

func (x *exchange) relayStream(call *provider.Call, a *attempt) error {
	stream := x.request.NewStream(&a.encoding)
	defer func() { a.answer = stream.Answer() }()
	err := x.forward(call, stream, a)
	switch {
	case err == nil && stream.Whole():
		call.Drain()
	case err == nil:
		return &provider.Failure{Cause: provider.Garbled, Detail: "the stream ended with no answer", Billable: true}
	case stream.Whole() && x.served == a && !errors.Is(err, wire.ErrMalformed):
		// Only the usage and the closing event were lost.
	case errors.Is(err, io.EOF):
		return &provider.Failure{Cause: provider.Broken, Detail: "the stream broke off", Billable: true}
	default:
		return err
	}
	a.closing = stream.Close()
	return nil
}

// forward passes events on until the provider's last. It holds back the
// preamble, so that an error before any content can still fall back.
func (x *exchange) forward(call *provider.Call, stream wire.Stream, a *attempt) error {
	var events []sse.Event
	var preamble int // Bytes.
	for !stream.Ended() {
		event, err := call.Next()
		if err != nil {
			return err
		}
		// A keep-alive does as much for the client's connection, but is no progress.
		isProgress := !event.IsKeepAlive()
		if !isProgress && !stream.Begun() {
			continue
		}
		events, err = stream.Next(event, events)
		switch {
		case err != nil:
			return a.misread(err, stream.Begun())
		case !stream.Begun():
			preamble += len(event.Data)
			if preamble > longestPreamble+2*len(x.request.Body) { // A response repeats its request, twice.
				return a.misread(errors.New("the stream has no content"), false)
			}
			continue
		case x.served == nil:
			a.firstToken = time.Since(a.began)
			x.commit(a)
			x.call.Stream.Begin(&x.receipt)
		}

		if isProgress {
			call.Pause()
		}
		if err := x.call.Stream.Send(events...); err != nil {
			return &provider.Failure{Cause: provider.Abandoned, Detail: "the client hung up", Billable: true}
		}
		events = events[:0]
		if isProgress {
			call.Progress()
		}
	}
	return nil
}

// commit settles that this attempt's answer is the client's.
func (x *exchange) commit(a *attempt) {
	x.served = a
	x.receipt.Entry = a.entry.ID
	x.receipt.OutputLimit = a.allowance.Output
	x.receipt.LeftOut = a.leftOut
	if x.route == ledger.Forced {
		x.receipt.MovedBy = x.decision.MovedBy
	}
}

// misread says what it means that an answer under status 200 was not one.
func (a *attempt) misread(err error, hadContent bool) *provider.Failure {
	reported, ok := errors.AsType[*wire.ReportedError](err)
	if !ok {
		return &provider.Failure{Cause: provider.Garbled, Detail: err.Error(), Billable: true, Err: err}
	}
	failure := a.target.endpoint.Classify(0, nil, reported.Body)
	failure.Billable = hadContent
	return failure
}
