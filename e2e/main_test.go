//go:build e2e

// Package e2e drives the built osr binary over loopback, as its users do.
// The tests need the tools that .ci/tools installs; see docs/testing.md.
package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the osr that TestMain built from this tree.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "osr-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)

	binary = filepath.Join(dir, "osr")
	build := exec.Command("go", "build", "-o", binary, "osr/cmd/osr")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build osr: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// tool returns the path of a file that .ci/tools installs. A missing one fails
// the test, because a skipped test would look like a pass.
func tool(t *testing.T, path string) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	path = filepath.Join(cmp.Or(os.Getenv("OSR_TOOLS"), filepath.Join(cache, "osr-tools")), path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run `bash .ci/tools` first", err)
	}
	return path
}
