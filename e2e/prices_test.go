//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestNewerPricesReachARunningGateway(t *testing.T) {
	g := startGateway(t, fmt.Sprintf(`
providers:
  - {id: scripted, base_url: "%s/v1", api_key_env: PROVIDER_KEY}
catalogue:
  - {id: listed, kind: model, provider: scripted, model: gpt-4o}
  - {id: negotiated, kind: model, provider: scripted, model: gpt-4o, price: {input: 1, output: 2}}
`, startProvider(t).url))
	cost := func(entry string) string {
		return transport(plain).must(t, g.client(), ask(entry, "Hi")).header.Get("X-OSR-Cost-USD")
	}
	equal(t, "cost at the built-in price", cost("listed"), "0.0001225")

	list := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"gpt-4o": {"litellm_provider": "openai", "input_cost_per_token": 1e-4, "output_cost_per_token": 1e-4}}`)
	}))
	defer list.Close()
	if out, err := g.command("catalogue", "update", list.URL).CombinedOutput(); err != nil {
		t.Fatalf("osr catalogue update: %v\n%s", err, out)
	}

	for deadline := time.Now().Add(30 * time.Second); cost("listed") != "0.0028"; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the cost is still %s, want 0.0028", cost("listed"))
		}
	}
	equal(t, "cost at the configured price", cost("negotiated"), "0.000035")
}
