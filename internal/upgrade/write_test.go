package upgrade

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/corpus"
	gt "osr/internal/gatewaytest"
	"osr/internal/habit"
	"osr/internal/learning"
	"osr/internal/ledgertest"
	"osr/internal/offload"
	"osr/internal/relevance"
	"osr/internal/roster"
	"osr/internal/search"
	"osr/internal/verify"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/internal/wire/responses"
	"osr/ledger"
	"osr/router/learn"
)

var newFixture = flag.String("write", "", "write a new fixture with this `name` into testdata")

// TestWrite stores one of everything, as this version of osr does.
func TestWrite(t *testing.T) {
	if *newFixture == "" {
		t.Skip("it runs only with -write")
	}
	dir := filepath.Join("testdata", *newFixture)
	if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, and a fixture is never rewritten; choose another name", dir)
	}
	s := newSite(t)
	config, embedded := s.config(t), writeFiles(t, s)
	// The ledger's times then lie in the past on any machine, and are the same on every run.
	synctest.Test(t, func(t *testing.T) { writeLedger(t, s, embedded) })
	writePeers(t, config)
	put(t, filepath.Join(s.dataDir, postgresDump), dumpOf(t, filepath.Join(s.dataDir, "ledger.db")))

	eachFile(t, s.dataDir, func(name string, data []byte) {
		if strings.HasSuffix(name, ".db") || name == postgresDump {
			var zipped bytes.Buffer
			w := gzip.NewWriter(&zipped)
			_, err := w.Write(data)
			must(t, errors.Join(err, w.Close()))
			name, data = name+".gz", zipped.Bytes()
		}
		put(t, filepath.Join(dir, name), data)
	})
}

// dumpOf moves a ledger into PostgreSQL, and returns what pg_dump makes of it.
func dumpOf(t *testing.T, file string) []byte {
	database := ledgertest.Database(t, file)
	if database == "" {
		t.Fatalf("a fixture has a ledger of PostgreSQL too; name a server in %s, and put pg_dump on the PATH", ledgertest.Variable)
	}
	from := sure(ledger.Open(t.Context(), file))(t)
	must(t, errors.Join(from.MoveTo(t.Context(), open(t, database), func(int) {}), from.Close()))
	schema := sure(url.Parse(database))(t).Query().Get("search_path")
	dump := exec.Command("pg_dump", "--inserts", "--no-owner", "--schema", schema, os.Getenv(ledgertest.Variable))
	dump.Stderr = t.Output()
	return sure(dump.Output())(t)
}

// writeFiles stores the prices, a result, the index and the entries' vectors. It returns a prompt that has a vector.
func writeFiles(t *testing.T, s site) *relevance.Prompt {
	ctx, config := t.Context(), s.config(t)
	prices := sure(catalogue.ParsePrices([]byte(`[
		{"id": "openai", "models": [{"id": "fixture-1", "match": {"equals": "fixture-one"}, "context_window": 9000, "prices": {
			"input_mtok": {"base": 1, "tiers": [{"start": 5000, "price": 2}]}, "output_mtok": 4,
			"cache_read_mtok": 0.1, "cache_write_mtok": 1.25, "requests_kcount": 3}}]}]`), written()))(t)
	resold := sure(catalogue.ParsePrices([]byte(`{"fixture-2": {"litellm_provider": "acme", "input_cost_per_token": 5e-7,
		"output_cost_per_token": 1e-6, "max_output_tokens": 700, "supports_vision": true}}`), written()))(t)
	prices = prices.Merge(resold).Merge(catalogue.Qualities(map[string]float64{"fixture-1": 0.42}))
	put(t, filepath.Join(s.dataDir, "prices.json"), sure(json.Marshal(prices))(t))

	must(t, results(s).Put(ctx, "web", offload.New("A bulky result.", true)))

	var library search.Library
	docs := sure(library.Open(config, &config.Corpora[0]))(t)
	must(t, errors.Join(docs.Embed(ctx, corpus.Model{Name: "letters", Embedder: new(letters)}, nil), library.Close()))

	embedder, entries := newEmbedder(t, s.dataDir), tools()
	must(t, embedder.Prepare(ctx, []*catalogue.Entry{&entries[0], &entries[1]}, func(int, int) {}))
	return relevance.NewMatcher(entries, embedder).Match(ctx, catalogue.Tool, "Should I pack an umbrella for Bergen?", new(relevance.Memory)).Prompt
}

