package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"osr/internal/peer"
)

// A Result is what a tool answered.
type Result struct {
	// Text is its content. An image, a sound or a binary file stands in it as a note.
	Text string
	// Structured is its structured content as JSON, or nil.
	Structured []byte
	// IsError says that the tool failed or would not take the arguments, and Text why.
	IsError bool
}

// Call calls a tool with a JSON object of arguments.
func (c *Client) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	var answer *mcp.CallToolResult
	err := c.use(ctx, func(ctx context.Context, s *session) (err error) {
		answer, err = s.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
		if c.isChild() && errors.Is(err, context.DeadlineExceeded) {
			go c.replaceIfHung(s)
		}
		return err
	})
	if refused, ok := errors.AsType[*refusal](err); ok {
		return Result{Text: refused.message, IsError: true}, nil
	}
	if err != nil {
		return Result{}, err
	}
	if len(answer.InputRequests) > 0 || answer.RequestState != "" {
		return Result{Text: "The tool asks for input in the middle of its call, which osr cannot give.", IsError: true}, nil
	}
	result := Result{IsError: answer.IsError}
	if answer.StructuredContent != nil {
		result.Structured, _ = json.Marshal(answer.StructuredContent) // It was decoded from JSON.
	}
	parts := make([]string, len(answer.Content))
	for i, content := range answer.Content {
		parts[i] = asText(content)
	}
	result.Text = cmp.Or(strings.Join(parts, "\n"), string(result.Structured))
	return result, nil
}

// A refusal is a server's own answer that a request is wrong.
type refusal struct{ message string }

func (r *refusal) Error() string { return r.message }

// use sends a request. It sends it once more, in a new session, only if the server cannot have acted on it.
func (c *Client) use(ctx context.Context, request func(context.Context, *session) error) error {
	for again := false; ; again = true {
		s, err := c.session(ctx)
		if err != nil {
			return err
		}
		traced, trace := peer.Traced(ctx)
		var sent atomic.Bool
		if err = request(context.WithValue(traced, sentKey{}, &sent), s); err == nil {
			return nil
		}
		seen := trace.Seen()
		// A server should answer an expired session with 404. Many built on the TypeScript SDK say 400.
		expired := !seen.Tried || s.ID() != "" && (seen.Status == http.StatusNotFound || seen.Status == http.StatusBadRequest)
		seen.Taken = seen.Taken || sent.Load()
		if expired && !seen.Taken && ctx.Err() == nil && !again {
			c.retire(s)
			continue
		}
		if reply, ok := errors.AsType[*jsonrpc.Error](err); ok && isVerdict(reply, seen.Status) {
			return &refusal{reply.Message}
		}
		return seen.Failure(ctx, err)
	}
}

// isVerdict tells a server's answer about a request from a fault of the transport, which the SDK reports in the same form.
func isVerdict(reply *jsonrpc.Error, status int) bool {
	// JSON-RPC leaves these codes to implementations. Under an HTTP error they are about the session.
	const lowest, highest, rejected = -32005, -32000, "rejected by transport"
	if reply.Code < lowest || reply.Code > highest {
		return true
	}
	return status < http.StatusMultipleChoices && reply.Message != rejected
}

func asText(content mcp.Content) string {
	leftOut := func(mediaType string, data []byte) string {
		return fmt.Sprintf("[%s of %d bytes, left out]", cmp.Or(mediaType, "data"), len(data))
	}
	switch content := content.(type) {
	case *mcp.TextContent:
		return content.Text
	case *mcp.ImageContent:
		return leftOut(content.MIMEType, content.Data)
	case *mcp.AudioContent:
		return leftOut(content.MIMEType, content.Data)
	case *mcp.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", content.Name, content.URI, content.Description))
	case *mcp.EmbeddedResource:
		if r := content.Resource; r != nil {
			return cmp.Or(r.Text, leftOut(r.MIMEType, r.Blob))
		}
	}
	return "[content of an unknown type, left out]"
}
