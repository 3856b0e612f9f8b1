package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/habit"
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
		RunE:  a.onLearner(withLedgerOrEmpty, a.showLearned),
	}
	cmd.AddCommand(
		&cobra.Command{
			Use: "reset [ENTRY]", Short: "Forget what was learned of an entry, or of all",
			Args: cobra.MaximumNArgs(1), RunE: a.onLearner(withLedgerOrEmpty, a.resetLearned),
		},
		&cobra.Command{
			Use: "freeze", Short: "Stop learning from traffic and feedback, and stop trials",
			Args: cobra.NoArgs, RunE: a.onLearner(withLedger, a.setFrozen(true, "Learning is frozen.")),
		},
		&cobra.Command{
			Use: "thaw", Short: "Resume learning",
			Args: cobra.NoArgs, RunE: a.onLearner(withLedgerOrEmpty, a.setFrozen(false, "Learning has resumed.")),
		},
		&cobra.Command{
			Use: "export FILE", Short: "Write the learned state to a file, which holds no prompt's text",
			Args: cobra.ExactArgs(1), RunE: a.onLearner(withLedgerOrEmpty, a.exportLearned),
		},
		&cobra.Command{
			Use: "import FILE", Short: "Replace the learned state with an exported one",
			Args: cobra.ExactArgs(1), RunE: a.onLearner(withLedger, a.importLearned),
		},
	)
	return cmd
}

// A learnerTask is the work of "osr learned" or of a subcommand. Its argument may be empty.
type learnerTask func(cmd *cobra.Command, argument string, config *configs.Config, learner *learning.Learner) error

// onLearner makes the body of a command that works on what has been learned.
func (a *app) onLearner(open opener, task learnerTask) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if slices.Contains(args, "") { // As from an unset variable, which must not come to mean "reset all".
			return fmt.Errorf("the argument is empty; use %q", cmd.UseLine())
		}
		config, err := a.config(cmd.Context())
		if err = cmp.Or(a.checkFormat(cmd, args), err); err != nil {
			return err
		}
		return withLearner(cmd.Context(), open, config, func(learner *learning.Learner) error {
			return task(cmd, cmp.Or(args...), config, learner)
		})
	}
}

func (a *app) showLearned(cmd *cobra.Command, entry string, config *configs.Config, learner *learning.Learner) error {
	if err := checkEntry(config, entry); err != nil {
		return err
	}
	summaries := []learn.Summary{}
	for _, e := range config.Entries {
		if entry == "" || e.ID == entry {
			summaries = append(summaries, learner.State().Summary(router.Prior(&e)))
		}
	}
	searches := learner.Habits().Lessons(entry)
	return a.show(cmd, map[string]any{"frozen": learner.Frozen(), "entries": summaries, "searches": searches}, func(p page) {
		describeLearned(p, summaries, entry != "")
		describeHabits(p, searches)
		if learner.Frozen() {
			p.line("\nLearning is frozen; \"osr learned thaw\" resumes it.")
		}
	})
}

func (a *app) resetLearned(cmd *cobra.Command, entry string, config *configs.Config, learner *learning.Learner) error {
	if err := checkEntry(config, entry); err != nil {
		return err
	}
	if err := learner.Reset(cmd.Context(), entry); err != nil {
		return err
	}
	return a.confirm(cmd, learner, "Forgotten.")
}

func (a *app) setFrozen(frozen bool, confirmation string) learnerTask {
	return func(cmd *cobra.Command, _ string, _ *configs.Config, learner *learning.Learner) error {
		if err := learner.SetFrozen(cmd.Context(), frozen); err != nil {
			return err
		}
		return a.confirm(cmd, learner, confirmation)
	}
}

func (a *app) exportLearned(cmd *cobra.Command, file string, config *configs.Config, learner *learning.Learner) error {
	if info, err := os.Stat(file); err == nil && info.Size() > 0 {
		if _, err := readState(file); err != nil {
			return fmt.Errorf("%s would be overwritten, and is no export that this osr can read; delete it, or write to another file", file)
		}
	}
	data, err := learner.State().MarshalBinary()
	if err != nil {
		return err
	}
	warnIfNoLedger(cmd, config)
	if err := writeFile(file, data); err != nil {
		return err
	}
	return a.confirm(cmd, learner, "Exported.")
}

func (a *app) importLearned(cmd *cobra.Command, file string, _ *configs.Config, learner *learning.Learner) error {
	state, err := readState(file)
	if err != nil {
		return err
	}
	if err := learner.Import(cmd.Context(), state); err != nil {
		return err
	}
	return a.confirm(cmd, learner, "Imported.")
}

func (a *app) confirm(cmd *cobra.Command, learner *learning.Learner, confirmation string) error {
	return a.show(cmd, map[string]any{"done": cmd.Name(), "frozen": learner.Frozen()}, func(p page) { p.line("%s", confirmation) })
}

// checkEntry accepts an entry's id, or none.
func checkEntry(config *configs.Config, id string) error {
	if id != "" && config.Entry(id) == nil {
		return fmt.Errorf("unknown entry %q; %s", id, suggest.Fix(id, config.EntryIDs()))
	}
	return nil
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

// describeHabits lists what searches have taught, which is kept by caller and not by entry alone.
func describeHabits(p page, lessons []habit.Lesson) {
	if len(lessons) > 0 {
		p.line("\nSEARCH\tFOR\tKEY\tCLIENT\tMODEL\tSCORE\tEVIDENCE")
	}
	for _, l := range lessons {
		p.line("%s\t%s\t%s\t%s\t%s\t%.2f\t%.1f", l.Of, l.For, l.Key, printable(l.Client), printable(cmp.Or(l.Model, "any")), l.Score, l.Weight)
	}
}
