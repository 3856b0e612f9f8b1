package telemetry_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/server"
	"osr/internal/telemetry"
	"osr/internal/telemetry/otlptest"
)

// twoModels ranks "big", in the cloud, before "small", on-premises.
const twoModels = `
providers:
  - {id: cloud, base_url: "$1/v1"}
  - {id: rack, base_url: "$2/v1", on_prem: true}
catalogue:
  - {id: big, kind: model, provider: cloud, model: big-1, price: {input: 10, output: 30}, quality: 0.95}
  - {id: small, kind: model, provider: rack, price: {input: 1, output: 2}, quality: 0.5}
routing: {weights: {cost: 0, speed: 0, safety: 0}, retries: 0, explore: 0}
rules: [{name: stays-home, when: {pii: true}, require: {on_prem: true}}]
`

const (
	card        = "4111 1111 1111 1111"
	callerTrace = "0af7651916cd43dd8448eb211c80319c"
	callerSpan  = "b7ad6b7169203331"
	traceparent = "00-" + callerTrace + "-" + callerSpan + "-01"
)

// TestMain keeps the tests' spans from a developer's own collector.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// A watched gateway is the real one with telemetry, which logs everything as JSON.
type watched struct {
	*gt.Gateway
	// finish stops the gateway, sends the last spans and returns the log.
	finish func() string
}

func watch(t *testing.T, configuration string, big, small http.HandlerFunc) watched {
	t.Helper()
	g := gt.Start(t, configuration, gt.NewProvider(t, big), gt.NewProvider(t, small))
	var lines bytes.Buffer
	log, flush, err := telemetry.NewLogger(&lines, "json", "debug")
	gt.Must(t, err)
	monitor, routes := telemetry.New(t.Context(), g.Engine, log), server.New(g.Engine, g.Ledger, log)
	g.Engine.SetObserver(monitor)
	routes.SetMonitor(monitor)
	front := httptest.NewServer(routes)
	g.URL = front.URL
	finish := sync.OnceValue(func() string {
		front.Close()
		g.Stop()
		monitor.Close()
		flush()
		return lines.String()
	})
	t.Cleanup(func() { finish() })
	return watched{g, finish}
}

func watchHealthy(t *testing.T) watched {
	t.Helper()
	return watch(t, twoModels, gt.Answers("Yes."), gt.Answers("Yes."))
}

// collect names a new receiver in the environment.
func collect(t *testing.T) *otlptest.Receiver {
	receiver := otlptest.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.URL)
	return receiver
}

func (w watched) scrape(headers ...string) gt.Reply {
	return w.Do(http.MethodGet, "/metrics", "", headers...)
}

// logged returns the lines of a log that have the message. Every line has to be JSON.
func logged(t *testing.T, log, message string) (lines []map[string]any) {
	t.Helper()
	for text := range strings.Lines(log) {
		var line map[string]any
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("the log has the line %q: %v", text, err)
		}
		if line["msg"] == message {
			lines = append(lines, line)
		}
	}
	return lines
}

func wantFields[V comparable](t *testing.T, what string, got, want map[string]V) {
	t.Helper()
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s has %s = %v, want %v", what, name, got[name], value)
		}
	}
}
