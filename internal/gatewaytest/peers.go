package gatewaytest

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Peer is an MCP server or an agent, built on the protocol's SDK.
type Peer struct {
	*httptest.Server
	tools *mcp.Server

	mu    sync.Mutex
	heard []string
}

// Heard returns the arguments or messages that the peer has got.
func (p *Peer) Heard() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.heard)
}

func (p *Peer) hear(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = append(p.heard, text)
}

func (p *Peer) serve(t testing.TB, handler http.Handler) *Peer {
	p.Server = httptest.NewServer(handler)
	t.Cleanup(p.Stop)
	return p
}

// Stop takes the peer down, with whatever is connected to it.
func (p *Peer) Stop() {
	_ = p.Listener.Close() // A second time it only says that it is closed.
	p.CloseClientConnections()
	p.Close()
}

// NewToolServer runs an MCP server with no tools yet.
func NewToolServer(t testing.TB) *Peer {
	p := &Peer{tools: mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)}
	return p.serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return p.tools }, nil))
}

// Offer adds a tool that gives an answer or, if that is "", repeats its arguments.
func (p *Peer) Offer(name, description, answer string) *Peer {
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: map[string]any{"type": "object"}}
	p.tools.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := string(r.Params.Arguments)
		p.hear(text)
		if answer != "" {
			text = answer
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	return p
}

// Withdraw removes a tool.
func (p *Peer) Withdraw(name string) { p.tools.RemoveTools(name) }

// NewTravelAgent runs an agent that asks where to, and then books that. It fails when it is told "Crash".
func NewTravelAgent(t testing.TB) *Peer {
	p, mux := new(Peer), http.NewServeMux()
	work := func(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
		return func(yield func(a2a.Event, error) bool) {
			text := task.Message.Parts[0].Text()
			state, reply := a2a.TaskStateCompleted, "Booked: "+text
			p.hear(text)
			if task.StoredTask == nil {
				state, reply = a2a.TaskStateInputRequired, "Where to?"
				yield(a2a.NewSubmittedTask(task, task.Message), nil)
			}
			if text == "Crash" {
				state = a2a.TaskStateFailed
			}
			yield(a2a.NewStatusUpdateEvent(task, state, a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(reply))), nil)
		}
	}
	mux.Handle("/rpc", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(work))))
	mux.HandleFunc("/.well-known/agent-card.json", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"description": "Books flights and hotels for business trips", "capabilities": {"streaming": true},
			"skills": [{"name": "Booking", "examples": ["Book a flight and a hotel for my trip"]}],
			"supportedInterfaces": [{"url": "http://%s/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]}`, r.Host)
	})
	return p.serve(t, mux)
}
