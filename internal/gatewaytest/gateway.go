// Package gatewaytest runs the real gateway, in front of scripted providers, for tests that cross real sockets.
package gatewaytest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/ledgertest"
	"osr/internal/server"
	"osr/ledger"
)

// A Gateway is a running gateway with a ledger of its own.
type Gateway struct {
	URL    string
	File   string
	Engine *engine.Engine
	Ledger *ledger.Ledger
	// Stop shuts it down. The end of the test does so too.
	Stop func()

	t   testing.TB
	log lockedBuffer
}

// Start runs a gateway with a configuration in which $1, $2 and so on stand for the providers' addresses.
func Start(t testing.TB, configuration string, providers ...*Provider) *Gateway {
	t.Helper()
	return StartFile(t, write(t, configuration, providers))
}

func write(t testing.TB, configuration string, providers []*Provider) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), configs.DefaultFile)
	for i, p := range providers {
		configuration = strings.ReplaceAll(configuration, "$"+string(rune('1'+i)), p.URL)
	}
	Must(t, os.WriteFile(file, []byte(configuration), 0o600))
	return file
}

// StartFile runs a gateway from a file, such as that of one that was stopped.
func StartFile(t testing.TB, file string) *Gateway {
	t.Helper()
	return start(t, configs.Source{File: file, Database: ledgertest.Database(t, file)})
}

// Replica returns a gateway that a follow-up may reach: on PostgreSQL a new one that shares only the database, and otherwise g.
func (g *Gateway) Replica() *Gateway {
	g.t.Helper()
	if database := g.Engine.Config().Database; database != "" {
		return start(g.t, configs.Source{File: g.File, Database: database, DataDir: g.t.TempDir()})
	}
	return g
}

func start(t testing.TB, source configs.Source) *Gateway {
	t.Helper()
	g := &Gateway{File: source.File, t: t}
	log := slog.New(slog.NewTextHandler(&g.log, nil))
	config, err := configs.Load(t.Context(), source)
	Must(t, err)
	g.Ledger, err = ledger.Open(t.Context(), config.Ledger())
	Must(t, err)
	g.Engine, err = engine.New(t.Context(), config, g.Ledger, log)
	Must(t, err)
	g.Engine.FollowPeers()
	front := httptest.NewServer(server.New(g.Engine, g.Ledger, log))
	g.URL = front.URL
	g.Stop = sync.OnceFunc(func() {
		front.CloseClientConnections()
		front.Close()
		Must(t, errors.Join(g.Engine.Close(), g.Ledger.Close()))
	})
	t.Cleanup(g.Stop)
	return g
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Reply is a whole response from the gateway.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Get returns a field of the reply's body.
func (r Reply) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Entry returns the entry that answered.
func (r Reply) Entry() string { return r.Header.Get("X-OSR-Entry") }

// ID returns the request's id.
func (r Reply) ID() string { return r.Header.Get("X-OSR-Request-Id") }

// Events returns the data of a stream's events.
func (r Reply) Events() []string {
	var events []string
	for line := range strings.Lines(r.Body) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, strings.TrimSpace(data))
		}
	}
	return events
}

// Text returns the answer's content, streamed or not.
func (r Reply) Text() string {
	text := ""
	for _, event := range r.Events() {
		text += gjson.Get(event, "choices.0.delta.content").Str
	}
	if r.Events() == nil {
		return r.Get("choices.0.message.content").Str
	}
	return text
}

// Code returns the code of the reply's error, streamed or not.
func (r Reply) Code() string {
	if events := r.Events(); events != nil {
		return gjson.Get(events[len(events)-1], "error.code").Str
	}
	return r.Get("error.code").String()
}

// Prompt returns a request for a model with one message, and further fields given as JSON members.
func Prompt(model, text string, fields ...string) string {
	members := append([]string{`"model":` + Quote(model), `"messages":[{"role":"user","content":` + Quote(text) + `}]`}, fields...)
	return "{" + strings.Join(members, ",") + "}"
}

// Open sends a request, with headers given as names and values in turn, and returns the response unread.
func (g *Gateway) Open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	return http.DefaultClient.Do(request)
}

// Do sends a request and reads its response. It may be called from any goroutine.
func (g *Gateway) Do(method, path, body string, headers ...string) Reply {
	g.t.Helper()
	response, err := g.Open(g.t.Context(), method, path, body, headers...)
	if err != nil {
		g.t.Error(err)
		return Reply{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		g.t.Error(err)
	}
	return Reply{response.StatusCode, response.Header, string(text)}
}

// Chat sends a chat completion.
func (g *Gateway) Chat(body string, headers ...string) Reply {
	g.t.Helper()
	return g.Do(http.MethodPost, "/v1/chat/completions", body, headers...)
}

// Key makes a key and returns the header that presents it.
func (g *Gateway) Key(name string, terms ledger.Terms) []string {
	g.t.Helper()
	secret, err := g.Ledger.CreateKey(g.t.Context(), name, terms)
	Must(g.t, err)
	return []string{"Authorization", "Bearer " + secret}
}

// Rows returns the ledger's requests, oldest first.
func (g *Gateway) Rows() []*ledger.Request {
	g.t.Helper()
	var rows []*ledger.Request
	Must(g.t, g.Ledger.Requests(g.t.Context(), ledger.Filter{}, func(r *ledger.Request) error {
		rows = append(rows, r)
		return nil
	}))
	return rows
}

// Row returns a reply's row of the ledger.
func (g *Gateway) Row(r Reply) *ledger.Request {
	g.t.Helper()
	row, err := g.Ledger.Request(g.t.Context(), r.ID(), nil)
	Must(g.t, err)
	return row
}

// Stored stops the gateway, and returns the bytes of its ledger: the file itself, or a backup of PostgreSQL.
func (g *Gateway) Stored() string {
	g.t.Helper()
	file := g.Engine.Config().LedgerFile()
	if g.Engine.Config().Database != "" {
		file = filepath.Join(g.t.TempDir(), "backup.db")
		Must(g.t, g.Ledger.Backup(g.t.Context(), file))
	}
	g.Stop()
	stored, err := os.ReadFile(file)
	Must(g.t, err)
	return string(stored)
}

// Log returns what the gateway has logged.
func (g *Gateway) Log() string {
	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	return g.log.text.String()
}

// Eventually waits for something that happens beside the test. Its limit is only there to end a test that has failed.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
