package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/embed"
	"osr/internal/engine"
	"osr/internal/relevance"
)

// describedEntries returns the entries that are chosen by their descriptions.
func describedEntries(config *configs.Config) []*catalogue.Entry {
	var entries []*catalogue.Entry
	for i, e := range config.Entries {
		if relevance.Applies(e.Kind) {
			entries = append(entries, &config.Entries[i])
		}
	}
	return entries
}

// hasDescribedEntries reports whether the file has such entries, or servers, agents or skills that may
// bring some. osr's own skill is no reason to fetch a model.
func hasDescribedEntries(config *configs.Config) bool {
	return len(describedEntries(config))+len(config.Peers)+len(config.SkillFolders) > 0
}

// indexEntries embeds the descriptions of tools, skills and agents, and returns how many now have a vector.
func indexEntries(cmd *cobra.Command, config *configs.Config) (int, error) {
	entries := describedEntries(config)
	if len(entries) == 0 {
		return 0, nil
	}
	bar := newProgressBar(cmd.ErrOrStderr(), "Embedding descriptions", "entries")
	err := engine.NewEmbedder(config).Prepare(cmd.Context(), entries, bar.show)
	bar.end()
	switch {
	case errors.Is(err, embed.ErrMissing):
		fmt.Fprintf(cmd.ErrOrStderr(), "Tools, skills and agents are matched by words alone until `osr index` can fetch %s.\n", embed.Default)
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("embed descriptions: %w", err)
	}
	return len(entries), nil
}

// askPeers stores what each server and agent offers, and says how much that is. One that is down does not stop the rest.
func askPeers(cmd *cobra.Command, e *engine.Engine) error {
	failed := e.AskPeers(cmd.Context())
	config := e.Config()
	brought := map[string]int{}
	for _, entry := range config.Entries {
		brought[entry.Provider]++
	}
	var failures []error
	for _, p := range config.Peers {
		if err := failed[p.ID]; err != nil {
			failures = append(failures, fmt.Errorf("%s: %s", p.ID, printable(err.Error())))
		} else {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", p.ID, counted(brought[p.ID], "entry", "entries"))
		}
	}
	return errors.Join(failures...)
}
