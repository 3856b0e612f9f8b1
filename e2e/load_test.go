//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A reply is what a client got. Its status is 0 if the connection failed.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) id() string { return r.header.Get("X-OSR-Request-Id") }

func (r reply) code() string { return gjson.GetBytes(r.body, "error.code").Str }

// whole goes by the bytes: an answer is whole at its last byte or event, even if the connection breaks right after it.
func (r reply) whole() bool {
	return r.status == http.StatusOK && (json.Valid(r.body) || bytes.Contains(r.body, []byte("data: [DONE]")))
}

func (r reply) String() string { return fmt.Sprintf("%d %.300s", r.status, r.body) }

func chat(model string, stream bool) string {
	return fmt.Sprintf(`{"model":%q,"stream":%t,"max_tokens":%d,"messages":[{"role":"user","content":"Hi"}]}`, model, stream, scriptedOutput)
}

// open sends a request, a GET if it has no body, and returns the response unread.
func open(ctx context.Context, url, key, body string) (*http.Response, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	return http.DefaultClient.Do(request)
}

func send(t *testing.T, url, key, body string) reply {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	response, err := open(ctx, url, key, body)
	if err != nil {
		return reply{body: []byte(err.Error())}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // What arrived tells whether it is whole.
	return reply{response.StatusCode, response.Header, text}
}

func (g *gateway) ask(t *testing.T, key, body string) reply {
	return send(t, g.url+"/v1/chat/completions", key, body)
}

// A load is clients that ask again and again, half of them for streams.
type load struct {
	// stop ends it, and returns every reply.
	stop func() []reply

	mu      sync.Mutex
	replies []reply
}

// startLoad spreads its clients over the gateways.
func startLoad(t *testing.T, clients int, key, model string, gateways ...*gateway) *load {
	const mostEach = 20_000
	l, stopped := &load{}, make(chan struct{})
	var all sync.WaitGroup
	for i := range clients {
		url := gateways[i%len(gateways)].url + "/v1/chat/completions"
		all.Go(func() {
			for range mostEach {
				r := send(t, url, key, chat(model, i < clients/2))
				l.mu.Lock()
				l.replies = append(l.replies, r)
				l.mu.Unlock()
				pause := time.Duration(0)
				if !r.whole() {
					pause = 20 * time.Millisecond
				}
				select {
				case <-stopped:
					return
				case <-time.After(pause):
				}
			}
		})
	}
	l.stop = sync.OnceValue(func() []reply {
		close(stopped)
		all.Wait()
		return l.replies
	})
	t.Cleanup(func() { l.stop() })
	return l
}

// await returns once so many further replies have been of a sort.
func (l *load) await(t *testing.T, n int, what string, isOfSort func(reply) bool) {
	t.Helper()
	seen := -1
	eventually(t, fmt.Sprint(n, " more replies are ", what), func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		if seen >= 0 {
			n -= len(only(l.replies[seen:], isOfSort))
		}
		seen = len(l.replies)
		return n <= 0
	})
}

func only(replies []reply, keep func(reply) bool) []reply {
	return slices.DeleteFunc(slices.Clone(replies), func(r reply) bool { return !keep(r) })
}

func hasCode(code string) func(reply) bool { return func(r reply) bool { return r.code() == code } }

func wantAllWhole(t *testing.T, replies []reply) {
	t.Helper()
	if failed := only(replies, func(r reply) bool { return !r.whole() }); len(failed) > 0 {
		t.Errorf("%d of %d requests failed, the first with %v", len(failed), len(replies), failed[0])
	}
}

// wantRows checks that each whole answer of the model echo has exactly one row, with its cost.
func wantRows(t *testing.T, ledger []ledgerRow, replies []reply) {
	t.Helper()
	rows := map[string][]ledgerRow{}
	for _, row := range ledger {
		rows[row.ID] = append(rows[row.ID], row)
	}
	whole := only(replies, reply.whole)
	t.Logf("%d of %d answers arrived whole; the ledger has %d requests", len(whole), len(replies), len(rows))
	for _, r := range whole {
		want := ledgerRow{ID: r.id(), Entry: "echo", InputTokens: scriptedInput, OutputTokens: scriptedOutput, CostUSD: echoCost}
		if got := rows[r.id()]; len(got) != 1 || got[0] != want {
			t.Fatalf("rows = %+v, want exactly %+v", got, want)
		}
		delete(rows, r.id()) // So that two answers cannot share a row.
	}
}

// eventually waits for something that happens beside the test. Its limit is only there to end a test that has failed.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
