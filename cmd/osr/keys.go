package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"osr/ledger"
)

func (a *app) keysCommand() *cobra.Command {
	create := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a key and print it, once",
		Args:  cobra.ExactArgs(1),
		RunE: a.onLedger(func(cmd *cobra.Command, args []string, book *ledger.Ledger) error {
			if _, err := a.format("text", "json"); err != nil {
				return err // Before there is a key that nobody has seen.
			}
			secret, err := book.CreateKey(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			cmd.PrintErrln("Keep this key: it is not shown again. From now on, every request to the gateway needs a key.")
			return a.show(cmd, map[string]string{"name": args[0], "key": secret}, func(p page) { p.line("%s", secret) })
		}),
	}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the keys",
		Args:  cobra.NoArgs,
		RunE: a.onLedger(func(cmd *cobra.Command, _ []string, book *ledger.Ledger) error {
			keys, err := book.Keys(cmd.Context())
			if err != nil {
				return err
			}
			return a.show(cmd, map[string]any{"keys": keys}, func(p page) {
				p.line("NAME\tCREATED\tREVOKED")
				for _, key := range keys {
					revoked := "-"
					if !key.Revoked.IsZero() {
						revoked = key.Revoked.Format(time.DateOnly)
					}
					p.line("%s\t%s\t%s", key.Name, key.Created.Format(time.DateOnly), revoked)
				}
			})
		}),
	}
	revoke := &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a key at once",
		Args:  cobra.ExactArgs(1),
		RunE: a.onLedger(func(cmd *cobra.Command, args []string, book *ledger.Ledger) error {
			err := book.RevokeKey(cmd.Context(), args[0])
			if errors.Is(err, ledger.ErrNotFound) {
				return fmt.Errorf(`%w; "osr keys list" shows the names`, err)
			}
			if err != nil {
				return err
			}
			return a.show(cmd, map[string]string{"revoked": args[0]}, func(p page) { p.line("Revoked %s.", args[0]) })
		}),
	}
	cmd := &cobra.Command{Use: "keys", Short: "Manage the keys that clients send", Args: cobra.NoArgs, RunE: list.RunE}
	cmd.AddCommand(create, list, revoke)
	return cmd
}
