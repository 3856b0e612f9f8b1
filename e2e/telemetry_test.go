//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"osr/internal/telemetry/otlptest"
)

func telemetryConfig(t *testing.T) string {
	return fmt.Sprintf(`
auth: optional
providers:
  - {id: rack, base_url: "%s/v1", api_key_env: PROVIDER_KEY, on_prem: true}
catalogue:
  - {id: 'local "é"', kind: model, provider: rack, model: small, price: {input: 1, output: 2}}
`, startProvider(t).url) + personalDataRule
}

func TestPrometheusScrapesTheMetrics(t *testing.T) {
	g := startGateway(t, telemetryConfig(t))
	key, err := g.command("keys", "create", "prometheus", "--admin").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, send := range transports() {
		send.must(t, g.client(), ask("auto", cardPrompt))
	}

	dir, address := t.TempDir(), freeAddress(t)
	manual, target := examplesOf(t, "../docs/telemetry.md"), strings.TrimPrefix(g.url, "http://")
	given := func(language string) string {
		return manual[slices.IndexFunc(manual, func(e example) bool { return e.language == language })].text
	}
	config := "global: {scrape_interval: 200ms}\n" +
		strings.NewReplacer("127.0.0.1:8787", target, "/etc/prometheus", dir).Replace(given("yaml")) +
		fmt.Sprintf("  - {job_name: keyless, static_configs: [{targets: [%q]}]}\n", target)
	must(t, os.WriteFile(filepath.Join(dir, "osr-key"), key, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	cmd := exec.Command(tool(t, "prometheus/bin/prometheus"), "--web.listen-address="+address)
	cmd.Dir = dir
	prometheus := startServer(t, cmd, address, "/-/ready")

	rows := g.ledger(t)
	for query, want := range map[string]float64{
		`up{job="osr"}`:     1,
		`up{job="keyless"}`: 0,
		given("promql"):     0, // Nothing has been saved since the first scrape.
		`osr_requests_total{entry='local "é"', status="200"}`: 2,
		`osr_rule_matches_total`:                              2,
		`osr_time_to_first_token_seconds_count`:               1,
		`sum(osr_cost_usd_total)`:                             rows[0].CostUSD + rows[1].CostUSD,
		`sum(osr_tokens_total{type="output"})`:                float64(rows[0].OutputTokens + rows[1].OutputTokens),
	} {
		equal(t, query, awaitSample(t, prometheus, query), want)
	}
}

// awaitSample returns the query's value as soon as Prometheus has one.
func awaitSample(t *testing.T, prometheus *server, query string) float64 {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.PostForm(prometheus.url+"/api/v1/query", url.Values{"query": {query}})
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body) // A body that is cut short has no value.
		response.Body.Close()
		if value := gjson.GetBytes(body, "data.result.0.value.1"); value.Exists() {
			return value.Float()
		}
		if time.Now().After(deadline) {
			t.Fatalf("Prometheus answers %s with %s", query, body)
		}
	}
}

func TestSpansAndTheLogSurviveAShutdown(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			receiver, address := otlptest.Start(t), freeAddress(t)
			g := &gateway{dir: t.TempDir()}
			if err := os.WriteFile(filepath.Join(g.dir, "osr.yaml"), []byte(telemetryConfig(t)), 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := g.command("serve", "--listen", address, "--log-format", "json", "--format", "json")
			cmd.Env = append(cmd.Env, "OSR_LOG_LEVEL=debug", "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol,
				"OTEL_BSP_SCHEDULE_DELAY=600000") // Only the shutdown sends them.
			g.server = startServer(t, cmd, address, "/readyz")
			id := transport(streamed).must(t, g.client(), ask("auto", cardPrompt)).header.Get("X-OSR-Request-Id")
			if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			<-g.exited
			equal(t, "exit code", cmd.ProcessState.ExitCode(), 0)

			spans := receiver.Spans()
			names := []string{"osr.guard", "osr.route", "chat small", "osr.request"}
			if !slices.EqualFunc(spans, names, func(s otlptest.Span, name string) bool { return s.Name == name }) {
				t.Fatalf("got the spans %+v, want %q", spans, names)
			}
			equal(t, "the span's request", spans[3].Attributes["osr.request.id"], id)

			log := g.printed()
			for line := range strings.Lines(log) {
				equal(t, "whether this line is JSON: "+line, gjson.Valid(line), true)
			}
			equal(t, "the trace in the log", gjson.Get(log, `..#(request=="`+id+`").trace_id`).Str, spans[3].Trace)
			equal(t, "the level of a probe", gjson.Get(log, `..#(handler=="/readyz").level`).Str, "DEBUG")
			for _, secret := range []string{cardNumber, "France", clientKey, providerKey} {
				equal(t, "whether the log or a span holds "+secret, strings.Contains(log+receiver.Everything(), secret), false)
			}
		})
	}
}
