package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"osr/internal/sse"
	"osr/internal/wire"
)

const (
	maxErrorBody = 64 << 10
	// lingerTime is how long a call waits for the last bytes that nobody depends on.
	lingerTime = 100 * time.Millisecond
)

var errDeadline = errors.New("deadline passed")

// A Call is one request to a provider that has answered with a success status.
// Its methods' errors are *Failure, but for io.EOF at the end of a stream.
type Call struct {
	endpoint *Endpoint
	ctx      context.Context
	cancel   context.CancelCauseFunc
	// watchdog cancels the call when the deadline of its present stage passes.
	watchdog  *time.Timer
	connected atomic.Bool
	response  *http.Response

	events *sse.Reader
	// flowing says that content has come, so that the idle deadline applies.
	flowing bool
}

// Post sends a body to an API and waits for the response's header. client is the header
// of a client of the same API, or nil. The caller must Close the call.
func (e *Endpoint) Post(ctx context.Context, api wire.API, body []byte, client http.Header) (*Call, error) {
	header, err := e.header(api, client)
	if err != nil {
		return nil, err
	}
	c := &Call{endpoint: e}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.watchdog = time.AfterFunc(e.provider.Timeouts.Connect, func() { c.cancel(errDeadline) })
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		c.connected.Store(true)
		c.watchdog.Reset(e.provider.Timeouts.FirstToken)
	}}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(c.ctx, trace), http.MethodPost, e.urls[api], bytes.NewReader(body))
	if err == nil {
		request.Header = header
		c.response, err = e.transport.RoundTrip(request) //nolint:bodyclose // Close does.
	}
	if err != nil {
		defer c.Close()
		return nil, c.failure(err)
	}
	if status := c.response.StatusCode; status/100 != 2 {
		defer c.Close()
		c.watchdog.Reset(e.provider.Timeouts.Connect)
		text, _ := io.ReadAll(io.LimitReader(c.response.Body, maxErrorBody)) // The status alone will do.
		return nil, e.Classify(status, c.response.Header, text)
	}
	return c, nil
}

// ReadAll returns a plain answer.
func (c *Call) ReadAll() ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(c.response.Body, c.endpoint.maxBody+1))
	if int64(len(body)) > c.endpoint.maxBody {
		err = sse.ErrTooLarge
	}
	if err != nil {
		return nil, c.failure(err)
	}
	return body, nil
}

// Streams reports whether the answer is a stream. Errors can come as plain JSON under status 200.
func (c *Call) Streams() bool {
	return !strings.HasPrefix(c.response.Header.Get("Content-Type"), "application/json")
}

// Next returns the stream's next event.
func (c *Call) Next() (sse.Event, error) {
	if c.events == nil {
		c.events = sse.NewReader(c.response.Body, int(c.endpoint.maxBody))
	}
	event, err := c.events.Next()
	if err != nil && err != io.EOF { //nolint:errorlint // The reader returns it bare; a wrapped one is a cut connection.
		return event, c.failure(err)
	}
	return event, err
}

// Pause stops the clock while a slow client is written to, which is no fault of the provider's.
func (c *Call) Pause() { c.watchdog.Stop() }

// Progress notes that content has come, and gives the provider the idle time to send more.
func (c *Call) Progress() {
	c.flowing = true
	c.watchdog.Reset(c.endpoint.provider.Timeouts.Idle)
}

// Drain reads on briefly to the end of the response, so that its connection can be used again.
func (c *Call) Drain() {
	c.watchdog.Reset(lingerTime)
	_, _ = io.CopyN(io.Discard, c.response.Body, maxErrorBody) // At worst the connection is closed.
}

// Close ends the call.
func (c *Call) Close() {
	c.watchdog.Stop()
	if c.response != nil {
		_ = c.response.Body.Close() // Nothing more is wanted of it.
	}
	c.cancel(nil)
}

// failure says what an error of the connection means. Once connected, the
// provider may have begun the work and may charge for it.
func (c *Call) failure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok && c.ctx.Err() == nil {
		return f
	}
	timeouts, connected := c.endpoint.provider.Timeouts, c.connected.Load()
	f := &Failure{Cause: Broken, Billable: connected, Detail: "the connection broke", Err: err}
	switch timedOut := errors.Is(context.Cause(c.ctx), errDeadline); {
	case timedOut && !connected:
		f.Cause, f.Detail = TimedOut, "no connection within "+timeouts.Connect.String()
	case timedOut && c.flowing:
		f.Cause, f.Detail = TimedOut, "nothing more for "+timeouts.Idle.String()
	case timedOut:
		f.Cause, f.Detail = TimedOut, "no answer within "+timeouts.FirstToken.String()
	case c.ctx.Err() != nil:
		f.Cause, f.Detail = Abandoned, "the client hung up"
	case errors.Is(err, sse.ErrTooLarge):
		f.Cause, f.Detail = Garbled, "the answer is larger than limits.max_body_mib"
	case !connected:
		f.Detail = "could not connect"
	}
	return f
}
