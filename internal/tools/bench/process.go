package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A target is a server, or several, to put a load on.
type target struct {
	name    string
	urls    []string
	pids    []int
	headers []string
	// ready is how long it took to start.
	ready time.Duration
	stop  func()
}

// configuration has routing, both guards, a rule and the ledger at work.
const configuration = `
listen: 127.0.0.1:0
providers:
  - {id: cloud, base_url: "%[1]s"}
  - {id: rack, base_url: "%[1]s", on_prem: true}
routing:
  aliases: [{name: gpt-4o, to: auto}]
rules:
  - {name: personal-data-stays-home, when: {pii: true}, require: {on_prem: true}}
catalogue:
  - {id: gpt-5.4, kind: model, provider: cloud}
  - {id: gpt-5.4-mini, kind: model, provider: cloud}
  - {id: claude-sonnet-5, kind: model, provider: cloud}
  - {id: gemini-2.5-flash, kind: model, provider: cloud}
  - {id: local, kind: model, provider: rack, price: {input: 0, output: 0}, quality: 0.6}
`

// A setup says how a gateway differs from that configuration, with an empty ledger.
type setup struct {
	models, rows int
	database     string
}

// startOSR runs a gateway in a folder of its own, which goes when the gateway is stopped.
func (b *bench) startOSR(s setup) (*target, error) {
	dir, err := os.MkdirTemp("", "osr-bench")
	if err != nil {
		return nil, err
	}
	t, err := b.startIn(dir, s)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop := t.stop
	t.stop = func() {
		stop()
		_ = os.RemoveAll(dir)
	}
	return t, nil
}

func (b *bench) startIn(dir string, s setup) (*target, error) {
	const configured = 5 // The models that the configuration has already.
	text := fmt.Appendf(nil, configuration, b.provider.urls[0])
	for i := configured; i < s.models; i++ {
		text = fmt.Appendf(text, "  - {id: m%d, kind: model, provider: cloud, price: {input: %d, output: %d}, quality: 0.%d}\n", i, 1+i%7, 2+i%23, 50+i%45)
	}
	file := filepath.Join(dir, "osr.yaml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	serve := func() (*target, error) {
		return start("osr", exec.Command(b.osr, "serve", "--config", file, "--database", s.database, "--format", "json"))
	}
	t, err := serve()
	if err != nil || s.rows == 0 {
		return t, err
	}

	// The gateway records one request, and starts again on a ledger full of copies of it.
	ctx := context.Background()
	err = t.send(ctx, http.DefaultClient, 0, request("", "", 1000)(), plainEnd)
	t.stop()
	if err != nil {
		return nil, err
	}
	if err := fill(ctx, filepath.Join(dir, ".osr", "ledger.db"), s.rows); err != nil {
		return nil, err
	}
	return serve()
}

func startFloor(provider *target) (*target, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start("floor", exec.Command(self, "-floor", provider.urls[0]))
}

// start runs a server that prints its base URL, as JSON, once it is ready. Its log is written, and thrown away.
func start(name string, cmd *exec.Cmd) (*target, error) {
	began := time.Now()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	stop := func() {
		_ = cmd.Process.Signal(os.Interrupt) // It may have ended by itself.
		_ = cmd.Wait()
	}
	var ready struct {
		BaseURL string `json:"base_url"`
	}
	if err := json.NewDecoder(out).Decode(&ready); err != nil {
		stop()
		return nil, fmt.Errorf("%s did not start: %w", strings.Join(cmd.Args[:2], " "), err)
	}
	return &target{name: name, urls: []string{ready.BaseURL}, pids: []int{cmd.Process.Pid}, ready: time.Since(began), stop: stop}, nil
}
