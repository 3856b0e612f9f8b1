// Package mcpclient lists and calls the tools of one MCP server, over stdio or
// streamable HTTP, in whichever revision of the protocol the server speaks.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"osr/internal/peer"
	"osr/internal/provider"
	"osr/internal/release"
)

const (
	// openTimeout leaves a package runner the time to fetch its server.
	openTimeout = 30 * time.Second
	// handshakeRevision is the last revision that begins with a handshake.
	handshakeRevision = "2025-11-25"
	// hungAfter is how long a child may stay silent once a call to it has timed out.
	hungAfter = 30 * time.Second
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
	server    Server
	sdk       *mcp.Client
	hungAfter time.Duration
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
	// doubted says that it is being asked for a sign of life.
	doubted atomic.Bool
}

// New returns a client that has not yet contacted its server. The caller must Close it.
func New(server Server) *Client {
	c := &Client{server: server, hungAfter: hungAfter, stale: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancel(context.Background())
	c.sdk = mcp.NewClient(&mcp.Implementation{Name: "osr", Version: release.Current().Version}, &mcp.ClientOptions{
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

// retire leaves a session to the calls that are under way in it. Later ones open another.
func (c *Client) retire(s *session) {
	c.forget(s)
	go s.Close() //nolint:errcheck // It waits for those calls, and run waits for it.
}

// replaceIfHung tells a slow tool from a child that answers nothing any more, and retires only that.
func (c *Client) replaceIfHung(s *session) {
	if s.doubted.Swap(true) {
		return
	}
	defer s.doubted.Store(false)
	ctx, cancel := context.WithTimeout(c.life, c.hungAfter)
	defer cancel()
	if _, err := s.ListTools(ctx, nil); errors.Is(err, context.DeadlineExceeded) {
		c.retire(s)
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
	process := &child{server: c.server}
	if c.isChild() {
		transport = process
	}
	opened, err := c.sdk.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		return opened, nil
	}
	if said := process.said.String(); said != "" {
		err = fmt.Errorf("%w; it said: %s", err, said)
	}
	failure := trace.Seen().Failure(ctx, err)
	failure.Billable = false
	if c.isChild() && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failure.Detail = "its server's command did not start"
	}
	return nil, failure
}
