package mcpclient

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// exitTime is how long a child has to exit before each firmer request.
const exitTime = 2 * time.Second

// A child is the transport to a server's process. It stands in for the SDK's own, which
// hangs up at a stray line of output, and outwaits any deadline if the process stops reading.
type child struct {
	server Server
	// said has what it printed beside the protocol.
	said tail

	cmd       *exec.Cmd
	terminate context.CancelFunc
	input     io.WriteCloser
	output    *bufio.Scanner
	unread    []byte
}

// Connect starts the process, which lasts until Close.
func (c *child) Connect(ctx context.Context) (mcp.Connection, error) {
	life, terminate := context.WithCancel(context.WithoutCancel(ctx))
	c.cmd = exec.CommandContext(life, c.server.Command[0], c.server.Command[1:]...)
	c.terminate = terminate
	// A nil Env would hand over osr's own, with every provider's key.
	c.cmd.Env = append([]string{}, c.server.Env...)
	c.cmd.Dir = c.server.Dir
	c.cmd.Stderr = &c.said
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay = exitTime
	output, err := c.cmd.StdoutPipe()
	if err == nil {
		c.input, err = c.cmd.StdinPipe()
	}
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		terminate()
		return nil, err
	}
	c.output = bufio.NewScanner(output)
	c.output.Buffer(nil, int(c.server.MaxBody))
	connection, err := (&mcp.IOTransport{Reader: io.NopCloser(c), Writer: c, MaxLineLength: -1}).Connect(ctx)
	return pipe{connection}, err
}

// Read yields the lines that are messages. Many servers also print a greeting, or their log.
func (c *child) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		if !c.output.Scan() {
			return 0, cmp.Or(c.output.Err(), io.EOF)
		}
		if line := strings.TrimSpace(c.output.Text()); gjson.Valid(line) && gjson.Get(line, "jsonrpc").Exists() {
			c.unread = []byte(line + "\n")
		} else {
			fmt.Fprintln(&c.said, line)
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *child) Write(p []byte) (int, error) { return c.input.Write(p) }

// Close ends the process: by the end of its input, else by SIGTERM, else by force.
func (c *child) Close() error {
	defer c.terminate()
	defer time.AfterFunc(exitTime, c.terminate).Stop()
	return errors.Join(c.input.Close(), c.cmd.Wait())
}

// A pipe is a connection to a child.
type pipe struct{ mcp.Connection }

// sentKey finds a flag in a request's context, which is raised once the child may have got the request.
type sentKey struct{}

// Write returns when ctx ends. The message is still written whole, since half of one would garble the next.
func (p pipe) Write(ctx context.Context, message jsonrpc.Message) (err error) {
	written := make(chan error, 1)
	go func() { written <- p.Connection.Write(ctx, message) }()
	select {
	case err = <-written:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if sent, ok := ctx.Value(sentKey{}).(*atomic.Bool); ok && !errors.Is(err, syscall.EPIPE) {
		sent.Store(true)
	}
	return err
}

// A tail keeps the end of what a child prints, to say why it did not start.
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
