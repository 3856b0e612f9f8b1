package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/learning"
	"osr/internal/roster"
	"osr/ledger"
)

type checkResult struct {
	OK       bool              `json:"ok"`
	Problems []configs.Problem `json:"problems"`
	Warnings []configs.Problem `json:"warnings"`
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [FILE]",
		Short: "Report every mistake in the configuration, with its line and fix",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source := a.source()
			if len(args) == 1 {
				source.File = args[0]
			}
			result := checkResult{Problems: []configs.Problem{}, Warnings: []configs.Problem{}}
			config, err := a.load(cmd.Context(), source)
			if problems, ok := errors.AsType[configs.Problems](err); ok {
				result.Problems = problems
				return errors.Join(err, a.show(cmd, result, func(page) {}))
			}
			if err != nil {
				return err
			}
			keys, err := checkLedger(cmd.Context(), config)
			if err != nil {
				return err
			}
			warnings := keyWarnings(config, keys)
			listing, err := roster.Stored(config)
			if err != nil {
				return err
			}
			for _, id := range listing.Unheard {
				warnings = append(warnings, configs.Problem{File: config.File, What: fmt.Sprintf("the tools of %q are not yet known", id), Fix: `run "osr index"`})
			}
			result.OK = true
			result.Warnings = append(result.Warnings, slices.Concat(config.Warnings, listing.Warnings, warnings)...)
			return a.show(cmd, result, func(p page) {
				for _, warning := range result.Warnings {
					cmd.PrintErrln("warning:", warning)
				}
				p.line("%s is valid: %s, %s, %s", cmp.Or(config.File, "the configuration from the environment"),
					counted(len(config.Providers), "provider", "providers"),
					counted(len(listing.Config.Entries), "entry", "entries"), counted(len(config.Rules), "rule", "rules"))
			})
		},
	}
}

// checkLedger reads what a gateway needs of the ledger in order to start, and returns its keys.
func checkLedger(ctx context.Context, config *configs.Config) (keys []ledger.Key, err error) {
	if !hasLedger(config) {
		return nil, nil
	}
	err = withLedger(ctx, config, func(book *ledger.Ledger) (err error) {
		if _, err := learning.Open(ctx, book); err != nil {
			return err
		}
		keys, err = book.Keys(ctx)
		return err
	})
	return keys, err
}

// keyWarnings finds the keys that the configuration names and the ledger lacks,
// since a rule on a misspelt key matches nothing.
func keyWarnings(config *configs.Config, keys []ledger.Key) (warnings []configs.Problem) {
	for _, name := range keysNamedIn(config) {
		if !slices.ContainsFunc(keys, func(k ledger.Key) bool { return k.Name == name }) {
			warnings = append(warnings, configs.Problem{
				File: config.File, What: fmt.Sprintf("no key is named %q, so what is set for it applies to no request", name),
				Fix: `correct the name, or make the key with "osr keys create"`,
			})
		}
	}
	return warnings
}
