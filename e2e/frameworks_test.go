//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
)

// frameworksConfig has a model behind each API. Each suite asks all three, so two of its three runs are translated.
const frameworksConfig = `
providers:
  - {id: compatible, base_url: "%s/v1", api_key_env: PROVIDER_KEY}
  - {id: openai, base_url: "%s/v1", apis: [responses], api_key_env: PROVIDER_KEY}
  - {id: anthropic, type: anthropic, base_url: "%s", api_key_env: PROVIDER_KEY}
catalogue:
  - {id: on-chat, kind: model, provider: compatible, price: {input: 1, output: 2}}
  - {id: on-responses, kind: model, provider: openai, price: {input: 1, output: 2}}
  - {id: on-messages, kind: model, provider: anthropic, price: {input: 1, output: 2}}
  - {id: text-embedding-3-small, kind: embedding, provider: compatible}
`

// TestFrameworks runs a streamed tool loop of several turns in each SDK and framework, against each API of a provider.
func TestFrameworks(t *testing.T) {
	suites := map[string]func(*testing.T, *gateway){
		"node":   func(t *testing.T, g *gateway) { runNode(t, g, "frameworks.test.js") },
		"python": func(t *testing.T, g *gateway) { runPython(t, g, "test_frameworks.py") },
	}
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) {
			var providers []*gt.Provider
			for _, kind := range []string{"openai", "openai", "anthropic"} {
				providers = append(providers, gt.NewProvider(t, gt.Imitates(kind)))
			}
			g := startGateway(t, fmt.Sprintf(frameworksConfig, providers[0].URL, providers[1].URL, providers[2].URL))
			suite(t, g)

			calls := 0
			for _, provider := range providers {
				calls += len(provider.Calls())
				if all := fmt.Sprint(provider.Calls()); !strings.Contains(all, "Rainy in") || strings.Contains(all, clientKey) {
					t.Errorf("a provider got no tool's result, or got the client's key:\n%s", all)
				}
			}
			equal(t, "rows in the ledger", len(g.ledger(t)), calls)
		})
	}
}
