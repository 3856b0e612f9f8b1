package gatewaytest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"osr/configs"
	"osr/ledger"
)

// BinaryVariable names a built osr for StartOutside.
const BinaryVariable = "OSR_TEST_BINARY"

// StartOutside is Start for a test that needs no Engine. If BinaryVariable is set, the gateway is that binary.
func StartOutside(t testing.TB, configuration string, providers ...*Provider) *Gateway {
	t.Helper()
	binary := os.Getenv(BinaryVariable)
	if binary == "" {
		return Start(t, configuration, providers...)
	}
	g := &Gateway{File: write(t, configuration, providers), t: t}
	config, err := configs.Load(t.Context(), configs.Source{File: g.File})
	Must(t, err)
	g.Ledger, err = ledger.Open(t.Context(), config.Ledger())
	Must(t, err)

	serve := exec.Command(binary, "serve", "--config", g.File, "--listen", "127.0.0.1:0", "--format", "json")
	serve.Env, serve.Stderr = []string{}, &g.log
	out, err := serve.StdoutPipe()
	Must(t, err)
	Must(t, serve.Start())
	g.Stop = sync.OnceFunc(func() { Must(t, errors.Join(serve.Process.Signal(os.Interrupt), serve.Wait(), g.Ledger.Close())) })
	t.Cleanup(g.Stop)
	var ready struct {
		BaseURL string `json:"base_url"`
	}
	Must(t, json.NewDecoder(out).Decode(&ready))
	g.URL = strings.TrimSuffix(ready.BaseURL, "/v1")
	return g
}
