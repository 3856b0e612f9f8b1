//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"osr/internal/telemetry/otlptest"
)

// A reader does what a page says, in a folder of its own. The page's addresses become those of servers on loopback.
type reader struct {
	dir         string
	env         []string
	address     string
	addresses   *strings.Replacer
	cloud, rack *answerer
	gateway     *server
}

func newReader(t *testing.T, cache string) *reader {
	t.Helper()
	const facts = "Paris Tokyo Canberra Mercury Au bonjour danke tomorrow mice 404"
	r := &reader{
		dir: t.TempDir(), address: freeAddress(t),
		cloud: startAnswerer(t, facts+" 391 65536 36 15 20100 120 9 24 54 45"), rack: startAnswerer(t, facts),
	}
	files := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	t.Cleanup(files.Close)
	r.addresses = strings.NewReplacer(
		"127.0.0.1:8787", r.address, "localhost:8787", r.address, "https://osr.example.com", "http://"+r.address,
		"http://127.0.0.1:8000", r.rack.url, "http://collector:4318", otlptest.Start(t).URL,
		"{id: openai}", fmt.Sprintf(`{id: openai, base_url: "%s/v1", api_key_env: OPENAI_API_KEY}`, r.cloud.url),
		"https://raw.githubusercontent.com/BerriAI/litellm/main", files.URL, "chatcmpl-...", answerID,
	)

	// Any other address leads here, and no further.
	wall := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("an example called %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(wall.Close)
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, ".curlrc"), []byte("fail-with-body\nsilent\nshow-error\n"), 0o600))
	r.env = []string{
		"PATH=" + strings.Join([]string{filepath.Dir(binary), tool(t, "python/bin"), tool(t, "node/bin"), tool(t, "lint/bin"), os.Getenv("PATH")}, ":"),
		"HOME=" + home, "XDG_CACHE_HOME=" + cache, "OSR_LISTEN=" + r.address, "HF_ENDPOINT=" + embeddingHub(t),
		"http_proxy=" + wall.URL, "https_proxy=" + wall.URL, "no_proxy=127.0.0.1",
		"OPENAI_API_KEY=" + providerKey, "ANTHROPIC_API_KEY=" + clientKey, "OPENAI_AGENTS_DISABLE_TRACING=1",
	}
	return r
}

func (e example) isTested() bool {
	return e.language != "text" && !strings.HasPrefix(e.comment, "not run: ")
}

// follow carries out a page's examples in order, and stops at the first that fails.
func (r *reader) follow(t *testing.T, page string) {
	t.Helper()
	for _, e := range examplesOf(t, page) {
		if !e.isTested() {
			continue
		}
		t.Logf("%s:%d", page, e.line)
		text := r.addresses.Replace(e.text)
		switch command, given := strings.CutPrefix(e.comment, "input of: "); {
		case given:
			r.run(t, command, text)
		case e.language == "diff":
			r.patch(t, e.file, text)
		case e.file != "":
			r.save(t, e.file, text)
		case e.language == "sh":
			r.shell(t, text)
		case e.language == "console":
			r.transcript(t, text)
		case e.language == "python":
			r.run(t, "python3 -", text)
		case e.language == "js":
			r.run(t, "node --input-type=module", text)
		case e.language == "yaml":
			r.checkSettings(t, text)
		case e.language == "json" && json.Valid([]byte(text)):
		default:
			t.Fatalf("this %q example is malformed, or needs a comment that says how to test it; see docs/testing.md", e.language)
		}
	}
}

