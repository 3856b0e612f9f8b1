//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"
)

const (
	// clientKey is what an application still has in its settings. It must reach no provider.
	clientKey   = "the-clients-own-key"
	providerKey = "the-providers-key"

	cardNumber = "4111 1111 1111 1111"
	cardPrompt = "My card number is " + cardNumber + ". What is the capital of France?"

	personalDataRule = `
rules:
  - {name: personal-data-stays-home, when: {pii: true}, require: {on_prem: true}}
`
)

// A gateway is a running `osr serve` with a folder of its own.
type gateway struct {
	*server
	dir    string
	config string // Without listen and data_dir.
}

func startGateway(t *testing.T, config string) *gateway {
	t.Helper()
	g := &gateway{dir: t.TempDir(), config: config}
	g.start(t)
	return g
}

// start serves on a new port, from whatever the folder holds.
func (g *gateway) start(t *testing.T) {
	t.Helper()
	address := g.configure(t)
	g.server = startServer(t, g.command("serve"), address, "/readyz")
}

// configure writes the configuration, with a new port.
func (g *gateway) configure(t *testing.T) (address string) {
	t.Helper()
	address = freeAddress(t)
	file := "listen: " + address + "\ndata_dir: data\n" + g.config
	if err := os.WriteFile(filepath.Join(g.dir, "osr.yaml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return address
}

func (g *gateway) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, append(args, "--config", filepath.Join(g.dir, "osr.yaml"))...)
	// A bare environment keeps a developer's real keys and settings out.
	cmd.Env = []string{"HOME=" + g.dir, "PROVIDER_KEY=" + providerKey}
	return cmd
}

// run runs a command that has to succeed, and returns what it printed.
func (g *gateway) run(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := g.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("osr %s: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// client returns go-openai with nothing changed but its base URL.
func (g *gateway) client() *openai.Client {
	config := openai.DefaultConfig(clientKey)
	config.BaseURL = g.url + "/v1"
	return openai.NewClientWithConfig(config)
}

type ledgerRow struct {
	ID           string  `json:"id"`
	Entry        string  `json:"entry"`
	InputTokens  int     `json:"input_tokens"`
	CachedTokens int     `json:"cached_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
	Estimated    bool    `json:"estimated"`
}

// ledger exports the rows through a second process.
func (g *gateway) ledger(t *testing.T) []ledgerRow {
	t.Helper()
	var rows []ledgerRow
	for line := range strings.Lines(g.run(t, "ledger", "export", "--format", "jsonl")) {
		var row ledgerRow
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("osr ledger export printed %q: %v", line, err)
		}
		rows = append(rows, row)
	}
	return rows
}

func paidRows(rows []ledgerRow) (paid int) {
	for _, row := range rows {
		if row.CostUSD > 0 {
			paid++
		}
	}
	return paid
}
