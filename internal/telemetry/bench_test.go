package telemetry_test

import (
	"io"
	"net/http"
	"testing"

	"osr/internal/engine"
	gt "osr/internal/gatewaytest"
	"osr/internal/server"
	"osr/internal/telemetry"
)

type lastEvent struct{ *engine.Event }

func (l *lastEvent) Observe(event *engine.Event) { l.Event = event }

// BenchmarkCost sets a whole request without telemetry beside what telemetry does for it.
// Run it with -cpu 1, so that writing the log and exporting the spans count too.
func BenchmarkCost(b *testing.B) {
	provider := gt.NewProvider(b, gt.Answers("Yes."))
	g, last := gt.Start(b, twoModels, provider, provider), &lastEvent{}
	g.Engine.SetObserver(last)
	request := gt.Prompt("auto", "What is the capital of France?")
	g.Chat(request)
	event, response := last.Event, &server.Response{Route: "/v1/chat/completions", Status: http.StatusOK, Recorded: true}

	b.Run("request", func(b *testing.B) {
		for b.Loop() {
			g.Chat(request)
		}
	})
	collector := gt.NewProvider(b, func(http.ResponseWriter, *http.Request) {})
	for _, mode := range []struct{ name, level, endpoint string }{{"metrics", "warn", ""}, {"and log", "info", ""}, {"and traces", "info", collector.URL}} {
		b.Run(mode.name, func(b *testing.B) {
			b.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", mode.endpoint)
			b.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "1000000") // A dropped span would cost less than it should.
			log, flush, err := telemetry.NewLogger(io.Discard, "json", mode.level)
			gt.Must(b, err)
			monitor := telemetry.New(b.Context(), g.Engine, log)
			b.ResetTimer()
			for range b.N {
				monitor.Observe(event)
				monitor.Responded(response)
			}
			monitor.Close()
			flush()
		})
	}
}
