package upgrade

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/offload"
	"osr/internal/relevance"
	"osr/internal/roster"
	"osr/internal/search"
)

func TestPricesV1(t *testing.T) {
	file := filepath.Join(restore(t, "v1").dataDir, "prices.json")
	var stored *catalogue.Prices
	must(t, json.Unmarshal(sure(os.ReadFile(file))(t), &stored))
	// An update keeps what was there.
	update := sure(catalogue.ParsePrices([]byte(`{"fixture-3": {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6}}`), written()))(t)
	must(t, json.Unmarshal(sure(json.Marshal(stored.Merge(update)))(t), &stored))

	list := catalogue.Builtin().With(stored)
	first, _ := list.Find("fixture-one")
	second, _ := list.Find("fixture-2")
	same(t, "the models", []catalogue.Entry{first, second}, []catalogue.Entry{{
		ID: "fixture-1", Kind: "model", Provider: "openai", Model: "fixture-1", PriceDate: "2000-01-03", ContextWindow: 9000,
		Price: catalogue.Price{
			Rates: catalogue.Rates{Input: 1, Output: 4, CachedInput: new(0.1), CacheWrite: new(1.25)}, PerCall: 0.003,
			Tiers: []catalogue.Tier{{Above: 5000, Rates: catalogue.Rates{Input: 2, Output: 4, CachedInput: new(0.1), CacheWrite: new(1.25)}}},
		},
	}, {
		ID: "fixture-2", Kind: "model", Provider: "acme", Model: "fixture-2", PriceDate: "2000-01-03", MaxOutput: 700,
		Price: catalogue.Price{Rates: catalogue.Rates{Input: 0.5, Output: 1}}, Capabilities: []catalogue.Capability{"vision"},
	}})
	same(t, "models and a quality", []any{stored.Len(), list.Quality("fixture-1")}, []any{3, 0.42})
}

// raise gives a JSON file the next version.
func raise(t *testing.T, file string) {
	t.Helper()
	put(t, file, []byte(strings.Replace(string(sure(os.ReadFile(file))(t)), `"version":1`, `"version":2`, 1)))
}

func TestNewerPricesAreRefused(t *testing.T) {
	s := restore(t, "v1")
	file := filepath.Join(s.dataDir, "prices.json")
	raise(t, file)
	leftAlone(t, file, func() {
		_, err := configs.Load(t.Context(), configs.Source{File: s.file})
		wantRefusal(t, err)
	})
}

func (s site) index() string { return filepath.Join(s.dataDir, "indexes", "Hand_book-d0bd0e59.db") }

func (s site) corpus(t *testing.T) *corpus.Corpus {
	t.Helper()
	config, library := s.config(t), new(search.Library)
	t.Cleanup(func() { must(t, library.Close()) })
	return sure(library.Open(config, &config.Corpora[0]))(t)
}

func TestIndexV1(t *testing.T) {
	ctx, s, embedder := t.Context(), restore(t, "v1"), new(letters)
	docs, model, index := s.corpus(t), corpus.Model{Name: "letters", Embedder: embedder}, s.index()
	find := func(method corpus.Method, text string) (found []string, scores []float64) {
		for _, h := range sure(docs.Search(ctx, method, corpus.Query{Text: text, Top: 1}, model))(t).Hits {
			found, scores = append(found, fmt.Sprintf("%s %s %d-%d %q %q", h.Path, h.Date, h.StartLine, h.EndLine, h.Title, h.Text)), append(scores, h.Score)
		}
		return found, scores
	}
	generation := column(t, index, "SELECT generation FROM state")
	same(t, "the index", sure(docs.Update(ctx))(t), corpus.Stats{Documents: 2, Sections: 3, Embedded: 3, Embedder: "letters"})
	byWords, _ := find(corpus.FTS, "holidays")
	unspaced, _ := find(corpus.FTS, "重启")
	byMeaning, scores := find(corpus.Vector, "sickness manager")
	same(t, "the hits", slices.Concat(byWords, unspaced, byMeaning), []string{
		`2000-01-02-leave.md 2000-01-02 3-3 "Leave" "Everyone has thirty days of holiday."`,
		`ops/restart.txt 2000-01-03 1-2 "ops/restart.txt" "Drain the queue, then restart the worker.\n重启服务"`,
		`2000-01-02-leave.md 2000-01-02 7-7 "Leave > Sickness" "Tell your manager before ten."`,
	})
	same(t, "the similarity", scores, []float64{0.122151})
	same(t, "what was embedded", embedder.texts, []string{"sickness manager"})
	same(t, "the generation, which any change raises", column(t, index, "SELECT generation FROM state"), generation)

	must(t, os.Remove(filepath.Join(filepath.Dir(s.file), "docs", "ops", "restart.txt")))
	put(t, filepath.Join(filepath.Dir(s.file), "docs", "2000-02-01-new.md"), []byte("Restart nothing on Fridays.\n"))
	sure(docs.Update(ctx))(t)
	must(t, docs.Embed(ctx, model, nil))
	same(t, "the index after a change", sure(docs.Update(ctx))(t), corpus.Stats{Documents: 2, Sections: 3, Embedded: 3, Embedder: "letters"})
	found, _ := find(corpus.Hybrid, "restart")
	same(t, "the hits after a change", found, []string{`2000-02-01-new.md 2000-02-01 1-1 "2000-02-01-new.md" "Restart nothing on Fridays."`})
}

