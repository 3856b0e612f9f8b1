// Package engine is the one path that every request takes, whoever sends it:
//
//	read -> guard -> rules -> score -> for each attempt (encode, reserve, call) -> relay -> record -> learn
//
// Serve, in serve.go, tells that story, and most other files hold one of its steps. Searches (search*.go)
// and osr's own tools (toolbox*.go) take the same steps, with other calls than that of a provider.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/defect"
	"osr/internal/explore"
	"osr/internal/learning"
	"osr/internal/provider"
	"osr/internal/roster"
	"osr/internal/shelf"
	"osr/internal/verify"
	"osr/ledger"
)

const (
	// syncEvery is how soon the state follows what this process, or another, has logged.
	syncEvery = 250 * time.Millisecond
	saveEvery = time.Minute
	// These bound one run of a chore, and the last save. A database that falls silent would never end them.
	choreTime, closeTime = 20 * time.Second, 5 * time.Second
)

// An Engine serves requests. All that it holds but the setup survives a reload.
type Engine struct {
	current  atomic.Pointer[Setup]
	ledger   *ledger.Ledger
	log      *slog.Logger
	observer Observer

	connections *provider.Pool
	roster      *roster.Roster
	// outside holds a *health.Entry for each entry without a provider that has been considered.
	outside   sync.Map
	searching searching

	// These hold what a later request needs to know of an earlier one.
	conversations    *conversation.Memory
	localTranscripts *shelf.Memory
	retrieved        verify.Memory
	opinions         *opinionCache

	learner  *learning.Learner
	explorer *explore.Explorer
	defects  *defect.Checker
	// judging holds a token for each judge's call under way.
	judging chan struct{}

	// background ends with Close, which then waits for all that is in work.
	background context.Context
	stop       context.CancelFunc
	work       sync.WaitGroup
}

// New starts an engine. The caller closes it, and then the ledger.
func New(ctx context.Context, config *configs.Config, book *ledger.Ledger, log *slog.Logger) (*Engine, error) {
	learner, err := learning.Open(ctx, book)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		ledger: book, log: log, learner: learner,
		connections:      provider.NewPool(),
		localTranscripts: shelf.NewMemory(),
		explorer:         explore.New(rand.Uint64()),
		defects:          defect.NewChecker(),
		opinions:         newOpinionCache(),
		searching:        searching{explorer: explore.New(rand.Uint64())},
		judging:          make(chan struct{}, mostJudging),
	}
	e.openShelves(config)
	e.roster = roster.New(e.connections.Transport, e.adopt, log)
	if err := e.Reload(config); err != nil {
		return nil, err
	}
	e.background, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	e.every(syncEvery, "learning", learner.Sync)
	e.every(saveEvery, "saving what has been learned", learner.Save)
	e.every(ledger.TendEvery, "tending the budgets' holds", book.TendHolds)
	e.every(time.Second, "adding up and pruning the ledger", func(ctx context.Context) error { return book.Tend(ctx, e.Config().Retention) })
	e.every(saveEvery, "dropping what was held for later requests", e.tidyShelves)
	return e, nil
}

// Config returns the configuration in force.
func (e *Engine) Config() *configs.Config { return e.current.Load().Config }

// Ledger returns the ledger that the engine records in, for reports.
func (e *Engine) Ledger() *ledger.Ledger { return e.ledger }

// Ready returns why the engine would refuse every request, or nil.
func (e *Engine) Ready() error {
	if err := e.ledger.Err(); err != nil {
		return ledgerUnavailable()
	}
	return nil
}

// Close ends osr's own calls and saves what has been learned. No request may be under way.
func (e *Engine) Close() error {
	e.stop()
	e.work.Wait()
	e.roster.Close()
	e.connections.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(e.background), closeTime)
	defer cancel()
	return errors.Join(e.learner.Sync(ctx), e.learner.Save(ctx), e.searching.library.Close())
}

// every runs a chore at intervals until Close, and logs when it starts to fail.
func (e *Engine) every(interval time.Duration, name string, chore func(context.Context) error) {
	e.work.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for failing := false; ; {
			select {
			case <-e.background.Done():
				return
			case <-ticker.C:
			}
			ctx, cancel := context.WithTimeout(e.background, choreTime)
			err := chore(ctx)
			cancel()
			if err != nil && !failing && e.background.Err() == nil {
				e.log.Error(name+" has stopped until the ledger can be used", "error", err)
			}
			if err == nil && failing {
				e.log.Info(name + " has resumed")
			}
			failing = err != nil
		}
	})
}
