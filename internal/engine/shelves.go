package engine

import (
	"context"
	"errors"
	"time"

	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/offload"
	"osr/internal/shelf"
)

// The ledger's shelves. With a database, all that a follow-up needs is on them, since it may reach any replica.
const (
	transcriptShelf   = "transcripts"
	conversationShelf = "conversations"
	resultShelf       = "results"
	retrievedShelf    = "retrieved"
)

// openShelves settles the places that a reload cannot change.
func (e *Engine) openShelves(config *configs.Config) {
	if config.Database == "" {
		e.conversations = conversation.NewMemory(e.ledger.Secret(), nil)
		e.retrieved.Shelf = shelf.NewMemory()
		return
	}
	e.conversations = conversation.NewMemory(e.ledger.Secret(), e.ledger.Shelf(conversationShelf))
	e.retrieved.Shelf = e.ledger.Shelf(retrievedShelf)
}

// A resultStore keeps the results that are too large for a model's context.
type resultStore interface {
	Put(ctx context.Context, key string, r offload.Result) error
	Get(ctx context.Context, key, path string) (offload.Result, error)
	Sweep(ctx context.Context) error
}

func (e *Engine) results(c *configs.Config) resultStore {
	if c.Database != "" {
		return offload.Shared{Shelf: e.ledger.Shelf(resultShelf), Keep: c.Toolbox.Keep, MaxBytes: c.Toolbox.MaxBytes}
	}
	return offload.Store{Dir: c.ResultsDir(), Keep: c.Toolbox.Keep, MaxBytes: c.Toolbox.MaxBytes}
}

func (e *Engine) tidyShelves(ctx context.Context) error {
	return errors.Join(e.dropTranscripts(ctx), e.results(e.Config()).Sweep(ctx), e.retrieved.Sweep(ctx),
		e.ledger.Shelf(conversationShelf).Drop(ctx, time.Now().Add(-conversation.SharedFor), conversation.SharedBytes))
}

func (e *Engine) transcripts(history configs.History) shelf.Shelf {
	if history.Place == configs.InDatabase {
		return e.ledger.Shelf(transcriptShelf)
	}
	return e.localTranscripts
}

// dropTranscripts drops those that have expired, and all in a place that is no longer used.
func (e *Engine) dropTranscripts(ctx context.Context) error {
	history := e.Config().History
	drop := func(store shelf.Shelf, place configs.HistoryPlace) error {
		if place != history.Place {
			return store.Drop(ctx, time.Now(), 0)
		}
		return store.Drop(ctx, time.Now().Add(-history.Keep), history.MaxBytes)
	}
	return errors.Join(drop(e.localTranscripts, configs.InMemory), drop(e.ledger.Shelf(transcriptShelf), configs.InDatabase))
}
