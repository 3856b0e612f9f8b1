package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"osr/internal/provider"
)

const (
	listTimeout = 2*openTimeout + 30*time.Second
	// mostPages stops a server whose pages never end.
	mostPages = 1000
	// relistEvery catches the changes of a server that does not announce them.
	relistEvery = 5 * time.Minute
	// The pause between two listings doubles for as long as a server keeps failing, dying or changing.
	shortestPause, longestPause = 100 * time.Millisecond, 30 * time.Second
)

// A Tool is what a server says of one of its tools.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Tools returns the server's whole list, by name.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var tools []Tool
	var endless bool
	err := c.use(ctx, func(ctx context.Context, s *session) error {
		tools = nil
		for pages, size, cursor := 0, 0, ""; pages == 0 || cursor != ""; pages++ {
			if pages == mostPages || int64(size) > c.server.MaxBody {
				endless = true
				return nil
			}
			page, err := s.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return err
			}
			for _, tool := range page.Tools {
				schema, _ := json.Marshal(tool.InputSchema) // It was decoded from JSON.
				tools = append(tools, Tool{tool.Name, cmp.Or(tool.Description, tool.Title), schema})
				size += len(tool.Name) + len(tool.Description) + len(tool.Title) + len(schema)
			}
			cursor = page.NextCursor
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if endless {
		return nil, &provider.Failure{Cause: provider.Garbled, Detail: "its list of tools does not end, or is larger than limits.max_body_mib"}
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name }), nil
}

// keepListening asks again for changes when a stateless server ends their stream, as it does on restarting.
func (c *Client) keepListening(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		for pause := shortestPause; ; pause = min(2*pause, longestPause) {
			result, err := next(ctx, method, request)
			if method != "subscriptions/listen" {
				return result, err
			}
			select {
			case <-ctx.Done():
				return result, err
			case <-time.After(pause):
				c.markStale()
			}
		}
	}
}

// relistOnceListening catches a change that came after the list was read, and before the server began to announce them.
func (c *Client) relistOnceListening(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/subscriptions/acknowledged" {
			c.markStale()
		}
		return next(ctx, method, request)
	}
}

// Follow reports the list of tools now and whenever it may have changed, until
// ctx ends. In doing so it restarts a child that has died, and tries again a server that is down.
func (c *Client) Follow(ctx context.Context, report func([]Tool, error)) {
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		tools, err := c.Tools(ctx)
		if ctx.Err() != nil {
			return
		}
		report(tools, err)
		listed := time.Now()
		if err == nil {
			select {
			case <-ctx.Done():
			case <-c.stale:
			case <-time.After(relistEvery):
			}
		}
		if time.Since(listed) > 2*pause {
			pause = shortestPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause - time.Since(listed)):
		}
	}
}
