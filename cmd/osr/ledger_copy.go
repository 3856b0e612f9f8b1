package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/savings"
	"osr/ledger"
)

func noLedger(config *configs.Config) error {
	return fmt.Errorf("there is no ledger at %s; check --config and data_dir", config.LedgerFile())
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger to a new SQLite file, even while the gateway runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			if !hasLedger(config) {
				return noLedger(config)
			}
			if err := withLedger(cmd.Context(), config, func(book *ledger.Ledger) error { return book.Backup(cmd.Context(), args[0]) }); err != nil {
				return err
			}
			return a.show(cmd, map[string]any{"file": args[0]}, func(p page) {
				if config.Database != "" {
					p.line(`Copied the ledger to %s. To restore it, name an empty database and run "osr ledger move %[1]s".`, args[0])
					return
				}
				p.line("Copied the ledger to %s. To restore it, stop osr, delete %[2]s*, and copy it to %[2]s.", args[0], config.LedgerFile())
			})
		},
	}
}

func (a *app) moveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "move [FILE]",
		Short: "Move a SQLite ledger, by default that in data_dir, into the configuration's empty database",
		Long: "Move a SQLite ledger, by default that in data_dir, into the configuration's empty database: requests, totals, keys,\n" +
			"budgets and what has been learned. Stop the gateway first. All of it arrives or none, and the file is kept.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			if config.Database == "" {
				return errors.New("there is no database to move the ledger to; set database: postgres://... in the configuration, or give --database")
			}
			file := append(args, config.LedgerFile())[0]
			if info, err := os.Stat(file); err != nil {
				return fmt.Errorf("%w; check data_dir, or give the ledger's file", err)
			} else if info.Size() == 0 || info.IsDir() {
				return fmt.Errorf("%s is empty or a folder; give the ledger's file, or a backup", file)
			}
			from, err := ledger.Open(cmd.Context(), file)
			if err != nil {
				return err
			}
			var moved int
			err = withLedger(cmd.Context(), config, func(to *ledger.Ledger) error {
				return from.MoveTo(cmd.Context(), to, func(requests int) {
					moved = requests
					if moved%100_000 == 0 {
						cmd.PrintErrf("%s so far\n", savings.Count(moved, "request"))
					}
				})
			})
			if err = errors.Join(err, from.Close()); err != nil {
				return err
			}
			return a.show(cmd, map[string]any{"file": file, "requests": moved}, func(p page) {
				p.line("Moved the ledger, with %s, to PostgreSQL. osr no longer reads %s, which is still there.", savings.Count(moved, "request"), file)
			})
		},
	}
}

// checkMoved keeps a gateway from starting afresh in PostgreSQL, without the keys and budgets that its old ledger has.
func checkMoved(ctx context.Context, config *configs.Config, book *ledger.Ledger) error {
	if _, err := os.Stat(config.LedgerFile()); config.Database == "" || err != nil {
		return nil //nolint:nilerr // There is nothing to move.
	}
	if empty, err := book.IsEmpty(ctx); err != nil || !empty {
		return err
	}
	old, err := ledger.Open(ctx, config.LedgerFile())
	if err != nil {
		return err
	}
	empty, err := old.IsEmpty(ctx)
	if err == nil && !empty {
		err = fmt.Errorf(`the database is empty, and %s has requests or keys; run "osr ledger move", or move that file aside to start afresh`, config.LedgerFile())
	}
	return errors.Join(err, old.Close())
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Read the whole of a SQLite ledger, and report any damage",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := a.config(cmd.Context())
			switch {
			case err != nil:
				return err
			case config.Database != "":
				return errors.New("this ledger is in PostgreSQL; verify it with pg_amcheck")
			case !hasLedger(config):
				return noLedger(config)
			}
			if err := withLedger(cmd.Context(), config, func(book *ledger.Ledger) error { return book.Verify(cmd.Context()) }); err != nil {
				return err
			}
			return a.show(cmd, map[string]any{"file": config.LedgerFile()}, func(p page) { p.line("%s is whole.", config.LedgerFile()) })
		},
	}
}
