package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/internal/savings"
	"osr/ledger"
)

func (a *app) keysCommand() *cobra.Command {
	create := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a key and print it, once",
		Example: "  osr keys create support-bot --monthly-budget-usd 200 --rpm 600",
		Args:    cobra.ExactArgs(1),
		RunE:    a.createKey,
	}
	update := &cobra.Command{
		Use:   "update NAME",
		Short: `Change a key's terms at once; the value "none" lifts one`,
		Args:  cobra.ExactArgs(1),
		RunE:  a.onLedger(a.updateKey),
	}
	addTermsFlags(create)
	addTermsFlags(update)
	list := &cobra.Command{Use: "list", Short: "List the keys and what they have spent", Args: cobra.NoArgs, RunE: a.onLedger(a.listKeys)}
	revoke := &cobra.Command{Use: "revoke NAME", Short: "End a key at once", Args: cobra.ExactArgs(1), RunE: a.onLedger(a.revokeKey)}
	cmd := &cobra.Command{Use: "keys", Short: "Manage the keys that clients send", Args: cobra.NoArgs, RunE: list.RunE}
	create.PreRunE = a.checkFormat
	update.PreRunE = a.checkFormat
	revoke.PreRunE = a.checkFormat
	cmd.AddCommand(create, update, list, revoke)
	return cmd
}

func (a *app) createKey(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	terms, termsErr := readTerms(cmd, ledger.Terms{})
	config, err := a.config(ctx)
	if err := errors.Join(termsErr, err); err != nil {
		return err
	}
	var earlier []ledger.Key
	var secret string
	err = withLedger(ctx, config, func(book *ledger.Ledger) (err error) {
		if earlier, err = book.Keys(ctx); err == nil {
			secret, err = book.CreateKey(ctx, args[0], terms)
		}
		return err
	})
	if err != nil {
		return err
	}
	place := config.LedgerFile()
	if config.Database != "" {
		place = "PostgreSQL"
	}
	cmd.PrintErrf("Keep this key: it is not shown again. It is in %s, for the gateway that uses that ledger.\n", place)
	if len(earlier) == 0 {
		cmd.PrintErrln(`From now on every request needs a key, and the dashboard and metrics need one made with --admin.
To move clients over one by one, set "auth: optional" in the configuration.`)
	}
	return a.show(cmd, map[string]string{"name": args[0], "key": secret}, func(p page) { p.line("%s", secret) })
}

func (a *app) updateKey(cmd *cobra.Command, args []string, book *ledger.Ledger) error {
	key, err := findKey(cmd.Context(), book, args[0])
	if err == nil {
		key.Terms, err = readTerms(cmd, key.Terms)
	}
	if err == nil {
		err = book.SetTerms(cmd.Context(), key.Name, key.Terms)
	}
	if err != nil {
		return err
	}
	return a.show(cmd, key, func(p page) { p.line("Updated %s.", key.Name) })
}

func (a *app) revokeKey(cmd *cobra.Command, args []string, book *ledger.Ledger) error {
	key, err := findKey(cmd.Context(), book, args[0])
	if err == nil {
		err = book.RevokeKey(cmd.Context(), key.Name)
	}
	if err != nil {
		return err
	}
	return a.show(cmd, map[string]string{"revoked": key.Name}, func(p page) { p.line("Revoked %s.", key.Name) })
}

func (a *app) listKeys(cmd *cobra.Command, _ []string, book *ledger.Ledger) error {
	type listedKey struct {
		ledger.Key
		Spent ledger.Spending `json:"spent"`
	}
	keys, err := book.Keys(cmd.Context())
	if err != nil {
		return err
	}
	listed := make([]listedKey, len(keys))
	for i, key := range keys {
		listed[i].Key = key
		if listed[i].Spent, err = book.Spending(cmd.Context(), key.Name); err != nil {
			return err
		}
	}
	spent := func(amount catalogue.Money, budget *catalogue.Money) string {
		if budget == nil {
			return savings.Dollars(amount)
		}
		return savings.Dollars(amount) + " of " + savings.Dollars(*budget)
	}
	return a.show(cmd, map[string]any{"keys": listed}, func(p page) {
		if len(listed) == 0 {
			p.line(`There are no keys, so clients on this machine need none. "osr keys create NAME" makes one.`)
			return
		}
		p.line("NAME\tCREATED\tSTATE\tTODAY\tTHIS MONTH\tIN ALL\tRPM\tTPM\tOPTIONS")
		for _, k := range listed {
			state := "active"
			if !k.Revoked.IsZero() {
				state = "revoked " + k.Revoked.Format(time.DateOnly)
			} else if k.Admin {
				state = "admin"
			}
			p.line("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", k.Name, k.Created.Format(time.DateOnly), state,
				spent(k.Spent.Today, k.Daily), spent(k.Spent.ThisMonth, k.Monthly), spent(k.Spent.Total, k.Total),
				orDash(k.RequestsPerMinute), orDash(k.TokensPerMinute), cmp.Or(string(k.Options), "-"))
		}
	})
}

func orDash(n int) string {
	if n == 0 {
		return "-"
	}
	return fmt.Sprint(n)
}

func findKey(ctx context.Context, book *ledger.Ledger, name string) (ledger.Key, error) {
	keys, err := book.Keys(ctx)
	if err != nil {
		return ledger.Key{}, err
	}
	if i := slices.IndexFunc(keys, func(k ledger.Key) bool { return k.Name == name && k.Revoked.IsZero() }); i >= 0 {
		return keys[i], nil
	}
	return ledger.Key{}, fmt.Errorf(`key %q: %w; "osr keys list" shows the names`, name, ledger.ErrNotFound)
}
