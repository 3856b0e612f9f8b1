//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"osr/internal/gatewaytest"
)

// faults fail before any content, each in its own way.
func faults() map[string]func(w http.ResponseWriter, r *http.Request, streams bool) {
	start := func(w http.ResponseWriter, streams bool) {
		w.Header().Set("Content-Type", map[bool]string{true: "text/event-stream", false: "application/json"}[streams])
		w.(http.Flusher).Flush()
	}
	raw := func(w http.ResponseWriter, use func(*net.TCPConn)) {
		if conn, _, err := w.(http.Hijacker).Hijack(); err == nil {
			use(conn.(*net.TCPConn))
			conn.Close()
		}
	}
	return map[string]func(http.ResponseWriter, *http.Request, bool){
		"hangs": func(_ http.ResponseWriter, r *http.Request, _ bool) { <-r.Context().Done() },
		"trickles": func(w http.ResponseWriter, r *http.Request, streams bool) {
			for start(w, streams); r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
				fmt.Fprint(w, map[bool]string{true: ": wait\n\ndata: {\"choices\":[]}\n\n", false: " "}[streams])
				w.(http.Flusher).Flush()
			}
		},
		"resets": func(w http.ResponseWriter, _ *http.Request, _ bool) {
			raw(w, func(conn *net.TCPConn) { _ = conn.SetLinger(0) })
		},
		"breaks off after its preamble": func(w http.ResponseWriter, _ *http.Request, streams bool) {
			start(w, streams)
			fmt.Fprint(w, map[bool]string{true: "data: {\"choices\":[{\"index\":0,\"delta\":{\"role\":\"assistant\"}}]}\n\n", false: `{"choices":[`}[streams])
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
		"speaks no HTTP": func(w http.ResponseWriter, _ *http.Request, _ bool) {
			raw(w, func(conn *net.TCPConn) { fmt.Fprint(conn, "\x00\xff garbage\r\n\r\n") })
		},
		"sends garbage": func(w http.ResponseWriter, _ *http.Request, streams bool) {
			start(w, streams)
			fmt.Fprint(w, "data: <html>\xff{]\n\n")
		},
		"sends an error as a success": func(w http.ResponseWriter, _ *http.Request, _ bool) {
			respond(w, http.StatusOK, object{"error": object{"message": "Overloaded.", "type": "server_error"}})
		},
		"sends nothing": func(w http.ResponseWriter, _ *http.Request, streams bool) { start(w, streams) },
		"never stops": func(w http.ResponseWriter, _ *http.Request, streams bool) {
			start(w, streams)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
			}
		},
		"is down": func(w http.ResponseWriter, _ *http.Request, _ bool) {
			http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
		},
	}
}

const faultyConfig = `
limits: {max_body_mib: 1}
providers:
  - {id: faulty, base_url: "%s/v1", api_key_env: PROVIDER_KEY, timeouts: {first_token: 300ms}}
  - {id: healthy, base_url: "%s/v1", api_key_env: PROVIDER_KEY}
catalogue:
  - {id: favourite, kind: model, provider: faulty, price: {input: 0.1, output: 0.1}, quality: 0.99}
  - {id: second, kind: model, provider: healthy, price: {input: 1, output: 2}, quality: 0.5}
`

// TestNoClientSeesAFaultyProvider lets the best entry fail always, and flap, which keeps its breaker from hiding it.
func TestNoClientSeesAFaultyProvider(t *testing.T) {
	for name, fault := range faults() {
		for habit, every := range map[string]int64{"always": 1, "now and then": 3} {
			t.Run(name+" "+habit, func(t *testing.T) {
				healthy := startProvider(t)
				var calls, plain, streamed atomic.Int64
				faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if calls.Add(1)%every != 0 {
						healthy.ServeHTTP(w, r)
						return
					}
					body, _ := io.ReadAll(r.Body) // A short one fails in its own way.
					streams := bytes.Contains(body, []byte(`"stream":true`))
					map[bool]*atomic.Int64{true: &streamed, false: &plain}[streams].Add(1)
					fault(w, r, streams)
				}))
				t.Cleanup(faulty.Close)
				g := startGateway(t, fmt.Sprintf(faultyConfig, faulty.URL, healthy.url))

				// One of each goes first, since the router soon learns to avoid the entry.
				var replies []reply
				for _, stream := range []bool{true, false} {
					calls.Store(every - 1)
					replies = append(replies, g.ask(t, clientKey, chat("auto", stream)))
				}
				load := startLoad(t, 8, clientKey, "auto", g)
				load.await(t, 60, "in", func(reply) bool { return true })
				wantAllWhole(t, append(replies, load.stop()...))
				if plain.Load() == 0 || streamed.Load() == 0 {
					t.Errorf("the fault met %d plain and %d streamed calls, want both", plain.Load(), streamed.Load())
				}
			})
		}
	}
}

// TestNoRuleCapOrBudgetIsEverCrossed runs the seeded property test of that name against the binary.
func TestNoRuleCapOrBudgetIsEverCrossed(t *testing.T) {
	test := exec.Command("go", "test", "-count=1", "-v", "-run", "^"+t.Name()+"$", "osr/internal/server")
	test.Env = append(os.Environ(), gatewaytest.BinaryVariable+"="+binary)
	if out, err := test.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Fatalf("%v\n%s", err, out)
	}
}
