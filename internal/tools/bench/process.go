package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A target is a server to put a load on.
type target struct {
	name, url string
	pid       int
	headers   []string
}

// configuration has routing, both guards, a rule and the ledger at work.
const configuration = `
listen: 127.0.0.1:0
providers:
  - {id: cloud, base_url: "%[1]s"}
  - {id: rack, base_url: "%[1]s", on_prem: true}
catalogue:
  - {id: gpt-5.4, kind: model, provider: cloud}
  - {id: gpt-5.4-mini, kind: model, provider: cloud}
  - {id: claude-sonnet-5, kind: model, provider: cloud}
  - {id: gemini-2.5-flash, kind: model, provider: cloud}
  - {id: local, kind: model, provider: rack, price: {input: 0, output: 0}, quality: 0.6}
routing:
  aliases: [{name: gpt-4o, to: auto}]
rules:
  - {name: personal-data-stays-home, when: {pii: true}, require: {on_prem: true}}
`

func startOSR(binary, provider string) (*target, func(), error) {
	dir, err := os.MkdirTemp("", "osr-bench")
	if err != nil {
		return nil, nil, err
	}
	file := filepath.Join(dir, "osr.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, configuration, provider), 0o600); err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	t, stop, err := start("osr", exec.Command(binary, "serve", "--config", file, "--format", "json"))
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	return t, func() { stop(); _ = os.RemoveAll(dir) }, nil
}

func startFloor(provider string) (*target, func(), error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	return start("floor", exec.Command(self, "-floor", provider))
}

// start runs a server that prints its base URL, as JSON, once it is ready. Its log is written, and thrown away.
func start(name string, cmd *exec.Cmd) (*target, func(), error) {
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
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
		return nil, nil, fmt.Errorf("%s did not start: %w", cmd, err)
	}
	return &target{name: name, url: ready.BaseURL, pid: cmd.Process.Pid}, stop, nil
}

// usageOf returns the CPU time and the peak memory, in bytes, of a process and its children.
func usageOf(pid int) (cpu time.Duration, memory int64) {
	read := func(path string) string {
		text, _ := os.ReadFile(path) // A process that has gone counts as nothing.
		return string(text)
	}
	number := func(fields []string, i int) int64 {
		if i >= len(fields) {
			return 0
		}
		n, _ := strconv.ParseInt(fields[i], 10, 64)
		return n
	}
	dir := "/proc/" + strconv.Itoa(pid)
	stat := read(dir + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	const user, system, tick = 11, 12, 10 * time.Millisecond
	_, peak, _ := strings.Cut(read(dir+"/status"), "VmHWM:")
	cpu, memory = time.Duration(number(fields, user)+number(fields, system))*tick, number(strings.Fields(peak), 0)<<10

	threads, _ := filepath.Glob(dir + "/task/*/children") // The pattern is valid.
	for _, thread := range threads {
		children := strings.Fields(read(thread))
		for i := range children {
			childCPU, childMemory := usageOf(int(number(children, i)))
			cpu, memory = cpu+childCPU, memory+childMemory
		}
	}
	return cpu, memory
}
