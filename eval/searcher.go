package eval

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"osr/configs"
	"osr/internal/embed"
	"osr/internal/engine"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/ledger"
)

// A searcher is a running engine, which searches need where routing does with a gateway.
type searcher struct {
	engine *engine.Engine
	// corpus is for the rows that name none.
	corpus string
	// terms has each key's rules and budgets. Its rates are for its clients.
	terms map[string]ledger.Terms
}

// withSearcher runs an engine for the length of use. It writes to the real ledger only if its calls can cost money.
func withSearcher(ctx context.Context, config *configs.Config, corpus string, costs bool, use func(*searcher) error) (err error) {
	location := config.Ledger()
	if !costs {
		dir, err := os.MkdirTemp("", "osr-eval")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		location = filepath.Join(dir, "ledger.db")
	}
	book, err := ledger.Open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	keys, err := book.Keys(ctx)
	if err != nil {
		return err
	}
	s := &searcher{corpus: corpus, terms: map[string]ledger.Terms{}}
	for _, key := range keys {
		if key.Revoked.IsZero() {
			s.terms[key.Name] = ledger.Terms{Budgets: key.Budgets, Options: key.Options}
		}
	}

	// Trials would blur the figures, and a sampling judge would spend outside the agent's budget.
	steady := *config
	steady.Explore = 0
	steady.Judge.Entry = ""
	steady.Toolbox.Chat = configs.OnRequest
	if s.engine, err = engine.New(ctx, &steady, book, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	return errors.Join(use(s), s.engine.Close())
}

// searchesCost reports whether a search can call a provider, and so cost money.
func searchesCost(config *configs.Config) bool {
	policies := append(slices.Collect(maps.Values(config.Keys)), config.Default)
	return len(config.SearchAPIs) > 0 ||
		slices.ContainsFunc(config.Corpora, func(c configs.Corpus) bool { return c.Embedding != "" }) ||
		slices.ContainsFunc(policies, func(p configs.Policy) bool { return p.Guard.SecondOpinion.Entry != "" })
}

func (s *searcher) corpusOf(r *row) (*configs.Corpus, error) {
	return search.Find(s.engine.Config(), cmp.Or(r.text("corpus"), s.corpus))
}

// An indexed corpus is ready to be searched.
type indexed struct {
	documents []string
	// embedder names its embedding model, and is "" if it has none.
	embedder string
}

func (s *searcher) index(ctx context.Context, c *configs.Corpus, r *row, progress Progress) (*indexed, error) {
	stats, err := s.engine.Index(ctx, c, progress.of("Embedding "+c.ID))
	if errors.Is(err, embed.ErrMissing) {
		stats.Embedder = ""
	} else if err != nil {
		return nil, err
	}
	listing, err := s.engine.ListDocuments(engine.Call{Header: r.header, Key: r.key}, engine.Lookup{Corpus: c.ID, Limit: math.MaxInt})
	corpus := &indexed{embedder: stats.Embedder}
	for _, entry := range listing.Documents {
		corpus.documents = append(corpus.documents, entry.Path)
	}
	return corpus, err
}

// hits is what a search returned. It is empty for one that was refused.
type hits struct {
	entry  string
	paths  []string
	tokens int
}

// search runs a row by a method. If among is not nil, it holds the only documents that may be found.
func (s *searcher) search(ctx context.Context, r *row, method string, among []string) (hits, error) {
	c, err := s.corpusOf(r)
	if err != nil {
		return hits{}, err
	}
	body, err := sjson.DeleteBytes(r.raw, "method") // Every method has its turn.
	if err != nil {
		return hits{}, err
	}
	answer, _, err := s.engine.Search(ctx, engine.Call{Body: body, Header: r.header, Key: r.key, Terms: s.terms[r.key]},
		search.Request{Corpus: c.ID, Method: method, Among: among, Client: "osr eval", Delivery: search.Inline})
	switch refusal, refused := errors.AsType[*wire.Error](err); {
	case refused && (refusal.Status == http.StatusForbidden || refusal.Code == wire.GuardBlocked):
		return hits{}, nil
	case err != nil:
		return hits{}, err
	case method != search.Auto && !strings.HasSuffix(answer.Entry, "/"+method):
		return hits{}, nil // A rule forbade the method, and another's hits are no credit to it.
	}
	found := hits{entry: answer.Entry, tokens: answer.Tokens}
	for _, hit := range answer.Hits {
		found.paths = append(found.paths, hit.Path)
	}
	return found, nil
}
