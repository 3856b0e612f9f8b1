//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"
)

// llamaConfig makes the cloud the better entry, so only the rule keeps a prompt from it.
const llamaConfig = `
providers:
  - {id: rack, base_url: "%s/v1", on_prem: true}
  - {id: vendor, base_url: "%s/v1", api_key_env: PROVIDER_KEY}
catalogue:
  - {id: local, kind: model, provider: rack, price: {input: 1, cached_input: 0.5, output: 2}, quality: 0.3, context_window: 2048, capabilities: [json_schema]}
  - {id: cloud, kind: model, provider: vendor, price: {input: 1, output: 2}, quality: 0.95, capabilities: [json_schema]}
` + personalDataRule

// TestLlama routes real generations. Its steps build on each other.
func TestLlama(t *testing.T) {
	llama, cloud := startLlama(t), startProvider(t)
	g := startGateway(t, fmt.Sprintf(llamaConfig, llama.url, cloud.url))
	client := g.client()

	t.Run("a card number stays on premises", func(t *testing.T) {
		t.Run("python", func(t *testing.T) { runPython(t, g, "test_llama.py") })
		t.Run("node", func(t *testing.T) { runNode(t, g, "llama.test.js") })
		t.Run("go", func(t *testing.T) { goLlama(t, client) })
		if seen := cloud.requests(); len(seen) > 0 {
			t.Errorf("the cloud received %q", seen)
		}
	})

	t.Run("the ledger has the server's own tokens", func(t *testing.T) {
		var read, cached, written int
		for _, row := range g.ledger(t) {
			fresh := row.InputTokens - row.CachedTokens
			cost := (float64(fresh) + 0.5*float64(row.CachedTokens) + 2*float64(row.OutputTokens)) / 1e6
			if row.Entry != "local" || row.Estimated || math.Abs(row.CostUSD-cost) > 1e-12 {
				t.Errorf("row = %+v, want one of local, not estimated, that cost %g", row, cost)
			}
			read, cached, written = read+fresh, cached+row.CachedTokens, written+row.OutputTokens
		}
		t.Logf("%d tokens read, %d taken from the cache, %d written", read, cached, written)
		// The server counts only the input that it did not have in its cache.
		equal(t, "tokens read", read, llamaCounter(t, llama, "prompt_tokens_total"))
		equal(t, "tokens written", written, llamaCounter(t, llama, "tokens_predicted_total"))
		if cached == 0 {
			t.Error("repeated prompts left no cached tokens in the ledger")
		}
	})

	t.Run("other prompts go to the cloud", func(t *testing.T) {
		r := transport(plain).must(t, client, ask("auto", "What is the capital of France?"))
		equal(t, "entry", r.header.Get("X-OSR-Entry"), "cloud")
		equal(t, "requests to the cloud", len(cloud.requests()), 1)
	})

	t.Run("with the local server down, the cloud is no fallback", func(t *testing.T) {
		before := len(cloud.requests())
		llama.kill()
		_, err := plain(t.Context(), client, ask("auto", cardPrompt))
		if got, ok := errors.AsType[*openai.APIError](err); !ok || got.HTTPStatusCode != 503 || got.Code != "no_entry_available" {
			t.Errorf("error = %v, want 503 no_entry_available", err)
		}
		equal(t, "requests to the cloud", len(cloud.requests()), before)
	})
}

func goLlama(t *testing.T, client *openai.Client) {
	// Naming the cloud must not get round the rule either.
	for _, model := range []string{"auto", "cloud"} {
		for name, send := range transports() {
			request := ask(model, cardPrompt)
			request.MaxCompletionTokens = 24
			request.Temperature = 0.001 // go-openai leaves out a zero.
			r := send.must(t, client, request)
			if entry := r.header.Get("X-OSR-Entry"); entry != "local" || !strings.Contains(r.message.Content, "Paris") {
				t.Errorf("%s, %s: %s answered %q, want Paris from local", model, name, entry, r.message.Content)
			}
		}
	}
}

func startLlama(t *testing.T, flags ...string) *server {
	t.Helper()
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address) // It came from a listener.
	// One thread, because llama.cpp's threads spin while they wait for a busy core.
	cmd := exec.Command(tool(t, "llama/bin/llama-server"), "--model", tool(t, "model/model.gguf"),
		"--host", host, "--port", port, "--metrics", "--ctx-size", "2048", "--parallel", "1", "--threads", "1")
	cmd.Args = append(cmd.Args, flags...)
	return startServer(t, cmd, address, "/health")
}

// llamaCounter reads one of the counters that the server keeps for itself.
func llamaCounter(t *testing.T, llama *server, name string) int {
	t.Helper()
	resp, err := http.Get(llama.url + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(metrics), "\nllamacpp:"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	count, err := strconv.Atoi(value)
	if err != nil || count == 0 {
		t.Fatalf("no count of %s in:\n%s", name, metrics)
	}
	return count
}
