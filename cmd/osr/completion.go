package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/suggest"
)

// offerCompletions tells the shell the values of a command's flags and arguments. Where it is told none, it offers files.
func (a *app) offerCompletions(cmd *cobra.Command) {
	entries := a.fromConfig((*configs.Config).EntryIDs)
	corpora := a.fromConfig((*configs.Config).CorpusIDs)
	flags := map[string]cobra.CompletionFunc{
		"by":         oneOf(groupings()...),
		"corpus":     corpora,
		"delivery":   oneOf("inline", "pointers"),
		"entry":      entries,
		"judge":      entries,
		"key":        a.keyNames,
		"kind":       oneOf(suggest.Strings(catalogue.Kinds())...),
		"log-format": oneOf("text", "json"),
		"log-level":  oneOf("debug", "info", "warn", "error"),
		"method":     oneOf("auto", "grep", "fts", "vector", "hybrid"),
		"model":      entries,
		"role":       oneOf("user", "tool", "system", "assistant"),
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := flags[flag.Name]; complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // It fails only for a flag that is missing or has one.
		}
	})
	switch cmd.CommandPath() {
	case "osr index":
		cmd.ValidArgsFunction = corpora
	case "osr learned", "osr learned reset":
		cmd.ValidArgsFunction = entries
	case "osr keys update", "osr keys revoke":
		cmd.ValidArgsFunction = a.keyNames
	}
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// fromConfig offers names from the configuration, or none if that cannot be read.
func (a *app) fromConfig(names func(*configs.Config) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		if a.settings.BindPFlags(cmd.Flags()) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		config, err := a.config(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return names(config), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) keyNames(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	return a.fromConfig(func(config *configs.Config) (names []string) {
		keys, _ := storedKeys(cmd.Context(), config) // A shell has nowhere to show an error.
		for _, key := range keys {
			if key.Revoked.IsZero() {
				names = append(names, key.Name)
			}
		}
		return names
	})(cmd, args, begun)
}
