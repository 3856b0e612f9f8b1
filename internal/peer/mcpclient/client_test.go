package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"osr/internal/peer"
	"osr/internal/provider"
)

// TestMain lets the test binary stand in as a child.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		m.Run()
		return
	}
	server := newServer()
	add(server, "env", func(*mcp.CallToolRequest) string { return strings.Join(os.Environ(), " ") })
	add(server, "pid", func(*mcp.CallToolRequest) string { return fmt.Sprint(os.Getpid()) })
	add(server, "crash", func(*mcp.CallToolRequest) string {
		file, _ := os.OpenFile("crashes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		_, _ = file.WriteString("x")
		os.Exit(1)
		return ""
	})
	if os.Getenv("NOISY") != "" {
		fmt.Print("Listening on stdio\n\n{\"level\": \"info\"}\n")
	}
	_ = server.Run(context.Background(), &mcp.IOTransport{Reader: io.NopCloser(hanging{os.Stdin}), Writer: os.Stdout})
}

// hanging stops reading for good at the word "freeze".
type hanging struct{ io.Reader }

func (h hanging) Read(p []byte) (int, error) {
	n, err := h.Reader.Read(p)
	if bytes.Contains(p[:n], []byte("freeze")) {
		time.Sleep(time.Hour)
	}
	return n, err
}

func add(server *mcp.Server, name string, answer func(*mcp.CallToolRequest) string) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(r)}}}, nil
	})
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2})
	for _, name := range []string{"echo", "echo2", "echo3"} {
		add(server, name, func(r *mcp.CallToolRequest) string { return string(r.Params.Arguments) })
	}
	return server
}

func handler(server *mcp.Server, stateless bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

func overHTTP(t *testing.T, h http.Handler) *Client {
	web := httptest.NewServer(h)
	t.Cleanup(web.Close)
	return clientOf(t, web)
}

func clientOf(t *testing.T, web *httptest.Server) *Client {
	c := New(Server{Address: peer.Address{URL: web.URL, Transport: web.Client().Transport, MaxBody: 1 << 20}})
	t.Cleanup(c.Close)
	return c
}

func asChild(t *testing.T, env ...string) *Client {
	c := New(Server{Command: []string{os.Args[0], "serve"}, Dir: t.TempDir(), Env: env, Address: peer.Address{MaxBody: 1 << 20}})
	t.Cleanup(c.Close)
	return c
}

func call(t *testing.T, c *Client, name, arguments string) string {
	t.Helper()
	result, err := c.Call(t.Context(), name, []byte(arguments))
	if err != nil || result.IsError {
		t.Fatalf("call %s = %+v, %#v", name, result, err)
	}
	return result.Text
}

// follow returns a function that waits for a list of so many tools.
func follow(t *testing.T, c *Client) func(want int) {
	counts := make(chan int, 100)
	go c.Follow(t.Context(), func(tools []Tool, _ error) { counts <- len(tools) })
	return func(want int) {
		t.Helper()
		for got := -1; got != want; {
			select {
			case got = <-counts:
			case <-time.After(30 * time.Second):
				t.Fatalf("the last list had %d tools, want %d", got, want)
			}
		}
	}
}

func TestPagesAndChangesAreFollowedInEachRevision(t *testing.T) {
	for revision, stateless := range map[string]bool{"2026-07-28": true, handshakeRevision: false} {
		t.Run(revision, func(t *testing.T) {
			server := newServer()
			c := overHTTP(t, handler(server, stateless))
			await := follow(t, c)
			await(3)
			if s, _ := c.session(t.Context()); s.InitializeResult().ProtocolVersion != revision {
				t.Errorf("spoke %s", s.InitializeResult().ProtocolVersion)
			}
			const arguments = `{"id":9007199254740993}`
			if got := call(t, c, "echo", arguments); got != arguments {
				t.Errorf("the server got %s, want %s", got, arguments)
			}
			if result, err := c.Call(t.Context(), "none", []byte("{}")); err != nil || !result.IsError {
				t.Errorf("an unknown tool = %+v, %v; want the server's refusal", result, err)
			}
			server.RemoveTools("echo3")
			await(2)
		})
	}
}

func TestChangesAreFollowedAcrossARestart(t *testing.T) {
	for _, stateless := range []bool{true, false} {
		var running atomic.Value
		running.Store(handler(newServer(), stateless))
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { running.Load().(http.Handler).ServeHTTP(w, r) }))
		t.Cleanup(web.Close)
		await := follow(t, clientOf(t, web))
		await(3)
		restarted := newServer()
		restarted.RemoveTools("echo3")
		running.Store(handler(restarted, stateless))
		web.CloseClientConnections()
		await(2)
		restarted.RemoveTools("echo2")
		await(1)
	}
}

