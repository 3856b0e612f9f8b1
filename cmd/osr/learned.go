package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/learning"
	"osr/internal/suggest"
	"osr/router"
	"osr/router/learn"
)

func (a *app) learnedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learned [ENTRY]",
		Short: "Show what the router has learned, by task if an entry is named",
		Long:  "Show what the router has learned. A running gateway takes up a change made with the subcommands within a second.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.onLearner(cmd, args, func(config *configs.Config, learner *learning.Learner) error {
				summaries := []learn.Summary{}
				for _, e := range config.Entries {
					if len(args) == 0 || e.ID == args[0] {
						summaries = append(summaries, learner.State().Summary(router.Prior(&e)))
					}
				}
				searches := learner.Habits().Lessons(append(args, "")[0])
				return a.show(cmd, map[string]any{"frozen": learner.Frozen(), "entries": summaries, "searches": searches}, func(p page) {
					describeLearned(p, summaries, len(args) > 0)
					describeHabits(p, searches)
					if learner.Frozen() {
						p.line("\nLearning is frozen; \"osr learned thaw\" resumes it.")
					}
				})
			})
		},
	}
	// change makes a subcommand that alters the learned state and says so.
	change := func(use, short, done string, args cobra.PositionalArgs, do func(*cobra.Command, []string, *learning.Learner) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, PreRunE: a.checkFormat, RunE: func(cmd *cobra.Command, args []string) error {
			var entries []string
			if cmd.Name() == "reset" {
				entries = args
			}
			return a.onLearner(cmd, entries, func(_ *configs.Config, learner *learning.Learner) error {
				if err := do(cmd, args, learner); err != nil {
					return err
				}
				return a.show(cmd, map[string]any{"done": cmd.Name(), "frozen": learner.Frozen()}, func(p page) { p.line("%s", done) })
			})
		}})
	}
	change("reset [ENTRY]", "Forget what was learned of an entry, or of all", "Forgotten.", cobra.MaximumNArgs(1),
		func(cmd *cobra.Command, args []string, l *learning.Learner) error {
			return l.Reset(cmd.Context(), append(args, "")[0])
		})
	change("freeze", "Stop learning from traffic and feedback, and stop trials", "Learning is frozen.", cobra.NoArgs,
		func(cmd *cobra.Command, _ []string, l *learning.Learner) error {
			return l.SetFrozen(cmd.Context(), true)
		})
	change("thaw", "Resume learning", "Learning has resumed.", cobra.NoArgs,
		func(cmd *cobra.Command, _ []string, l *learning.Learner) error {
			return l.SetFrozen(cmd.Context(), false)
		})
	change("export FILE", "Write the learned state to a file, which holds no prompt's text", "Exported.", cobra.ExactArgs(1),
		func(_ *cobra.Command, args []string, l *learning.Learner) error {
			data, err := l.State().MarshalBinary()
			if err != nil {
				return err
			}
			return writeFile(args[0], data)
		})
	change("import FILE", "Replace the learned state with an exported one", "Imported.", cobra.ExactArgs(1),
		func(cmd *cobra.Command, args []string, l *learning.Learner) error {
			state, err := readState(args[0])
			if err != nil {
				return err
			}
			return l.Import(cmd.Context(), state)
		})
	return cmd
}

// onLearner checks that the entries exist, and opens what data_dir has learned for the length of use.
func (a *app) onLearner(cmd *cobra.Command, entries []string, use func(*configs.Config, *learning.Learner) error) error {
	config, err := a.config(cmd.Context())
	if err != nil {
		return err
	}
	for _, id := range entries {
		if config.Entry(id) == nil {
			return fmt.Errorf("unknown entry %q; %s", id, suggest.Fix(id, config.EntryIDs()))
		}
	}
	return withLearner(cmd.Context(), config, func(learner *learning.Learner) error { return use(config, learner) })
}

// readState reads a file that "osr learned export" wrote.
func readState(path string) (*learn.State, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	state := learn.NewState()
	if err := state.UnmarshalBinary(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}

func describeLearned(p page, summaries []learn.Summary, byTask bool) {
	p.line("ENTRY\tGRADES\tQUALITY\tTOKENS OUT\tCALLS\tFAILING\tLATENCY")
	for _, s := range summaries {
		p.line("%s\t%d\t%.2f ± %.2f\t%.0f\t%d\t%.1f%%\t%.1f s", s.Entry, s.Grades, s.Quality, s.Uncertainty, s.OutputTokens, s.Calls, 100*s.FailureRate, s.Seconds)
		for _, t := range s.Tasks {
			if byTask {
				p.line("  %s\t%d\t%.2f ± %.2f\t%.0f\t\t\t", t.Task, t.Grades, t.Quality, t.Uncertainty, t.OutputTokens)
			}
		}
	}
}
