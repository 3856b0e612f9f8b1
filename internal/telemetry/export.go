package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// newExporter returns the exporter that the OTEL_* variables ask for, or nil if they
// ask for none. The exporters read the rest of their variables themselves.
func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	exporters := strings.Fields(strings.ReplaceAll(strings.ToLower(env("OTEL_TRACES_EXPORTER")), ",", " "))
	variable, endpoint := otlpSetting("ENDPOINT")
	switch {
	case strings.EqualFold(env("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"):
		return nil, nil
	case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; use otlp or none", env("OTEL_TRACES_EXPORTER"))
	case len(exporters) > 0 && endpoint == "":
		return nil, fmt.Errorf("osr has no default collector; name one in %s", variable)
	case endpoint == "":
		return nil, nil
	}
	// Given an endpoint that they cannot read, the exporters would turn to localhost.
	// The message leaves it out, since it may hold a password.
	if u, err := url.Parse(endpoint); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s is not an http or https URL; write it like http://collector:4318", variable)
	}

	switch variable, protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("%s is %q; use http/protobuf, http/json or grpc", variable, protocol)
	}
}

// adoptSDKLog has the SDK's complaints, which it would print in a form of its own, go to log.
// The SDK has one log for the whole process.
func adoptSDKLog(log *slog.Logger) {
	otel.SetLogger(logr.FromSlogHandler(log.Handler()).V(1)) // Puts its chatter below debug, and leaves its errors.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		log.Warn("OpenTelemetry reports a problem", "error", hideHeaders(err.Error()))
	}))
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// otlpSetting returns a setting of the exporter, and the variable that it is in. That for traces comes before the general one.
func otlpSetting(name string) (variable, value string) {
	variable = "OTEL_EXPORTER_OTLP_TRACES_" + name
	if env(variable) == "" {
		variable = "OTEL_EXPORTER_OTLP_" + name
	}
	return variable, env(variable)
}

// A watchedExporter counts spans, and logs when their export starts to fail and when it recovers.
type watchedExporter struct {
	sdktrace.SpanExporter
	log     *slog.Logger
	spans   *prometheus.CounterVec
	failing atomic.Bool
}

// ExportSpans returns no error, which the SDK would only print, past osr's log and for every batch.
func (w *watchedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := w.SpanExporter.ExportSpans(ctx, spans)
	wasFailing, outcome := w.failing.Swap(err != nil), "exported"
	if err != nil {
		outcome = "failed"
		if !wasFailing {
			w.log.Warn("spans are lost until the collector takes them again", "error", hideHeaders(err.Error()))
		}
	} else if wasFailing {
		w.log.Info("the collector takes spans again")
	}
	w.spans.WithLabelValues(outcome).Add(float64(len(spans)))
	return nil
}

// hideHeaders removes the exporter's credentials from a message. A collector may quote those that it refuses.
func hideHeaders(message string) string {
	const shortestSecret = 8
	_, headers := otlpSetting("HEADERS")
	for header := range strings.SplitSeq(headers, ",") {
		_, value, _ := strings.Cut(header, "=")
		value, _ = url.PathUnescape(value) // A value that does not decode is not sent either.
		for word := range strings.FieldsSeq(value) {
			if len(word) >= shortestSecret {
				message = strings.ReplaceAll(message, word, "[hidden]")
			}
		}
	}
	return message
}