func TestOnlyACallThatCannotHaveRunIsSentAgain(t *testing.T) {
	tests := []struct {
		name             string
		status, times    int32
		wantPosts        int32
		wantErr, mayHave bool
	}{
		{"an expired session", 404, 1, 2, false, false},
		{"an expired session, as some servers say it", 400, 1, 2, false, false},
		{"sessions that keep expiring", 404, 9, 2, true, false},
		{"a server error", 500, 1, 1, true, true},
		{"a lost connection", 0, 1, 1, true, true},
		{"a redirect", 307, 1, 1, true, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var posts atomic.Int32
			inner := handler(newServer(), false)
			c := overHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.ContentLength < 1000 || posts.Add(1) > tt.times: // Only the call is that long.
					inner.ServeHTTP(w, r)
				case tt.status == 0:
					panic(http.ErrAbortHandler)
				default:
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(int(tt.status))
					fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"Session not found"}}`)
				}
			}))
			_, err := c.Call(t.Context(), "echo", fmt.Appendf(nil, `{"n":"%01000d"}`, 1))
			failure, failed := errors.AsType[*provider.Failure](err)
			if posts.Load() != tt.wantPosts || failed != tt.wantErr || failed && failure.Billable != tt.mayHave {
				t.Errorf("%d posts ended in %#v; want %+v", posts.Load(), err, tt)
			}
		})
	}
}

func TestAChildGetsOnlyTheEnvironmentItIsGiven(t *testing.T) {
	t.Setenv("PROVIDER_KEY", "private")
	for _, env := range [][]string{nil, {"COLOUR=red"}} {
		if got := call(t, asChild(t, env...), "env", "{}"); got != strings.Join(env, " ") {
			t.Errorf("the child has %d variables, want only %q", len(strings.Fields(got)), env)
		}
	}
}

func TestADeadChildIsRestartedAndItsLastCallIsNot(t *testing.T) {
	c := asChild(t)
	await := follow(t, c)
	await(6)
	first := call(t, c, "pid", "{}")
	_, err := c.Call(t.Context(), "crash", []byte("{}"))
	if failure, ok := errors.AsType[*provider.Failure](err); !ok || !failure.Billable {
		t.Errorf("the crash = %#v, want a failure that may have had an effect", err)
	}
	await(6)
	if call(t, c, "pid", "{}") == first {
		t.Error("the same process answered")
	}
	if crashes, _ := os.ReadFile(c.server.Dir + "/crashes"); string(crashes) != "x" {
		t.Errorf("the tool ran %d times, want once", len(crashes))
	}
}

func TestACommandThatDoesNotStartSaysWhy(t *testing.T) {
	c := New(Server{Command: []string{os.Args[0], "-no-such-flag"}, Address: peer.Address{MaxBody: 1 << 20}})
	defer c.Close()
	_, err := c.Tools(t.Context())
	if failure, ok := errors.AsType[*provider.Failure](err); !ok || failure.Billable || !strings.Contains(failure.Err.Error(), "it said: ") {
		t.Errorf("error = %#v, want the child's last words", err)
	}
}

func TestAChildMayPrintMoreThanMessages(t *testing.T) {
	if got := call(t, asChild(t, "NOISY=1"), "echo", `{"n":1}`); got != `{"n":1}` {
		t.Errorf("it answered %q", got)
	}
}

func TestAChildThatHangsHoldsNoCallAndIsReplaced(t *testing.T) {
	c := asChild(t)
	first := call(t, c, "pid", "{}")
	c.hungAfter = 500 * time.Millisecond

	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := c.Call(ctx, "echo", fmt.Appendf(nil, `{"freeze":"%0500000d"}`, 1)) // More than a pipe holds.
	if failure, ok := errors.AsType[*provider.Failure](err); !ok || failure.Cause != provider.TimedOut {
		t.Errorf("the call = %#v, want a timeout", err)
	}
	for range 30 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		result, err := c.Call(ctx, "pid", []byte("{}"))
		if cancel(); err == nil && result.Text != first {
			return
		}
	}
	t.Error("no other process answered")
}

func TestAServersOwnErrorReachesTheCaller(t *testing.T) {
	server := newServer()
	server.AddTool(&mcp.Tool{Name: "spend", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: -32000, Message: "The quota is used up."}
	})
	if result, err := overHTTP(t, handler(server, false)).Call(t.Context(), "spend", []byte("{}")); !result.IsError || result.Text != "The quota is used up." {
		t.Errorf("the call = %+v, %v", result, err)
	}
}

func TestAListOfToolsIsBounded(t *testing.T) {
	server := newServer()
	for i := range 12 {
		server.AddTool(&mcp.Tool{Name: fmt.Sprint("long", i), Description: strings.Repeat("x", 200_000), InputSchema: map[string]any{"type": "object"}}, nil)
	}
	if tools, err := overHTTP(t, handler(server, false)).Tools(t.Context()); err == nil || !strings.Contains(err.Error(), "max_body") {
		t.Errorf("it has %d tools, and the error %v", len(tools), err)
	}
}
