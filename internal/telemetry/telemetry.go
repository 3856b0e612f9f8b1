// Package telemetry turns ended requests into traces, metrics and lines of the log.
//
// It copies out only figures, osr's own words and names that the operator chose. It
// never reads a row's messages, its tag or a finding's field, which are the client's text.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/server"
	"osr/ledger"
)

// flushTime is how long Close waits for a collector. With the server's own
// wait for requests, it stays within the 30 seconds that Kubernetes allows.
const flushTime = 3 * time.Second

// gateway is the engine, as far as telemetry looks into it.
type gateway interface {
	Config() *configs.Config
	Ready() error
	Statuses() map[string]engine.Status
}

// Telemetry is an engine.Observer and a server.Monitor.
type Telemetry struct {
	log     *slog.Logger
	metrics *metrics
	tracer  *tracer // It is nil unless traces are exported.
}

// New starts the telemetry of a gateway. It exports traces if the OTEL_* variables
// name a collector. A mistake in them is logged, and is no reason not to serve.
func New(ctx context.Context, g gateway, log *slog.Logger) *Telemetry {
	t := &Telemetry{log: log, metrics: newMetrics(g)}
	adoptSDKLog(log)
	switch exporter, err := newExporter(ctx); {
	case err != nil:
		log.Error("no traces are exported", "error", err)
	case exporter != nil:
		t.tracer = newTracer(g, &watchedExporter{SpanExporter: exporter, log: log, spans: t.metrics.spans})
	}
	return t
}

// Close sends the spans that are still waiting. Close the engine first, since its own calls make spans too.
func (t *Telemetry) Close() {
	if t.tracer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := t.tracer.provider.Shutdown(ctx); err != nil {
		t.log.Warn("the collector did not take the last spans in time", "error", err)
	}
}

// Metrics returns the handler that Prometheus scrapes. It checks no key.
func (t *Telemetry) Metrics() http.Handler { return t.metrics.handler }

// Observe records a request that has a row in the ledger.
func (t *Telemetry) Observe(event *engine.Event) {
	t.metrics.observe(event)
	ctx := callersTrace(event.Header)
	if t.tracer != nil {
		ctx = t.tracer.observe(ctx, event)
	}
	logRequest(ctx, t.log, event.Row)
}

// Responded records a response.
func (t *Telemetry) Responded(r *server.Response) {
	t.metrics.responded(r)
	if r.Recorded {
		return
	}
	ctx := callersTrace(r.Header)
	if t.tracer != nil && isRefusal(r) && strings.HasPrefix(r.Route, "/v1/") {
		ctx = t.tracer.refused(ctx, r)
	}
	logResponse(ctx, t.log, r)
}

func isRefusal(r *server.Response) bool { return r.Status >= http.StatusBadRequest }

// keyName returns the name of the row's key as UTF-8, which is all that Prometheus and OTLP take.
func keyName(row *ledger.Request) string { return strings.ToValidUTF8(row.Key, "\uFFFD") }

func duration(milliseconds float64) time.Duration {
	return time.Duration(milliseconds * float64(time.Millisecond))
}
