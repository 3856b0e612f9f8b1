package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/suggest"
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

// termsOf returns a key's terms. It refuses a key that is revoked, or that nothing names, since a misspelt one would
// shed its rules. One that only the configuration names has no terms, so that its rules can be tried before it is made.
func termsOf(ctx context.Context, config *configs.Config, name string) (terms ledger.Terms, err error) {
	if name == "" {
		return terms, nil
	}
	keys, err := storedKeys(ctx, config)
	if err != nil {
		return terms, err
	}
	known, revoked := keysNamedIn(config), false
	for _, key := range keys {
		switch {
		case key.Name == name && key.Revoked.IsZero():
			return key.Terms, nil
		case key.Name == name:
			revoked = true
		case key.Revoked.IsZero():
			known = append(known, key.Name)
		}
	}
	switch {
	case revoked:
		return terms, fmt.Errorf(`the key %q is revoked; name another, or make it again with "osr keys create"`, name)
	case !slices.Contains(known, name):
		slices.Sort(known)
		return terms, fmt.Errorf("no key is named %q; %s", name, suggest.Fix(name, slices.Compact(known)))
	}
	return terms, nil
}

// keysNamedIn lists the keys that the configuration has settings or rules for, in order.
func keysNamedIn(config *configs.Config) []string {
	names := slices.Collect(maps.Keys(config.Keys))
	for _, rule := range config.Rules {
		names = append(names, rule.When.Keys...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
