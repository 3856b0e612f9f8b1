package telemetry

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"osr/internal/server"
	"osr/ledger"
)

// NewLogger returns a log in a format, text or json, that leaves out what is below
// a level. Logging never waits for w. The caller calls flush after the last line.
func NewLogger(w io.Writer, format, level string) (log *slog.Logger, flush func(), err error) {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return nil, nil, fmt.Errorf("unknown log level %q; use one of debug, info, warn, error", level)
	}
	queue, options := newLineQueue(), &slog.HandlerOptions{Level: least}
	switch format {
	case "text":
		log = slog.New(slog.NewTextHandler(queue, options))
	case "json":
		log = slog.New(slog.NewJSONHandler(queue, options))
	default:
		return nil, nil, fmt.Errorf("unknown log format %q; use one of text, json", format)
	}
	go queue.run(w, func(lines int) { log.Error("the log is read too slowly, and lines were dropped", "lines", lines) })
	return log, queue.close, nil
}

func logRequest(ctx context.Context, log *slog.Logger, row *ledger.Request) {
	level := slog.LevelInfo
	if row.Status >= http.StatusInternalServerError {
		level = slog.LevelWarn
	}
	logLine(ctx, log, level, "request",
		slog.String("request", row.ID),
		slog.String("parent", row.Parent),
		slog.Int("status", row.Status),
		slog.String("error", row.Error),
		slog.String("key", row.Key),
		slog.String("model", row.Model),
		slog.String("route", string(row.Route)),
		slog.String("entry", row.Entry),
		slog.String("moved_by", row.MovedBy),
		slog.Int("attempts", len(row.Attempts)),
		slog.Int("input_tokens", row.Input),
		slog.Int("output_tokens", row.Output),
		slog.Float64("cost_usd", row.Cost.Dollars()),
		slog.Float64("latency_ms", row.LatencyMS),
	)
}

// logResponse logs a response that has no row. Probes, scrapes and pages are of no interest unless they fail.
func logResponse(ctx context.Context, log *slog.Logger, r *server.Response) {
	level, message := slog.LevelDebug, "response"
	if isRefusal(r) {
		level, message = slog.LevelInfo, "refused"
	}
	logLine(ctx, log, level, message,
		slog.String("request", r.RequestID),
		slog.Int("status", r.Status),
		slog.String("error", r.Error),
		slog.String("handler", r.Route),
		slog.Float64("latency_ms", float64(time.Since(r.Began).Microseconds())/1000),
	)
}

// logLine logs the fields that are not empty, and the id of the context's trace if it has one.
func logLine(ctx context.Context, log *slog.Logger, level slog.Level, message string, fields ...slog.Attr) {
	if !log.Enabled(ctx, level) {
		return
	}
	// Logger.LogAttrs would walk the stack for a source line that no handler of osr's prints.
	record := slog.NewRecord(time.Now(), level, message, 0)
	record.AddAttrs(slices.DeleteFunc(fields, func(a slog.Attr) bool { return a.Value.Kind() == slog.KindString && a.Value.String() == "" })...)
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		record.AddAttrs(slog.String("trace_id", span.TraceID().String()))
	}
	_ = log.Handler().Handle(ctx, record) // There is nowhere to report that the log fails.
}