// A detour sends every request to one test server.
type detour struct{ to *url.URL }

func (d detour) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Host = d.to.Host
	return http.DefaultTransport.RoundTrip(r)
}

// askPeers has the configuration's server, which offers one tool, and its agent say what they offer.
func askPeers(t *testing.T, config *configs.Config, tool string) map[string]error {
	t.Helper()
	server, agent := gt.NewToolServer(t).Offer(tool, "Books a meeting room", ""), gt.NewTravelAgent(t)
	toServer, toAgent := detour{sure(url.Parse(server.URL))(t)}, detour{sure(url.Parse(agent.URL))(t)}
	r := roster.New(func(e *catalogue.Entry) http.RoundTripper {
		if e.Kind == catalogue.Agent {
			return toAgent
		}
		return toServer
	}, func(*roster.Listing) error { return nil }, slog.New(slog.DiscardHandler))
	defer r.Close()
	must(t, r.Configure(config))
	return r.Refresh(t.Context())
}

func writePeers(t *testing.T, config *configs.Config) {
	for _, err := range askPeers(t, config, "book_room") {
		must(t, err)
	}
}

func writeLedger(t *testing.T, s site, embedded *relevance.Prompt) {
	ctx, book := t.Context(), open(t, filepath.Join(s.dataDir, "ledger.db"))
	must(t, book.Record(ctx, &ledger.Request{
		ID: "pruned", Time: time.Now(), Kind: catalogue.Model, Key: "web", Route: ledger.Observed, Entry: "big", Status: 200,
		Cost: catalogue.USD(2), Baseline: catalogue.USD(2), Alternative: catalogue.USD(0.5), AlternativeEntry: "small",
	}))
	sure(book.CreateKey(ctx, "old", ledger.Terms{}))(t)
	must(t, book.RevokeKey(ctx, "old"))
	put(t, filepath.Join(s.dataDir, keySecret), []byte(sure(book.CreateKey(ctx, "web", webTerms()))(t)))
	time.Sleep(time.Until(written()))
	must(t, book.Tend(ctx, 24*time.Hour))

	full := fullRequest()
	full.Features = sure(featuresOf(0).MarshalBinary())(t)
	must(t, book.Record(ctx, full, sure(learning.Calls(full.ID, full.Time, []learn.Outcome{
		{Prior: priors()[0], Observed: true, Failed: true},
		{Prior: priors()[1], Observed: true, Defective: true, OutputTokens: 40, Latency: 3 * time.Second},
	}))(t)))
	trace := search.NewTrace(habit.Setting{Key: "web", Client: "editor", Model: "big"}, "docs/fts", &search.Scope{Shape: corpus.Words}, search.Pointers)
	trace.Hinted = true
	must(t, book.Record(ctx, &ledger.Request{
		ID: "search", Time: time.Now(), Kind: catalogue.Search, Key: "web", Route: ledger.Routed, Entry: "docs/fts", Status: 200,
		Features: sure(json.Marshal(trace))(t),
	}, sure(learning.Hint("search", time.Now(), trace.Hint()))(t)))
	must(t, book.Record(ctx, &ledger.Request{
		ID: "tool", Time: time.Now(), Kind: catalogue.Tool, Key: "web", Route: ledger.Named, Entry: "mail", Status: 200,
		Features: sure(relevance.Seeking(featuresOf(1), relevance.Keywords(catalogue.Tool, "Remind Ana of the invoices")).MarshalBinary())(t),
	}))
	writeShelves(t, book)
	lost := &ledger.Request{ID: "lost", Time: time.Now(), Kind: catalogue.Model, Key: "web", Route: ledger.Routed, Status: 500, Error: "lost", Cost: catalogue.USD(0.1)}
	must(t, book.Reserve(ctx, lost, catalogue.USD(0.75), ledger.Budgets{}))
	sure(book.Admit(ctx, time.Now(), "web", webTerms(), 9000))(t)

	learner := writeLessons(t, book, embedded, trace)
	put(t, filepath.Join(s.dataDir, exportedState), sure(learner.State().MarshalBinary())(t))

	// These come after the last roll-up.
	sure(book.Summary(ctx, ledger.Filter{}))(t)
	must(t, book.Record(ctx, &ledger.Request{ID: "failed", Time: time.Now(), Kind: catalogue.Model, Route: ledger.Routed, Status: 503, Cost: catalogue.USD(0.25)}))
}

