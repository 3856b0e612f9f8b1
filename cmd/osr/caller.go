package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/engine"
	"osr/ledger"
)

// callerFlags let a command stand in for a client, so that the rules on its key and headers apply.
type callerFlags struct {
	key     string
	headers []string
}

func (f *callerFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.key, "key", "", "apply the rules and terms of the key with this `name`")
	cmd.Flags().StringArrayVarP(&f.headers, "header", "H", nil, "a `header` to send, such as \"X-OSR-Region: eu\"; may be repeated")
}

// call returns a call from that client, with no body yet.
func (f *callerFlags) call(ctx context.Context, config *configs.Config) (call engine.Call, err error) {
	call.Key, call.Header = f.key, http.Header{}
	for _, text := range f.headers {
		name, value, ok := strings.Cut(text, ":")
		if !ok {
			return call, fmt.Errorf(`the header %q has no colon; write it as "Name: value"`, text)
		}
		call.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	call.Terms, err = termsOf(ctx, config, f.key)
	return call, err
}

// termsOf returns a key's terms. A key that is not in the ledger has none, so that its rules can be tried before it is made.
func termsOf(ctx context.Context, config *configs.Config, name string) (terms ledger.Terms, err error) {
	if name == "" || !hasLedger(config) {
		return terms, nil
	}
	err = withLedger(ctx, config, func(book *ledger.Ledger) error {
		key, err := findKey(ctx, book, name)
		if terms = key.Terms; errors.Is(err, ledger.ErrNotFound) {
			return nil
		}
		return err
	})
	return terms, err
}
