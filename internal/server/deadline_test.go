package server_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	gt "osr/internal/gatewaytest"
	"osr/internal/server"
)

// A patientClient notes whether it was written to without a deadline.
type patientClient struct {
	*httptest.ResponseRecorder
	deadline time.Time
	forEver  bool
}

func (c *patientClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *patientClient) Write(text []byte) (int, error) {
	c.forEver = c.forEver || c.deadline.IsZero()
	return c.ResponseRecorder.Write(text)
}

func TestNoAnswerWaitsForItsReaderForEver(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	front := server.New(g.Engine, g.Ledger, slog.New(slog.DiscardHandler))
	for _, r := range [][2]string{
		{"/v1/chat/completions", gt.Prompt("auto", "Hi")},
		{"/v1/chat/completions", gt.Prompt("auto", "Hi", `"stream":true`)},
		{"/v1/guard", `{"text":"Hi"}`},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost"+r[0], strings.NewReader(r[1]))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		client := &patientClient{ResponseRecorder: httptest.NewRecorder()}
		if front.ServeHTTP(client, request); client.Code != http.StatusOK || client.forEver {
			t.Errorf("%s answers %d, without a deadline: %t", r, client.Code, client.forEver)
		}
	}
}

func TestAnHTTP2StreamHasNoDeadlineBetweenItsEvents(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/v1/chat/completions",
		strings.NewReader(gt.Prompt("auto", "Hi", streamed)))
	request.ProtoMajor = 2
	client := &patientClient{ResponseRecorder: httptest.NewRecorder()}
	server.New(g.Engine, g.Ledger, slog.New(slog.DiscardHandler)).ServeHTTP(client, request)
	same(t, "status, a write without a deadline, and none left", []any{client.Code, client.forEver, client.deadline.IsZero()}, []any{200, false, true})
}
