//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// scriptedConfig has one good entry, which auto picks, and one for each fault.
const scriptedConfig = `
providers:
  - {id: scripted, base_url: "%s/v1", api_key_env: PROVIDER_KEY}
catalogue:
  - {id: echo, kind: model, provider: scripted, price: {input: 1, output: 2}, quality: 0.9, capabilities: [tools, vision, json_schema]}
  - {id: throttled, kind: model, provider: scripted, price: {input: 1, output: 2}, quality: 0.1}
  - {id: picky, kind: model, provider: scripted, price: {input: 1, output: 2}, quality: 0.1}
  - {id: cut, kind: model, provider: scripted, price: {input: 1, output: 2}, quality: 0.1}
  - {id: unfinished, kind: model, provider: scripted, price: {input: 1, output: 2}, quality: 0.1}
` + personalDataRule

// TestSDKs puts each SDK through the same cases, written in its own language.
func TestSDKs(t *testing.T) {
	suites := map[string]func(*testing.T, *gateway){
		"go":     goScripted,
		"node":   func(t *testing.T, g *gateway) { runNode(t, g, "scripted.test.js") },
		"python": func(t *testing.T, g *gateway) { runPython(t, g, "test_scripted.py") },
	}
	for name, suite := range suites {
		t.Run(name, func(t *testing.T) {
			provider := startProvider(t)
			suite(t, startGateway(t, fmt.Sprintf(scriptedConfig, provider.url)))

			requests := provider.requests()
			if len(requests) == 0 {
				t.Error("no request reached the provider")
			}
			for _, request := range requests {
				for _, private := range []string{clientKey, cardNumber, "x-osr-", `"osr"`} {
					if strings.Contains(strings.ToLower(request), private) {
						t.Errorf("%q reached the provider:\n%s", private, request)
					}
				}
			}
		})
	}
}

func runPython(t *testing.T, g *gateway, file string) {
	t.Helper()
	python := tool(t, "python/bin/python")
	runSuite(t, g, exec.Command(python, "-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "python/"+file))
}

func runNode(t *testing.T, g *gateway, file string) {
	t.Helper()
	cmd := exec.Command(tool(t, "node/bin/node"), "--test", "--test-reporter=spec", "node/"+file)
	cmd.Env = []string{"NODE_PATH=" + tool(t, "node/node_modules")}
	runSuite(t, g, cmd)
}

// runSuite points an SDK at the gateway through the variables that it reads by itself.
func runSuite(t *testing.T, g *gateway, cmd *exec.Cmd) {
	t.Helper()
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"),
		"OPENAI_BASE_URL="+g.url+"/v1", "OPENAI_API_KEY="+clientKey, "ANTHROPIC_BASE_URL="+g.url, "ANTHROPIC_API_KEY="+clientKey,
		"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false")
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Errorf("%s: %v", cmd, err)
	}
}
