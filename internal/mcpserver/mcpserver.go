// Package mcpserver serves osr's toolbox over the Model Context Protocol, on streamable HTTP or a pair of pipes.
package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"osr/internal/engine"
	"osr/internal/release"
	"osr/internal/search"
	"osr/internal/toolbox"
)

const sessionHeader = "Mcp-Session-Id"

// A Server answers MCP clients from an engine.
type Server struct {
	engine *engine.Engine
	mcp    *mcp.Server
	http   http.Handler
}

// A caller is who is behind a connection or an HTTP request. It reaches the tools in their context.
type caller struct {
	call engine.Call
	// client is its name, for requests that do not carry it.
	client string
	// gone ends when nobody is left to answer. The SDK hides that from the tools under older revisions.
	gone context.Context
}

type callerKey struct{}

// New returns the server of an engine's tools.
func New(e *engine.Engine) *Server {
	about := &mcp.Implementation{Name: "osr", Version: release.Current().Version}
	s := &Server{engine: e, mcp: mcp.NewServer(about, &mcp.ServerOptions{
		Instructions: toolbox.Instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, // The list never changes.
	})}
	for _, d := range engine.Tools() {
		s.mcp.AddTool(&mcp.Tool{
			Name: d.Name, Description: d.Description, InputSchema: d.Schema(), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !d.Acts},
		}, s.use)
	}
	// The gateway has checked the host, the origin and the size by its own settings.
	s.http = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp },
		&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1})
	return s
}

// Run serves one client on a pair of pipes until it closes them or ctx ends. call gives its key and headers.
func (s *Server) Run(ctx context.Context, call engine.Call, in io.Reader, out io.Writer) error {
	return s.mcp.Run(context.WithValue(ctx, callerKey{}, caller{call: call, gone: ctx}), &mcp.IOTransport{Reader: io.NopCloser(in), Writer: leftOpen{out}})
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// Answer serves a request that has been admitted, and whose body has been read into call.
func (s *Server) Answer(w http.ResponseWriter, r *http.Request, call engine.Call) {
	// Under older revisions a client names itself only once. It does send its session's id every
	// time, so the id holds the name. That grants nothing, and leaves osr no sessions to keep.
	if message := gjson.ParseBytes(call.Body); message.Get("method").Str == "initialize" {
		name := search.ClientName(message.Get("params.clientInfo.name").Str, r.Header)
		w.Header().Set(sessionHeader, rand.Text()+"."+base64.RawURLEncoding.EncodeToString([]byte(name)))
	}
	_, encoded, _ := strings.Cut(r.Header.Get(sessionHeader), ".")
	name, _ := base64.RawURLEncoding.DecodeString(encoded) // An id that is not osr's names nobody.

	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, caller{call, strings.ToValidUTF8(string(name), ""), r.Context()}))
	r.Body = io.NopCloser(bytes.NewReader(call.Body))
	s.http.ServeHTTP(w, r)
}

// use runs a tool. A failure is a result too, so that the model reads it and can mend its call.
func (s *Server) use(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	from := ctx.Value(callerKey{}).(caller)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(from.gone, cancel)()

	if info := request.ClientInfo(); info != nil {
		from.client = cmp.Or(info.Name, from.client)
	}
	from.call.Body = request.Params.Arguments
	answer, err := s.engine.UseTool(ctx, from.call, from.client, request.Params.Name)
	if err != nil {
		answer = engine.ToolAnswer{Text: err.Error(), Failed: true}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer.Text}}, IsError: answer.Failed}, nil
}
