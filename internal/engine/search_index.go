package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/wire"
)

// followEvery is how soon a gateway embeds a change that is too large for a search to embed in passing.
const followEvery = 30 * time.Second

// embeddingModel returns what embeds a corpus. An entry is called for parent or, if that is nil, for the operator.
func (e *Engine) embeddingModel(c *configs.Corpus, config *configs.Config, parent *exchange) (corpus.Model, error) {
	if c.Embedding == "" {
		return e.searching.library.Model(c)
	}
	// Two providers may mean different models by one name.
	entry := config.Entry(c.Embedding)
	return corpus.Model{Name: entry.Provider + "/" + entry.Model, Embedder: &entryEmbedder{e, c, parent}}, nil
}

// An entryEmbedder embeds through the engine, as calls of osr's own.
type entryEmbedder struct {
	engine *Engine
	corpus *configs.Corpus
	parent *exchange
}

func (m *entryEmbedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	body, err := json.Marshal(map[string]any{"model": m.corpus.Embedding, "input": texts})
	if err != nil {
		return nil, err
	}
	call := Call{API: wire.Embeddings, Body: body, Header: http.Header{}, Own: true, parent: m.parent}
	if m.parent != nil {
		call.Key, call.Terms = m.parent.call.Key, m.parent.call.Terms // And its rules, among which is the corpus's own.
	} else if m.corpus.OnPrem {
		call.Header.Set("X-OSR-On-Prem", "true")
	}
	receipt, err := m.engine.Serve(ctx, call)
	if m.parent != nil {
		m.parent.spent += receipt.Cost
	}
	if err != nil {
		return nil, err
	}
	var answer openai.EmbeddingResponse
	if err := json.Unmarshal(receipt.Body, &answer); err != nil {
		return nil, fmt.Errorf("read the answer of %q: %w", receipt.Entry, err)
	}
	slices.SortStableFunc(answer.Data, func(a, b openai.Embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, len(answer.Data))
	for i, item := range answer.Data {
		vectors[i] = item.Embedding
	}
	return vectors, nil
}

// Index brings a corpus's index up to date, and reports the progress of embedding to
// a function that may be nil. If only embedding fails, it still returns the stats.
func (e *Engine) Index(ctx context.Context, c *configs.Corpus, progress func(done, total int)) (corpus.Stats, error) {
	config := e.Config()
	opened, err := e.searching.library.Open(config, c)
	if err != nil {
		return corpus.Stats{}, err
	}
	model, embedErr := e.embeddingModel(c, config, nil)
	if embedErr == nil {
		embedErr = opened.Embed(ctx, model, progress)
	}
	stats, err := opened.Update(ctx)
	if err == nil && embedErr != nil {
		err = fmt.Errorf("%w: %w", corpus.ErrNoVectors, embedErr)
	}
	return stats, err
}

// FollowCorpora keeps the corpora that are embedded in process indexed, in the
// background until Close. The others cost money, and so wait for "osr index".
func (e *Engine) FollowCorpora() {
	e.work.Go(func() {
		failing := map[string]bool{}
		for {
			config := e.Config()
			for _, c := range config.Corpora {
				err := e.catchUp(config, &c)
				if err != nil && !failing[c.ID] && e.background.Err() == nil {
					e.log.Warn("a corpus cannot be searched by meaning", "corpus", c.ID, "error", err)
				}
				failing[c.ID] = err != nil
			}
			select {
			case <-e.background.Done():
				return
			case <-time.After(followEvery):
			}
		}
	})
}

func (e *Engine) catchUp(config *configs.Config, c *configs.Corpus) error {
	if c.Embedding != "" {
		return nil
	}
	opened, err := e.searching.library.Open(config, c)
	if err != nil {
		return err
	}
	model, err := e.searching.library.Model(c)
	if err != nil {
		return err
	}
	if missing, err := opened.Unembedded(e.background, model); err != nil || missing == 0 {
		return err
	}
	return opened.Embed(e.background, model, nil)
}
