package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/gcpace"
	"osr/internal/learning"
	"osr/ledger"
	"osr/router/learn"
)

// withLedger opens the configuration's ledger for the length of use, and creates it if need be.
func withLedger(ctx context.Context, config *configs.Config, use func(*ledger.Ledger) error) error {
	if _, err := os.Stat(config.DataDir); config.Database == "" && errors.Is(err, fs.ErrNotExist) {
		// A new data_dir is usually inside a repository. If it cannot be made, opening the ledger says why.
		_ = writeFile(filepath.Join(config.DataDir, ".gitignore"), []byte("*\n"))
	}
	book, err := ledger.Open(ctx, config.Ledger())
	if err != nil {
		return err
	}
	return errors.Join(use(book), book.Close())
}

// withLedgerOrEmpty is for commands that add nothing. Where there is no ledger they get an empty
// one that is then thrown away, so that a command run in the wrong folder leaves none behind.
func withLedgerOrEmpty(ctx context.Context, config *configs.Config, use func(*ledger.Ledger) error) error {
	if hasLedger(config) {
		return withLedger(ctx, config, use)
	}
	folder, err := os.MkdirTemp("", "osr-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	return withLedger(ctx, &configs.Config{DataDir: folder}, use)
}

func hasLedger(config *configs.Config) bool {
	_, err := os.Stat(config.LedgerFile())
	return config.Database != "" || !errors.Is(err, fs.ErrNotExist)
}

func warnIfNoLedger(cmd *cobra.Command, config *configs.Config) {
	if !hasLedger(config) {
		cmd.PrintErrf("warning: there is no ledger at %s; if a gateway has run, check --config and data_dir\n", config.LedgerFile())
	}
}

// onLedger makes the body of a command that works on the ledger, and does not create one.
func (a *app) onLedger(run func(*cobra.Command, []string, *ledger.Ledger) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		config, err := a.config(cmd.Context())
		if err != nil {
			return err
		}
		return withLedgerOrEmpty(cmd.Context(), config, func(book *ledger.Ledger) error { return run(cmd, args, book) })
	}
}

// An opener is withLedger or withLedgerOrEmpty.
type opener func(context.Context, *configs.Config, func(*ledger.Ledger) error) error

// withLearner opens what the ledger has learned for the length of use.
func withLearner(ctx context.Context, open opener, config *configs.Config, use func(*learning.Learner) error) error {
	return open(ctx, config, func(book *ledger.Ledger) error {
		learner, err := learning.Open(ctx, book)
		if err != nil {
			return err
		}
		return use(learner)
	})
}

// storedKeys returns the ledger's keys, which are none if there is no ledger.
func storedKeys(ctx context.Context, config *configs.Config) (keys []ledger.Key, err error) {
	if !hasLedger(config) {
		return nil, nil
	}
	err = withLedger(ctx, config, func(book *ledger.Ledger) (err error) {
		keys, err = book.Keys(ctx)
		return err
	})
	return keys, err
}

// learnedState returns what the ledger has learned, which is nothing if there is none.
func learnedState(ctx context.Context, config *configs.Config) (*learn.State, error) {
	state := learn.NewState()
	if !hasLedger(config) {
		return state, nil
	}
	err := withLearner(ctx, withLedger, config, func(learner *learning.Learner) error {
		state = learner.State()
		return nil
	})
	return state, err
}

// withEngine runs an engine that never explores, for the length of use. It logs
// no warnings, since a command reports its failed calls itself.
func withEngine(cmd *cobra.Command, config *configs.Config, use func(*engine.Engine) error) error {
	gcpace.SpareMemory(config)
	steady := *config
	steady.Explore = 0
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
	return withLedger(cmd.Context(), config, func(book *ledger.Ledger) error {
		e, err := engine.New(cmd.Context(), &steady, book, log)
		if err != nil {
			return err
		}
		return errors.Join(use(e), e.Close())
	})
}
