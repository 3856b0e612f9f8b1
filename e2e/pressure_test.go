//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const word = `data: {"choices":[{"index":0,"delta":{"content":"word "}}]}` + "\n\n"

// startPausing is a provider whose streams stop after their first word. Each goes on when it is sent a release.
func startPausing(t *testing.T) (url string, release chan struct{}) {
	release = make(chan struct{}, 100)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A short one gets an answer too.
		request := gjson.ParseBytes(body)
		if !request.Get("stream").Bool() {
			complete(w, request)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, word)
		w.(http.Flusher).Flush()
		select {
		case <-release:
			stream(w, request)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(provider.Close)
	return provider.URL, release
}

// openStreams returns once each has begun. The channel gets each when it ends.
func openStreams(t *testing.T, g *gateway, n int) <-chan reply {
	ended := make(chan reply, n)
	for range n {
		response, err := open(t.Context(), g.url+"/v1/chat/completions", clientKey, chat("echo", true)) //nolint:bodyclose // Its reader does.
		must(t, err)
		go func() {
			defer response.Body.Close()
			text, _ := io.ReadAll(response.Body) // What arrived tells whether it is whole.
			ended <- reply{response.StatusCode, response.Header, text}
		}()
	}
	return ended
}

func TestSIGTERMDrainsStreamsWithinItsBound(t *testing.T) {
	provider, release := startPausing(t)
	g := startGateway(t, "limits: {drain: 5s}"+fmt.Sprintf(scriptedConfig, provider))
	ended := openStreams(t, g, 5)

	must(t, g.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "the gateway takes no new requests", func() bool { return !answers(g.url + "/readyz") })
	var finished []reply
	for range 4 {
		release <- struct{}{}
		finished = append(finished, <-ended)
	}
	eventually(t, "the gateway ends, although one stream never does", g.ended)

	endless, rows := <-ended, g.ledger(t)
	wantAllWhole(t, finished)
	wantRows(t, rows, finished)
	if endless.whole() || paidRows(rows) != 5 || !g.cmd.ProcessState.Success() {
		t.Errorf("the last stream is %v, the rows %+v and the exit %v; want it cut, recorded, and 0", endless, rows, g.cmd.ProcessState)
	}
}

func TestReloadsUnderLoadDropNothing(t *testing.T) {
	g := startGateway(t, fmt.Sprintf(scriptedConfig, startProvider(t).url))
	file := filepath.Join(g.dir, "osr.yaml")
	text, err := os.ReadFile(file)
	must(t, err)
	load := startLoad(t, 16, clientKey, "echo", g)
	for i := range 15 {
		name := fmt.Sprint("added-", i)
		next := strings.Replace(string(text), "catalogue:\n", "catalogue:\n  - {id: "+name+", kind: model, provider: scripted}\n", 1)
		for _, version := range []string{"catalogue: [broken", next} {
			must(t, os.WriteFile(file+".new", []byte(version), 0o600))
			must(t, os.Rename(file+".new", file))
			must(t, g.cmd.Process.Signal(syscall.SIGHUP))
			load.await(t, 20, "in", func(reply) bool { return true })
		}
		eventually(t, name+" is served", func() bool { return answers(g.url + "/v1/models/" + name) })
	}
	replies := load.stop()
	wantAllWhole(t, replies)
	wantRows(t, g.ledger(t), replies)
}

// begin sends the head of a request and the start of its body, and no more.
func begin(t *testing.T, g *gateway, length int, start string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute))) // Less than a client gets for its body.
	_, err = fmt.Fprintf(conn, "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", length, start)
	must(t, err)
	return conn
}

func wantRefusal(t *testing.T, conn net.Conn, status int, code string) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // The code shows whether it arrived.
	if r := (reply{response.StatusCode, response.Header, text}); r.status != status || r.code() != code {
		t.Errorf("the reply is %v, want %d %s", r, status, code)
	}
}

func TestRequestsBeyondTheLimitAreRefusedAtOnce(t *testing.T) {
	provider, release := startPausing(t)
	g := startGateway(t, "limits: {max_requests: 4}"+fmt.Sprintf(scriptedConfig, provider))
	ended := openStreams(t, g, 4)

	if r := g.ask(t, clientKey, chat("echo", false)); r.status != 503 || r.code() != "overloaded" || r.header.Get("Retry-After") != "1" {
		t.Errorf("a fifth request gets %v, want 503 with Retry-After", r)
	}
	wantRefusal(t, begin(t, g, 1000, ""), 503, "overloaded")
	if !answers(g.url + "/healthz") {
		t.Error("the probe is refused too")
	}

	release <- struct{}{}
	wantAllWhole(t, []reply{<-ended})
	eventually(t, "there is room again", func() bool { return g.ask(t, clientKey, chat("echo", false)).whole() })
}

func TestSlowSendersHoldBoundedMemory(t *testing.T) {
	g := startGateway(t, "limits: {max_body_mib: 1, max_held_mib: 1}"+fmt.Sprintf(scriptedConfig, startProvider(t).url))
	large := strings.Replace(chat("echo", false), "Hi", strings.Repeat("Hi there. ", 20_000), 1)
	var slow []net.Conn
	eventually(t, "slow senders leave no room for a large request", func() bool {
		if len(slow) < 50 {
			slow = append(slow, begin(t, g, 250_000, "{"))
		}
		return g.ask(t, clientKey, large).code() == "overloaded"
	})
	wantAllWhole(t, []reply{g.ask(t, clientKey, chat("echo", false))})

	for _, conn := range slow {
		conn.Close()
	}
	eventually(t, "there is room again", func() bool { return g.ask(t, clientKey, large).whole() })
}

func TestASlowReaderHoldsBackItsProvider(t *testing.T) {
	const mostSent = 200 << 20 // Far more than the sockets between them hold.
	blocked, sent := make(chan bool, 1), atomic.Int64{}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		event := strings.Replace(word, "word ", strings.Repeat("word ", 2000), 1)
		var err error
		for err == nil && sent.Add(int64(len(event))) < mostSent {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * time.Second))
			_, err = io.WriteString(w, event)
		}
		blocked <- err != nil
	}))
	t.Cleanup(provider.Close)
	g := startGateway(t, fmt.Sprintf(scriptedConfig, provider.URL))

	request := chat("echo", true)
	conn := begin(t, g, len(request), request)
	if !<-blocked || sent.Load() < 1<<20 {
		t.Errorf("the provider sent %d bytes for a client that read none; want it to start, and be held back", sent.Load())
	}
	conn.Close()
	eventually(t, "the request is recorded", func() bool { return paidRows(g.ledger(t)) == 1 })
}

func TestInputPastALimitIsRefused(t *testing.T) {
	provider := startProvider(t)
	g := startGateway(t, fmt.Sprintf(scriptedConfig, provider.url))
	wantRefusal(t, begin(t, g, 1<<40, "{"), 413, "request_too_large")
	for status, field := range map[int]string{
		400: strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000),
		413: "[" + strings.Repeat("0,", 1_000_000) + "0]",
	} {
		if r := g.ask(t, clientKey, `{"extra":`+field+","+chat("echo", false)[1:]); r.status != status {
			t.Errorf("%.10s... gets %v, want %d", field, r, status)
		}
	}
	if r := g.ask(t, strings.Repeat("k", 100_000), chat("echo", false)); r.status != 431 {
		t.Errorf("a long header gets %v, want 431", r)
	}
	if calls := len(provider.requests()); calls != 0 {
		t.Errorf("the provider got %d calls", calls)
	}
}