// An index is read again only where files change, so it has to hold what today's code would put in it.
func TestIndexV1CutsDocumentsAsToday(t *testing.T) {
	const rows = `SELECT concat_ws(' ', path, size, changed, day, digest, line, end_line, title, text, length, length(data))
		FROM sections s JOIN files f ON f.id = s.id >> 32 JOIN vectors USING (digest) ORDER BY path, line`
	fresh := newSite(t)
	must(t, fresh.corpus(t).Embed(t.Context(), corpus.Model{Name: "letters", Embedder: new(letters)}, nil))
	old := column(t, restore(t, "v1").index(), rows)
	same(t, "the sections", column(t, fresh.index(), rows), old)
	same(t, "their number", len(old), 3)
}

func TestANewerIndexIsRefused(t *testing.T) {
	s := restore(t, "v1")
	index := s.index()
	execute(t, index, "PRAGMA user_version = 2")
	leftAlone(t, index, func() {
		_, err := s.corpus(t).Update(t.Context())
		wantRefusal(t, err)
	})
}

func TestVectorsV1(t *testing.T) {
	s, entries := restore(t, "v1"), append(tools(), catalogue.Entry{ID: "new", Kind: catalogue.Tool})
	newer := filepath.Join(s.dataDir, "relevance-2.vectors")
	put(t, newer, []byte("newer"))
	leftAlone(t, newer, func() {
		embedder, embedded := newEmbedder(t, s.dataDir), 0
		must(t, embedder.Prepare(t.Context(), []*catalogue.Entry{&entries[0], &entries[1], &entries[2]}, func(_, total int) { embedded = total }))
		same(t, "the entries that had to be embedded", embedded, 1)
		chance, _ := relevance.NewMatcher(entries, embedder).Match(t.Context(), catalogue.Tool, "rain", new(relevance.Memory)).Fit(&entries[0])
		same(t, "the log-odds that one fits", math.Log(chance/(1-chance)), -1.97076)
	})
}

func TestPeersV1(t *testing.T) {
	config := restore(t, "v1").config(t)
	offered := func() (lines []string) {
		for _, e := range sure(roster.Stored(config))(t).Config.Entries {
			if e.Kind == catalogue.Agent || e.Kind == catalogue.Tool {
				lines = append(lines, fmt.Sprintf("%s: %s %q %s", e.ID, e.Description, e.Examples, e.InputSchema))
			}
		}
		return lines
	}
	same(t, "what they offer", offered(), []string{
		"travel: Books flights and hotels for business trips\nBooking [\"Book a flight and a hotel for my trip\"] ",
		`book_room: Books a meeting room [] {"type":"object"}`,
	})
	must(t, askPeers(t, config, "cancel_room")["office"])
	same(t, "the server's next tool", offered()[1], `cancel_room: Books a meeting room [] {"type":"object"}`)
}

func TestANewerPeerIsRefused(t *testing.T) {
	s := restore(t, "v1")
	file := filepath.Join(s.dataDir, "peers", "26ac3d621a115d5695c61369.json")
	raise(t, file)
	leftAlone(t, file, func() {
		listing := sure(roster.Stored(s.config(t)))(t)
		same(t, "its tool is left out", listing.Item("book_room") == nil, true)
		wantRefusal(t, fmt.Errorf("%v", listing.Warnings))
		wantRefusal(t, askPeers(t, s.config(t), "cancel_room")["office"])
	})
}

func results(s site) offload.Store {
	return offload.Store{Dir: filepath.Join(s.dataDir, "results"), Keep: time.Hour, MaxBytes: 20}
}

func TestResultsV1(t *testing.T) {
	ctx, store := t.Context(), results(restore(t, "v1"))
	result := sure(store.Get(ctx, "web", "stored:hhbjklmcghhfgecl-onprem"))(t)
	same(t, "the text, and whether it stays on the premises", []any{result.Text, result.OnPrem()}, []any{"A bulky result.", true})

	// The store is too small for two results, yet it leaves those of a newer osr.
	newer, next := filepath.Join(store.Dir, "v2-result"), offload.New("The next result.", false)
	put(t, newer, []byte("A newer osr's result."))
	leftAlone(t, newer, func() { must(t, store.Put(ctx, "web", next)) })
	same(t, "the next result", sure(store.Get(ctx, "web", next.Path))(t).Text, "The next result.")
}
