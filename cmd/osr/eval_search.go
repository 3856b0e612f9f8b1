package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"osr/configs"
	"osr/eval"
	"osr/internal/embed"
	"osr/internal/engine"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/ledger"
)

// evaluateSearch runs labelled queries through an engine that has learned nothing of its caller.
// The searches reach the real ledger only if they can cost money.
func evaluateSearch(cmd *cobra.Command, config *configs.Config, data *eval.Dataset, corpus string, gate eval.Gate) (result *eval.Result, err error) {
	searcher := &evalSearcher{cmd: cmd, corpus: corpus, prepared: map[string]eval.Corpus{}, terms: map[string]ledger.Terms{}}
	ledgerFile := config.Ledger()
	if !searchesCallOut(config) {
		dir, err := os.MkdirTemp("", "osr-eval")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		ledgerFile = filepath.Join(dir, "ledger.db")
	}
	err = withEngine(cmd, config, ledgerFile, func(e *engine.Engine) error {
		searcher.engine = e
		result, err = data.EvaluateSearch(cmd.Context(), searcher, gate)
		return err
	})
	return result, err
}

// searchesCallOut reports whether a search can call a provider, and so cost money.
func searchesCallOut(config *configs.Config) bool {
	policies := append(slices.Collect(maps.Values(config.Keys)), config.Default)
	return len(config.SearchAPIs) > 0 ||
		slices.ContainsFunc(config.Corpora, func(c configs.Corpus) bool { return c.Embedding != "" }) ||
		slices.ContainsFunc(policies, func(p configs.Policy) bool { return p.Guard.SecondOpinion.Entry != "" })
}

// An evalSearcher is the engine as package eval sees it.
type evalSearcher struct {
	cmd    *cobra.Command
	engine *engine.Engine
	// corpus is for the rows that name none.
	corpus   string
	prepared map[string]eval.Corpus
	terms    map[string]ledger.Terms
}

// termsOf returns the rules and budgets of a row's key, if the calls are real. Its rates are for its clients.
func (s *evalSearcher) termsOf(ctx context.Context, key string) (ledger.Terms, error) {
	config := s.engine.Config()
	if terms, known := s.terms[key]; known || !searchesCallOut(config) {
		return terms, nil
	}
	terms, err := termsOf(ctx, config, key)
	s.terms[key] = ledger.Terms{Budgets: terms.Budgets, Options: terms.Options}
	return s.terms[key], err
}

func (s *evalSearcher) corpusOf(q eval.Query) (*configs.Corpus, error) {
	return search.Find(s.engine.Config(), cmp.Or(gjson.GetBytes(q.Row, "corpus").Str, s.corpus))
}

func (s *evalSearcher) Corpus(ctx context.Context, q eval.Query) (eval.Corpus, error) {
	c, err := s.corpusOf(q)
	if err != nil {
		return eval.Corpus{}, err
	}
	if prepared, ok := s.prepared[c.ID]; ok {
		return prepared, nil
	}
	bar := newProgressBar(s.cmd.ErrOrStderr(), "Embedding "+c.ID, "sections")
	stats, err := s.engine.Index(ctx, c, bar.show)
	if bar.end(); errors.Is(err, embed.ErrMissing) {
		stats.Embedder = ""
	} else if err != nil {
		return eval.Corpus{}, err
	}
	listing, err := s.engine.ListDocuments(engine.Call{Header: q.Header, Key: q.Key}, engine.Lookup{Corpus: c.ID, Limit: math.MaxInt})
	prepared := eval.Corpus{Embedder: stats.Embedder}
	for _, entry := range listing.Entries {
		prepared.Documents = append(prepared.Documents, entry.Path)
	}
	s.prepared[c.ID] = prepared
	return prepared, err
}

func (s *evalSearcher) Search(ctx context.Context, q eval.Query, method string, among []string) (eval.Found, error) {
	c, err := s.corpusOf(q)
	if err != nil {
		return eval.Found{}, err
	}
	row, err := sjson.DeleteBytes(q.Row, "method") // Every method has its turn.
	if err != nil {
		return eval.Found{}, err
	}
	call := engine.Call{Body: row, Header: q.Header, Key: q.Key}
	if call.Terms, err = s.termsOf(ctx, q.Key); err != nil {
		return eval.Found{}, err
	}
	answer, _, err := s.engine.Search(ctx, call, search.Request{Corpus: c.ID, Method: method, Among: among, Client: "osr eval", Delivery: search.Inline})
	switch refusal := (*wire.Error)(nil); {
	case errors.As(err, &refusal) && (refusal.Status == http.StatusForbidden || refusal.Code == "guard_blocked"):
		return eval.Found{}, nil
	case err != nil:
		return eval.Found{}, err
	case method != search.Auto && !strings.HasSuffix(answer.Entry, "/"+method):
		return eval.Found{}, nil // A rule forbade the method, and another's hits are no credit to it.
	}
	found := eval.Found{Entry: answer.Entry, Tokens: answer.Tokens}
	for _, hit := range answer.Hits {
		found.Paths = append(found.Paths, hit.Path)
	}
	return found, nil
}
