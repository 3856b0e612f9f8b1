//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

func mcpScript(t *testing.T, name string) string {
	return tool(t, "node/node_modules/@modelcontextprotocol/"+name+"/dist/index.js")
}

// toolUser returns a function that calls one of osr's tools over MCP, and checks that its result holds each of want.
func toolUser(t *testing.T, transport mcp.Transport) func(name, arguments string, want ...string) string {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return func(name, arguments string, want ...string) string {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		for _, part := range want {
			if !strings.Contains(text, part) {
				t.Errorf("%s %s lacks %q:\n%.2000s", name, arguments, part, text)
			}
		}
		return text
	}
}

// output runs a command of osr's and returns what it printed.
func (g *gateway) output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := g.command(args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("osr %s: %v\n%s", args[0], err, failed.Stderr)
	}
	return string(out)
}

// startEverything runs the reference server on streamable HTTP. It answers no plain GET with 200, so only its port is awaited.
func startEverything(t *testing.T, address string) (stop func()) {
	t.Helper()
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(tool(t, "node/bin/node"), "--require", "./node/loopback.js", mcpScript(t, "server-everything"), "streamableHttp")
	cmd.Env = []string{"PORT=" + port}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // It may have been stopped already.
	t.Cleanup(stop)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return stop
		}
	}
	t.Fatal("server-everything never listened")
	return nil
}

func TestRealMCPServers(t *testing.T) {
	address, shared := freeAddress(t), t.TempDir()
	stop := startEverything(t, address)
	if err := os.WriteFile(filepath.Join(shared, "log.txt"), []byte(strings.Repeat("all is well\n", 20_000)+"disk 7 failed\n"+strings.Repeat("all is well\n", 20_000)), 0o600); err != nil {
		t.Fatal(err)
	}
	g := &gateway{dir: t.TempDir()}
	config := fmt.Sprintf(`
mcp_servers:
  - {id: files, command: [%[1]q, %[2]q, %[3]q], on_prem: true, allow: ["read_*", "list_*", write_file]}
  - {id: child, command: [%[1]q, %[4]q], env: {COLOUR: red}, allow: [echo, get-env]}
  - {id: remote, url: "http://%[5]s/mcp", allow: [echo, get-sum, get-tiny-image]}
`, tool(t, "node/bin/node"), mcpScript(t, "server-filesystem"), shared, mcpScript(t, "server-everything"), address)
	if err := os.WriteFile(filepath.Join(g.dir, "osr.yaml"), []byte(config+personalDataRule), 0o600); err != nil {
		t.Fatal(err)
	}

	g.output(t, "index", "--offline")
	stop()
	equal(t, "the tool chosen while its server is down", gjson.Get(g.output(t, "route", "--kind", "tool", "--format", "json", "the sum of two numbers"), "entry").Str, "get-sum")
	equal(t, "warnings", gjson.Get(g.output(t, "check", "--format", "json"), "warnings").Raw, "[]")

	stop = startEverything(t, address)
	use := toolUser(t, &mcp.CommandTransport{Command: g.command("mcp")})
	use("find", `{"task": "list the files in a directory"}`, `"list_directory"`, `"path"`)
	use("call", `{"name": "get-sum", "arguments": {"a": 2, "b": 40}}`, "42")
	use("call", `{"name": "get-sum", "arguments": {"a": "two"}}`, "The tool reported an error")
	use("call", `{"name": "get-tiny-image"}`, "image/png")
	use("call", `{"name": "child/echo", "arguments": {"message": "hello"}}`, "Echo: hello")
	if env := use("call", `{"name": "get-env"}`, `"COLOUR": "red"`); strings.Contains(env, "PROVIDER_KEY") || strings.Contains(env, "HOME") {
		t.Errorf("the child has osr's environment: %s", env)
	}

	use("call", fmt.Sprintf(`{"name": "remote/echo", "arguments": {"message": %q}}`, cardPrompt), "personal-data-stays-home")
	use("call", fmt.Sprintf(`{"name": "write_file", "arguments": {"path": %q, "content": %q}}`, filepath.Join(shared, "card.txt"), cardPrompt))
	written, _ := os.ReadFile(filepath.Join(shared, "card.txt"))
	equal(t, "the file written on the premises", string(written), cardPrompt)

	log := use("call", fmt.Sprintf(`{"name": "read_text_file", "arguments": {"path": %q}}`, filepath.Join(shared, "log.txt")), "stored:")
	use("grep", fmt.Sprintf(`{"pattern": "failed", "path": %q}`, regexp.MustCompile(`stored:[a-z-]+`).FindString(log)), "disk 7 failed")

	// The restarted server does not know osr's session.
	stop()
	startEverything(t, address)
	use("call", `{"name": "remote/echo", "arguments": {"message": "again"}}`, "Echo: again")
}

func TestAgentOnThePythonSDK(t *testing.T) {
	for _, version := range []string{"1.0", "0.3"} {
		t.Run(version, func(t *testing.T) {
			address := freeAddress(t)
			travel := startServer(t, exec.Command(tool(t, "python/bin/python"), "-B", "python/travel_agent.py", address, version), address, "/.well-known/agent-card.json")
			g := startGateway(t, fmt.Sprintf("agents: [{id: travel, url: %q, auto: true}]", travel.url))
			g.output(t, "index", "--offline")
			equal(t, "the agent for its card's example", gjson.Get(g.output(t, "route", "--format", "json", "Fly me to the conference"), "entry").Str, "travel")

			request := openai.ChatCompletionRequest{Model: "travel", Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "Book a trip"}}}
			asked, err := g.client().CreateChatCompletion(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "its question", asked.Choices[0].Message.Content, "Where to?")
			request.Messages = append(request.Messages, asked.Choices[0].Message, openai.ChatCompletionMessage{Role: "user", Content: "Oslo"})
			stream, err := g.client().CreateChatCompletionStream(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			defer stream.Close()
			var chunks []string
			for chunk, err := stream.Recv(); !errors.Is(err, io.EOF); chunk, err = stream.Recv() {
				if err != nil {
					t.Fatal(err)
				}
				if text := chunk.Choices[0].Delta.Content; text != "" {
					chunks = append(chunks, text)
				}
			}
			equal(t, "its chunks", strings.Join(chunks, "|"), "Booked: |Oslo")

			use := toolUser(t, &mcp.StreamableClientTransport{Endpoint: g.url + "/mcp"})
			waiting := use("call", `{"name": "travel", "arguments": {"message": "Book a trip"}}`, "input-required")
			use("call", `{"name": "travel", "arguments": {"cancel": true, `+regexp.MustCompile(`"task_id":"[^"]+"`).FindString(waiting)+`}}`, `"state":"canceled"`)
		})
	}
}

// The suite's other server scenarios need tools with set names, or prompts, resources or logging, which osr does not offer.
func TestMCPConformance(t *testing.T) {
	g := startGateway(t, "")
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		cmd := exec.Command(tool(t, "node/bin/node"), mcpScript(t, "conformance"), "server", "--url", g.url+"/mcp", "--scenario", scenario)
		cmd.Dir = t.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}
