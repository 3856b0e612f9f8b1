package telemetry_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/telemetry"
)

func TestEachRequestHasOneLine(t *testing.T) {
	g := watch(t, twoModels, gt.Streams(gt.Text("Cut")), gt.Answers("Yes."))
	plain := g.Chat(gt.Prompt("big", "My card is "+card), "Traceparent", traceparent)
	g.Chat(gt.Prompt("big", "Hello", `"stream":true`))
	g.Chat(gt.Prompt("auto", "Hello"), "X-OSR-Region", "mars")
	unknown := g.Chat(gt.Prompt("none", "Hello"))
	g.Do(http.MethodGet, "/healthz", "")
	log := g.finish()

	requests, refused, others := logged(t, log, "request"), logged(t, log, "refused"), logged(t, log, "response")
	if len(requests) != 3 || len(refused) != 1 || len(others) != 1 {
		t.Fatalf("the log is %s, want three requests, a refusal and a probe", log)
	}
	wantFields(t, "the answer", requests[0], map[string]any{
		"level": "INFO", "request": plain.ID(), "status": 200.0, "model": "big", "route": "forced", "entry": "small", "moved_by": "stays-home",
		"input_tokens": 100.0, "output_tokens": 10.0, "cost_usd": 0.00012, "trace_id": callerTrace, "error": nil,
	})
	wantFields(t, "the broken stream", requests[1], map[string]any{"level": "WARN", "status": 502.0, "error": "stream_interrupted", "trace_id": nil})
	wantFields(t, "the forbidden request", requests[2], map[string]any{"level": "INFO", "status": 403.0, "error": "rule_violation"})
	wantFields(t, "the refusal", refused[0], map[string]any{"level": "INFO", "request": unknown.ID(), "status": 404.0, "error": "model_not_found"})
	wantFields(t, "the probe", others[0], map[string]any{"level": "DEBUG", "handler": "/healthz"})
}

func TestFormatAndLevel(t *testing.T) {
	for format, want := range map[string]string{"text": "level=WARN msg=kept n=1\n", "json": `"level":"WARN","msg":"kept","n":1}` + "\n"} {
		var lines bytes.Buffer
		log, flush, err := telemetry.NewLogger(&lines, format, "warn")
		gt.Must(t, err)
		log.Info("dropped")
		log.Warn("kept", "n", 1)
		flush()
		if got := lines.String(); !strings.HasSuffix(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("the %s log is %q, want one line that ends in %q", format, got, want)
		}
	}
}

func TestALogThatNobodyReadsLosesLinesAndSaysHowMany(t *testing.T) {
	const written = 3000
	reader, writer := io.Pipe()
	log, flush, err := telemetry.NewLogger(writer, "json", "info")
	gt.Must(t, err)
	for range written {
		log.Info("line", "padding", strings.Repeat("x", 1000))
	}
	go func() {
		flush()
		writer.Close()
	}()
	text, err := io.ReadAll(reader)
	gt.Must(t, err)

	kept, dropped := len(logged(t, string(text), "line")), 0
	for _, report := range logged(t, string(text), "the log is read too slowly, and lines were dropped") {
		dropped += int(report["lines"].(float64))
	}
	if dropped == 0 || kept+dropped != written {
		t.Errorf("%d lines were kept and %d reported as dropped, of %d", kept, dropped, written)
	}
}