func (r *reader) save(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(r.dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// patch applies a diff to the configuration, and waits for the gateway to take it up.
func (r *reader) patch(t *testing.T, name, diff string) {
	t.Helper()
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text := readFile(t, filepath.Join(r.dir, name))
	if strings.Count(text, before) != 1 {
		t.Fatalf("the diff does not fit one place in:\n%s", text)
	}
	reloads := func() int { return strings.Count(r.gateway.printed(), "reloaded the configuration") }
	earlier := reloads()
	r.save(t, name, strings.Replace(text, before, after, 1))
	r.run(t, "osr check", "")
	eventually(t, "the gateway reloads", func() bool { return reloads() > earlier })
}

// checkSettings has osr check a part of a configuration. One that names no provider gets the project's, with its entries.
func (r *reader) checkSettings(t *testing.T, text string) {
	t.Helper()
	var settings, project map[string]any
	must(t, yaml.Unmarshal([]byte(text), &settings))
	if settings["providers"] == nil {
		must(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(r.dir, "osr.yaml"))), &project))
		settings["providers"] = project["providers"]
		if settings["catalogue"] == nil {
			settings["catalogue"] = project["catalogue"]
		}
	}
	whole, err := yaml.Marshal(settings)
	must(t, err)
	r.save(t, "example.yaml", string(whole))
	if settings["database"] == nil {
		r.run(t, "osr check example.yaml", "")
	} else {
		r.run(t, "osr catalogue --config example.yaml", "") // "osr check" would also connect.
	}
}

// shell runs commands as if they were typed. A gateway runs on, as in another terminal, until the next takes its place.
func (r *reader) shell(t *testing.T, commands string) {
	t.Helper()
	for command := range strings.Lines(strings.ReplaceAll(commands, "\\\n", "")) {
		switch words := strings.Fields(command); {
		case len(words) == 0:
		case words[0] == "export":
			r.env = append(r.env, words[1])
		case regexp.MustCompile(`^(\w+=\S+ )*osr (serve|demo)\b`).MatchString(command):
			if r.gateway != nil {
				r.gateway.terminate(t)
			}
			r.gateway = startServer(t, r.command("exec env "+command), r.address, "/readyz")
		default:
			r.run(t, command, "")
		}
	}
}

// transcript runs each line that starts with "$ ", and compares what it prints with the lines below, in which "..." stands for anything.
func (r *reader) transcript(t *testing.T, text string) {
	t.Helper()
	for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
		command, want, _ := strings.Cut(step, "\n")
		pattern := strings.NewReplacer(`\.\.\.`+"\n", `(.*\n)?`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(strings.TrimSpace(want) + "\n"))
		if got := r.run(t, command, ""); !regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(got) {
			t.Fatalf("%s printed:\n%s\nand not:\n%s", command, got, want)
		}
	}
}

func (r *reader) command(line string) *exec.Cmd {
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// run returns what a command prints. It has to succeed, unless a comment in it says "exits with N".
func (r *reader) run(t *testing.T, line, input string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := r.command(line)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		must(t, err)
	}
	_, code, _ := strings.Cut(line, "# exits with ")
	if want, _ := strconv.Atoi(strings.TrimSpace(code)); cmd.ProcessState.ExitCode() != want {
		t.Fatalf("%s\nended with %s, not %d:\n%s%s", line, cmd.ProcessState, want, out, &stderr)
	}
	return string(out)
}

const answerID = "chatcmpl-manual"

// An answerer is a provider that gives one answer to everything, and so gets right the prompts whose solution is in it.
type answerer struct {
	url string

	mu     sync.Mutex
	bodies []string
}

func startAnswerer(t *testing.T, text string) *answerer {
	t.Helper()
	a := &answerer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A test that needs it will miss it.
		a.mu.Lock()
		a.bodies = append(a.bodies, string(body))
		a.mu.Unlock()
		choice := object{"index": 0, "message": object{"role": "assistant", "content": text}, "finish_reason": "stop"}
		answer := envelope(gjson.ParseBytes(body), "chat.completion", choice)
		answer["id"], answer["usage"] = answerID, usage()
		respond(w, http.StatusOK, answer)
	}))
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

func (a *answerer) got(text string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.bodies, func(body string) bool { return strings.Contains(body, text) })
}
