// Package peer holds what calls to MCP servers and to agents have in common:
// they stay at the configured address, and osr knows whether one may have had an effect.
package peer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"osr/internal/provider"
)

// An Address is where a peer is called over HTTP.
type Address struct {
	URL string
	// Header is added to every request.
	Header    http.Header
	Transport http.RoundTripper
	// MaxBody limits a response, in bytes.
	MaxBody int64
}

// Client returns a client that reaches the address's host and no other. It follows no redirect.
func (a Address) Client() *http.Client {
	return &http.Client{Transport: confined{a}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Serves reports whether u has the address's scheme, host and port.
func (a Address) Serves(u *url.URL) bool {
	own, err := url.Parse(a.URL)
	return err == nil && own.Scheme == u.Scheme && strings.EqualFold(own.Host, u.Host)
}

type confined struct{ Address }

func (c confined) RoundTrip(request *http.Request) (*http.Response, error) {
	if !c.Serves(request.URL) {
		return nil, fmt.Errorf("the configuration does not name the host %s", request.URL.Host)
	}
	var connected atomic.Bool
	hooks := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request = request.Clone(httptrace.WithClientTrace(request.Context(), hooks))
	for name, values := range c.Header {
		request.Header[name] = values
	}
	response, err := c.Transport.RoundTrip(request)
	if trace, ok := request.Context().Value(traceKey{}).(*Trace); ok {
		trace.note(response, connected.Load())
	}
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, c.MaxBody)
	}
	return response, err
}

type traceKey struct{}

// A Trace follows the HTTP requests of one call, since the SDKs' errors do not say how far it got.
type Trace struct {
	mu   sync.Mutex
	seen Seen
}

// Seen is what became of a call's requests.
type Seen struct {
	// Tried says that there was one, and Taken that the peer may have acted on one.
	Tried, Taken bool
	// Status is that of the last response, or 0 if the last request got none.
	Status     int
	RetryAfter time.Duration
}

// Traced returns a context whose requests the trace follows.
func Traced(ctx context.Context) (context.Context, *Trace) {
	trace := new(Trace)
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func (t *Trace) note(response *http.Response, connected bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen.Tried, t.seen.Status = true, 0
	if response != nil {
		t.seen.Status = response.StatusCode
		t.seen.RetryAfter = provider.RetryAfter(response.Header)
	}
	turnedAway := t.seen.Status/100 == 3 || t.seen.Status/100 == 4
	t.seen.Taken = t.seen.Taken || (connected || response != nil) && !turnedAway
}

// Seen returns what has become of the requests so far.
func (t *Trace) Seen() Seen {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen
}

// Failure says what a call's error means. It is Billable if the call may have had an effect.
func (s Seen) Failure(ctx context.Context, err error) *provider.Failure {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // The address may hold a key.
	}
	f := &provider.Failure{Cause: provider.Broken, Detail: "the connection broke", Billable: s.Taken, RetryAfter: s.RetryAfter, Err: err}
	status := fmt.Sprintf("status %d", s.Status)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		f.Cause, f.Detail = provider.TimedOut, "no answer within its timeout"
	case ctx.Err() != nil:
		f.Cause, f.Detail = provider.Abandoned, "the client hung up"
	case s.Status == http.StatusTooManyRequests:
		f.Cause, f.Detail = provider.Throttled, status
	case s.Status >= http.StatusInternalServerError:
		f.Cause, f.Detail = provider.Unavailable, status
	case s.Status >= http.StatusBadRequest:
		f.Cause, f.Detail = provider.Account, status+": check its url and key"
	case s.Status >= http.StatusMultipleChoices:
		f.Cause = provider.Account
		f.Detail = status + ": osr follows no redirect, so give the final url"
	case s.Status != 0:
		f.Cause = provider.Garbled
		f.Detail = "the answer broke off or is not one of the protocol"
	case !s.Taken:
		f.Detail = "could not connect"
	}
	return f
}
