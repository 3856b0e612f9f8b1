package telemetry

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"osr/internal/engine"
	"osr/internal/server"
	"osr/ledger"
)

// A tracer makes a request's spans after it has ended, from the times that the engine noted.
type tracer struct {
	gateway  gateway
	provider *sdktrace.TracerProvider
	spans    trace.Tracer
}

func newTracer(g gateway, exporter sdktrace.SpanExporter) *tracer {
	// Of a malformed OTEL_RESOURCE_ATTRIBUTES, the SDK reports the fault and keeps the rest.
	service, _ := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", "osr")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	// The batcher drops spans when its queue is full, so no request ever waits for the collector.
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service), sdktrace.WithIDGenerator(ids{}))
	return &tracer{g, provider, provider.Tracer("osr")}
}

// callersTrace returns a context with the trace that the client's headers continue, if any.
func callersTrace(header http.Header) context.Context {
	if header.Get("Traceparent") == "" {
		return context.Background()
	}
	return propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
}

// observe makes the spans of a request, and returns the context of the one that holds the others.
func (t *tracer) observe(ctx context.Context, event *engine.Event) context.Context {
	row, kind := event.Row, trace.SpanKindServer
	if row.Parent != "" {
		// A call of osr's own ends before or after its parent. Starting the parent's span once
		// more yields its ids and its sampling; this copy is never ended, and so never exported.
		ctx, _ = t.startRequest(ctx, row.Parent, kind, row.Time)
		kind = trace.SpanKindInternal
	}
	ctx, span := t.startRequest(ctx, row.ID, kind, row.Time)
	if !span.IsRecording() {
		return ctx
	}

	t.child(ctx, "osr.guard", trace.SpanKindInternal, row.Time, guardAttributes(row)).End(trace.WithTimestamp(event.Screened))
	if !event.Decided.IsZero() {
		t.child(ctx, "osr.route", trace.SpanKindInternal, event.Screened, routeAttributes(row)).End(trace.WithTimestamp(event.Decided))
	}
	for i := range event.Calls {
		t.attempt(ctx, event, i)
	}
	span.SetAttributes(requestAttributes(row)...)
	endRequest(span, row.Status, row.Error, row.Time.Add(duration(row.LatencyMS)))
	return ctx
}

func (t *tracer) attempt(ctx context.Context, event *engine.Event, i int) {
	call, attempt := &event.Calls[i], &event.Row.Attempts[i]
	attributes := append(attemptAttributes(event, i), providerAttributes(t.gateway.Config(), call.Provider)...)
	span := t.child(ctx, operation(event.Row.Kind)+" "+call.Model, trace.SpanKindClient, call.Began, attributes)
	if !answered(attempt) {
		span.SetAttributes(attribute.String("error.type", attempt.Outcome))
		span.SetStatus(codes.Error, attempt.Detail)
	}
	span.End(trace.WithTimestamp(call.Began.Add(duration(attempt.LatencyMS))))
}

func answered(attempt *ledger.Attempt) bool { return attempt.Outcome == "ok" }

// refused makes the one span of a request that was turned away before it had a row.
func (t *tracer) refused(ctx context.Context, r *server.Response) context.Context {
	// Its ids are random: a request whose row could not be written has a span already.
	ctx, span := t.startRequest(ctx, "", trace.SpanKindServer, r.Began)
	span.SetAttributes(filled(attribute.String("http.route", r.Route), attribute.String("osr.request.id", r.RequestID))...)
	endRequest(span, r.Status, r.Error, time.Now())
	return ctx
}

func (t *tracer) startRequest(ctx context.Context, id string, kind trace.SpanKind, began time.Time) (context.Context, trace.Span) {
	_, span := t.spans.Start(context.WithValue(ctx, requestID{}, id), "osr.request", trace.WithSpanKind(kind), trace.WithTimestamp(began))
	if id != "" {
		span.SetAttributes(attribute.String("osr.request.id", id))
	}
	return trace.ContextWithSpan(ctx, span), span
}

func endRequest(span trace.Span, status int, code string, ended time.Time) {
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	if code != "" {
		span.SetAttributes(attribute.String("error.type", code))
	}
	if status >= http.StatusInternalServerError { // By the conventions, a 4xx is no error of the server's.
		span.SetStatus(codes.Error, code)
	}
	span.End(trace.WithTimestamp(ended))
}

func (t *tracer) child(ctx context.Context, name string, kind trace.SpanKind, began time.Time, attributes []attribute.KeyValue) trace.Span {
	_, span := t.spans.Start(ctx, name, trace.WithSpanKind(kind), trace.WithTimestamp(began))
	span.SetAttributes(attributes...)
	return span
}

// ids derives the ids of a request's span from the request's own, which is random, so
// that a call on its behalf can find them with nothing stored. Other spans get random ids.
type ids struct{}

// requestID is the context's key for the id of the request whose span is being started.
type requestID struct{}

func (ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	var bits [sha256.Size]byte
	if id, _ := ctx.Value(requestID{}).(string); id != "" {
		bits = sha256.Sum256([]byte(id))
	} else {
		for i := 0; i < len(bits); i += 8 {
			binary.LittleEndian.PutUint64(bits[i:], rand.Uint64())
		}
	}
	return trace.TraceID(bits[:16]), trace.SpanID(bits[16:24])
}

func (g ids) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}