// writeLessons logs every type of outcome. The last few come after the checkpoint.
func writeLessons(t *testing.T, book *ledger.Ledger, embedded *relevance.Prompt, trace *search.Trace) *learning.Learner {
	ctx := t.Context()
	learner := sure(learning.Open(ctx, book))(t)
	step := func(err error) {
		t.Helper()
		must(t, err)
		time.Sleep(time.Second)
	}
	imported := learn.NewState()
	must(t, imported.UnmarshalBinary(sure(learner.State().MarshalBinary())(t)))
	imported.Learn(learn.Outcome{Features: featuresOf(1), Prior: learn.Prior{Entry: "gone", Quality: 0.5}, Time: time.Now(), Graded: true})
	step(learner.Import(ctx, imported))

	// Small is good at all but proofs, which only the words of the prompts can tell.
	var rows []learn.Outcome
	for i := range 36 {
		f := featuresOf(i % 3)
		rows = append(rows,
			learn.Outcome{Features: f, Prior: priors()[0], Graded: true, Score: float64(min(i%7, 1)), Observed: true, OutputTokens: 900, Latency: 9 * time.Second},
			learn.Outcome{Features: f, Prior: priors()[1], Graded: true, Score: float64(min(i%3, 1)), Observed: true, OutputTokens: 30 + 100*(i%3)})
	}
	seeking := relevance.Seeking(featuresOf(1), embedded)
	_, err := learner.Train(ctx, append(rows,
		learn.Outcome{Features: seeking, Prior: learn.Prior{Entry: relevance.Nothing}, Graded: true},
		learn.Outcome{Features: seeking, Prior: learn.Prior{Entry: "weather"}, Graded: true, Score: 1}))
	step(err)
	step(learner.Reset(ctx, "gone"))
	step(learner.Grade(ctx, "full", &priors()[1], learning.FromJudge, 1))
	step(learner.SetFrozen(ctx, true))
	step(learner.Grade(ctx, "tool", &learn.Prior{Entry: "mail"}, learning.FromJudge, 1))
	step(learner.SetFrozen(ctx, false))

	step(learner.Grade(ctx, "full", &priors()[1], learning.FromFeedback, 0.25))
	step(learner.Grade(ctx, "tool", &learn.Prior{Entry: "mail"}, learning.FromFeedback, 1))
	step(learner.GradeSearch(ctx, "search", learning.FromFeedback, 0.75, trace.Feedback(0.75), trace.Hint()))
	return learner
}

func writeShelves(t *testing.T, book *ledger.Ledger) {
	ctx, now := t.Context(), time.Now()
	memory, author := conversation.NewMemory(book.Secret(), book.Shelf("conversations")), conversation.Author{Entry: "small", Provider: "rack"}
	memory.Remember(now, memory.Recall(ctx, now, "web", "", conversations()[0]), author, 2000)
	memory.RememberSeals("web", []string{"sealed"}, conversation.Source{Author: author, PII: []string{"EMAIL"}, Injection: true})

	retrieved := verify.Memory{Shelf: book.Shelf("retrieved")}
	must(t, retrieved.Add(ctx, now, verify.Caller{Key: "web", Client: "editor"}, verify.Source{Path: "leave.md", Text: "Thirty days.", OnPrem: true}))
	must(t, sharedResults(book).Put(ctx, "web", offload.New("A shared result.", false)))

	turn := sure(bridge.Read(wire.Responses, []byte(`{"model": "auto", "input": "My boat is called Petrel."}`), http.Header{}))(t)
	answer := `{"id": "resp_1", "output": [{"id": "msg_1", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "A fine name."}]}]}`
	must(t, book.Shelf("transcripts").Put(ctx, "web", responses.Records(turn.Request, []byte(answer), true), 1<<20))
}
