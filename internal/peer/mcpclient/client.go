// Package mcpclient lists and calls the tools of one MCP server, over stdio or
// streamable HTTP, in whichever revision of the protocol the server speaks.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"osr/internal/peer"
	"osr/internal/provider"
)

const (
	// openTimeout leaves a package runner the time to fetch its server.
	openTimeout = 30 * time.Second
	// handshakeRevision is the last revision that begins with a handshake.
	handshakeRevision = "2025-11-25"
	// exitTime is how long a child has to exit before each firmer request.
	exitTime = 2 * time.Second
)

// A Server says how a server is reached: as a child process if it has a Command, and otherwise at its Address.
type Server struct {
	Command []string
	Dir     string
	// Env is the child's whole environment, as NAME=value.
	Env []string
	peer.Address
}

// A Client keeps a session with a server, and opens one whenever it has none. It is safe
// for concurrent use. Its errors are *provider.Failure, and Billable if a call may have had an effect.
type Client struct {
	server Server
	sdk    *mcp.Client
	// stale holds a token if the list of tools may have changed.
	stale chan struct{}
	life  context.Context
	end   context.CancelFunc
	work  sync.WaitGroup

	mu      sync.Mutex
	current *session
}

// A session is open, or has failed to open, once ready is closed.
type session struct {
	*mcp.ClientSession
	err   error
	ready chan struct{}
}

// New returns a client that has not yet contacted its server. The caller must Close it.
func New(server Server) *Client {
	c := &Client{server: server, stale: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancel(context.Background())
	c.sdk = mcp.NewClient(&mcp.Implementation{Name: "osr", Version: "1"}, &mcp.ClientOptions{
		// A server gets neither roots, nor a model, nor the user's attention through osr.
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.markStale() },
	})
	c.sdk.AddSendingMiddleware(c.keepListening)
	c.sdk.AddReceivingMiddleware(c.relistOnceListening)
	return c
}

// Close lets the calls under way finish, and then ends the session and the child.
func (c *Client) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.work.Wait()
}

func (c *Client) markStale() {
	select {
	case c.stale <- struct{}{}:
	default:
	}
}

// session returns the open session. All who ask while one is being opened wait for that one.
func (c *Client) session(ctx context.Context) (*session, error) {
	c.mu.Lock()
	if c.life.Err() != nil {
		c.mu.Unlock()
		return nil, &provider.Failure{Cause: provider.Unavailable, Detail: "its server has just been reconfigured"}
	}
	s := c.current
	if s == nil {
		s = &session{ready: make(chan struct{})}
		c.current = s
		c.work.Go(func() { c.run(s) })
	}
	c.mu.Unlock()

	select {
	case <-s.ready:
		return s, s.err
	case <-ctx.Done():
		return nil, peer.Seen{}.Failure(ctx, ctx.Err())
	}
}

// run opens a session and stays with it to its end.
func (c *Client) run(s *session) {
	s.ClientSession, s.err = c.open("")
	if s.err != nil && c.isChild() && c.life.Err() == nil {
		// Some older servers exit, or say nothing, when asked which revisions they speak.
		s.ClientSession, s.err = c.open(handshakeRevision)
	}
	if s.err != nil {
		c.forget(s)
		close(s.ready)
		return
	}
	close(s.ready)
	defer context.AfterFunc(c.life, func() { _ = s.Close() })()
	_ = s.Wait() // However it ended, the next call opens another.
	c.forget(s)
	_ = s.Close()
	c.markStale()
}

func (c *Client) forget(s *session) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == s {
		c.current = nil
	}
}

func (c *Client) isChild() bool { return len(c.server.Command) > 0 }

func (c *Client) open(revision string) (*mcp.ClientSession, error) {
	ctx, cancel := context.WithTimeout(c.life, openTimeout)
	defer cancel()
	ctx, trace := peer.Traced(ctx)
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: c.server.URL, HTTPClient: c.server.Client(), MaxEventSize: int(c.server.MaxBody),
	}
	var complaint tail
	if c.isChild() {
		child := exec.Command(c.server.Command[0], c.server.Command[1:]...)
		// A nil Env would hand over osr's own, with every provider's key.
		child.Env, child.Dir, child.Stderr, child.WaitDelay = append([]string{}, c.server.Env...), c.server.Dir, &complaint, exitTime
		transport = &mcp.CommandTransport{Command: child, TerminateDuration: exitTime, MaxLineLength: int(c.server.MaxBody)}
	}
	opened, err := c.sdk.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		return opened, nil
	}
	if said := complaint.String(); said != "" {
		err = fmt.Errorf("%w; it said: %s", err, said)
	}
	failure := trace.Seen().Failure(ctx, err)
	if failure.Billable = false; c.isChild() && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure.Detail = "its server's command did not start"
	}
	return nil, failure
}

// A tail keeps the end of what a child writes to its standard error, to say why it did not start.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const size = 512
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(len(t.kept)-size, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}
