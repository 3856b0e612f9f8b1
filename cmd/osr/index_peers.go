package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"osr/internal/engine"
)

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
