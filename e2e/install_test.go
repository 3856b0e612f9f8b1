//go:build e2e

package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const taggedVersion = "v1.2.3"

func TestInstallFromAClone(t *testing.T) {
	clone, bin := taggedClone(t), t.TempDir()
	// Go records the tag unless a machine's settings say otherwise.
	bash(t, clone, "GOBIN="+bin+" go install -buildvcs=auto ./cmd/osr")
	wantLine(t, bash(t, bin, "./osr version"), "osr "+taggedVersion)
}

func TestInstallFromAReleaseArchive(t *testing.T) {
	clone, home := taggedClone(t), t.TempDir()
	bash(t, clone, tool(t, "goreleaser/bin/goreleaser")+" release --clean --config "+hostOnlyRelease(t))

	downloads := filepath.Join(home, "downloads")
	bash(t, clone, "mkdir "+downloads+" && cp dist/*.tar.gz dist/checksums.txt "+downloads)
	steps := examplesOf(t, "../docs/install.md")[0].text
	wantLine(t, bash(t, downloads, "export HOME="+home+" PATH="+home+"/.local/bin:$PATH\n"+steps), "osr "+taggedVersion)

	unpacked := filepath.Join(downloads, "osr_1.2.3_linux_"+runtime.GOARCH)
	program, err := elf.Open(filepath.Join(unpacked, "osr"))
	must(t, err)
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary is not static")
	}
	for name, want := range map[string]string{
		"LICENSE": "Apache License", "NOTICE": "RouteLLM", "THIRD_PARTY_LICENSES": "==== modernc.org/sqlite@",
		"Dockerfile": "ENTRYPOINT", "README.md": "# osr", "docs/tour.md": "# A tour", "docs/openapi.yaml": "openapi:",
		"configs/osr.schema.json": "$schema", "completions/_osr": "#compdef osr", "completions/osr.fish": "complete -c osr",
		"completions/osr.ps1": "Register-ArgumentCompleter",
	} {
		if !strings.Contains(readFile(t, filepath.Join(unpacked, name)), want) {
			t.Errorf("%s in the archive lacks %q", name, want)
		}
	}
	manual, err := filepath.Glob(filepath.Join(unpacked, "docs", "*.md"))
	must(t, err)
	for _, page := range append(manual, filepath.Join(unpacked, "README.md")) {
		checkLinks(t, page)
	}
	wantLine(t, bash(t, unpacked, "source completions/osr.bash; complete -p osr"), "complete -o default -F __start_osr osr")
}

// taggedClone commits this tree as it is to a new repository, tags that, and clones it by its URL.
func taggedClone(t *testing.T) string {
	t.Helper()
	origin, clone := t.TempDir(), t.TempDir()
	bash(t, "..", "git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "+origin)
	bash(t, origin, "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm Release && git tag "+taggedVersion)
	bash(t, clone, "git clone -q file://"+origin+" .")
	return clone
}

// hostOnlyRelease writes GoReleaser's configuration without the other platforms, each of which takes minutes to build.
func hostOnlyRelease(t *testing.T) string {
	t.Helper()
	var config map[string]any
	must(t, yaml.Unmarshal([]byte(readFile(t, "../.goreleaser.yaml")), &config))
	config["builds"].([]any)[0].(map[string]any)["targets"] = []string{runtime.GOOS + "_" + runtime.GOARCH}
	text, err := yaml.Marshal(config)
	must(t, err)
	path := filepath.Join(t.TempDir(), "goreleaser.yaml")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func bash(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func wantLine(t *testing.T, output, line string) {
	t.Helper()
	if !slices.Contains(strings.Split(output, "\n"), line) {
		t.Errorf("the line %q is not in:\n%s", line, output)
	}
}
