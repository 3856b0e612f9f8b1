package gatewaytest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// A Provider is a scripted server on loopback that remembers what it was sent.
type Provider struct {
	URL string

	mu       sync.Mutex
	handlers []http.HandlerFunc
	calls    []Call
}

// A Call is a request that a provider got.
type Call struct {
	Path   string
	Header http.Header
	Body   string
}

// Get returns a field of the call's body.
func (c Call) Get(path string) gjson.Result { return gjson.Get(c.Body, path) }

// NewProvider starts a provider that answers with each handler in turn, and from then on with the last.
func NewProvider(t testing.TB, handlers ...http.HandlerFunc) *Provider {
	p := &Provider{handlers: handlers}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that is cut short shows in the test.
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.mu.Lock()
		handler := p.handlers[min(len(p.calls), len(p.handlers)-1)]
		p.calls = append(p.calls, Call{r.URL.RequestURI(), r.Header, string(body)})
		p.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

// Calls returns what the provider has been sent.
func (p *Provider) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// Usage is what Answers reports: 100 tokens in and 10 out.
const Usage = `{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}`

// Quote returns text as a JSON string.
func Quote(text string) string { return string(wire.AppendString(nil, text)) }

// Completion returns a plain answer.
func Completion(text, usage string) string {
	return `{"id":"chatcmpl-1","object":"chat.completion","model":"m","choices":[{"index":0,"message":{"role":"assistant","content":` +
		Quote(text) + `},"finish_reason":"stop"}],"usage":` + usage + `}`
}

// Chunk returns a chunk with a delta, given as JSON, and a finish reason, which may be "".
func Chunk(delta, finish string) string {
	reason := "null"
	if finish != "" {
		reason = Quote(finish)
	}
	return `{"id":"chatcmpl-1","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + reason + `}]}`
}

// Text returns a chunk of content.
func Text(text string) string { return Chunk(`{"content":`+Quote(text)+`}`, "") }

// Preamble returns the chunk with which a stream starts.
func Preamble() string { return Chunk(`{"role":"assistant","content":""}`, "") }

// Answers answers with the text, streamed if the request asks for that.
func Answers(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // It is in memory.
		if !gjson.GetBytes(body, "stream").Bool() {
			Replies(http.StatusOK, Completion(text, Usage))(w, r)
			return
		}
		events := []string{Preamble()}
		for word := range strings.SplitAfterSeq(text, " ") {
			events = append(events, Text(word))
		}
		Streams(append(events, Chunk("{}", "stop"), `{"id":"chatcmpl-1","choices":[],"usage":`+Usage+`}`, "[DONE]")...)(w, r)
	}
}

// Replies answers with a status, a JSON body, and headers given as names and values in turn.
func Replies(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The gateway may have hung up.
	}
}

// Fails answers with an error in OpenAI's shape.
func Fails(status int, message string, headers ...string) http.HandlerFunc {
	return Replies(status, `{"error":{"message":`+Quote(message)+`,"type":"scripted","code":"scripted"}}`, headers...)
}

// Streams sends each text as the data of an event.
func Streams(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events {
			_, _ = fmt.Fprintf(w, "data: %s\n\n", data) // The gateway may have hung up.
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// Hangs sends nothing until the gateway hangs up.
func Hangs(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Resets breaks the connection off.
func Resets(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Then runs the handlers one after the other on one request.
func Then(handlers ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, handler := range handlers {
			handler(w, r)
		}
	}
}
