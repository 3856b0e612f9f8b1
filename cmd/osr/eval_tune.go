package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"osr/eval"
)

func (a *app) tuneCommand() *cobra.Command {
	var knowledge knowledgeFlags
	var goal eval.Goal
	cmd := &cobra.Command{
		Use:   "tune FILE",
		Short: "Find the cheapest weights that keep a share of the best entry's quality",
		Long: `Find the cheapest weights that keep a share of the best single entry's quality on
rows with outcomes, by five-fold cross-validation, and print them as YAML.
Exit 1 means that no weights keep that much.`,
		Example: "  osr eval tune outcomes.jsonl --keep 0.98",
		Args:    cobra.ExactArgs(1),
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, args []string) error {
			data, known, err := a.prepareEval(cmd, args[0], &knowledge)
			if err != nil {
				return err
			}
			progress := newTaskProgress(cmd.ErrOrStderr())
			goal.Knowledge, goal.Progress = known, progress.show
			tuning, err := data.Tune(cmd.Context(), goal)
			progress.end()
			if err != nil {
				return err
			}
			err = a.show(cmd, tuning, func(p page) { describeTuning(p, tuning, goal) })
			if err == nil && !tuning.Reached {
				return fmt.Errorf("%w: no weights keep %.1f%% of the quality of %s; lower --keep, or collect more rows", errGateFailed, 100*goal.Keep, tuning.Best)
			}
			return err
		},
	}
	knowledge.addTo(cmd)
	cmd.Flags().Float64Var(&goal.Keep, "keep", 0.98, "the `share` of the best single entry's quality to keep")
	cmd.Flags().BoolVar(&goal.AsIs, "as-is", false, "tune the router as it stands, and not as it will be once it has learned the file")
	return cmd
}

// describeTuning prints valid YAML, with the evidence as comments.
func describeTuning(p page, t *eval.Tuning, goal eval.Goal) {
	cost := ", which is free"
	if t.Cost != nil {
		cost = fmt.Sprintf(" for %.1f%% of its cost", 100**t.Cost)
	}
	p.line("# On %s, these weights keep %.1f%% of the quality of %s%s.", counted(t.Rows, "row", "rows"), 100*t.Quality, t.Best, cost)
	p.line("# On new prompts, expect %.1f%% (95%% interval %.1f%% to %.1f%%).", 100*t.HeldOut, 100*t.HeldOutInterval[0], 100*t.HeldOutInterval[1])
	if !goal.AsIs {
		p.line("# They assume that the router has learned these rows, with \"osr train\".")
	}
	p.line("routing:\n  weights: {quality: %v, cost: %v, speed: %v, safety: %v}", t.Weights.Quality, t.Weights.Cost, t.Weights.Speed, t.Weights.Safety)
}
