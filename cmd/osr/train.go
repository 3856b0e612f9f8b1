package main

import (
	"github.com/spf13/cobra"

	"osr/internal/learning"
)

func (a *app) trainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "train FILE",
		Short: "Learn from a file of labelled prompts",
		Long: `Learn from a file of labelled prompts, on top of what data_dir has learned. A file
with a bad row teaches nothing. A running gateway takes up the result within a second.

An outcomes row teaches the score and length of each entry's answer. An expect row
teaches that the listed entries are good for the prompt, and that permitted entries
which cost no more are not. It teaches nothing about dearer ones. Of tools, skills
and agents it teaches that the listed ones fit and no others, or, if empty, that none does.`,
		Example: "  osr train outcomes.jsonl",
		Args:    cobra.ExactArgs(1),
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			config, err := a.config(ctx)
			if err != nil {
				return err
			}
			data, err := readDataset(cmd, args[0], config)
			if err != nil {
				return err
			}
			progress := newTaskProgress(cmd.ErrOrStderr())
			lessons, rows, err := data.Lessons(ctx, progress.show)
			if progress.end(); err != nil {
				return err
			}
			if err := withLearner(ctx, withLedger, config, func(l *learning.Learner) error { return l.Train(ctx, lessons) }); err != nil {
				return err
			}
			skipped := data.Len() - rows
			return a.show(cmd, map[string]int{"rows": rows, "grades": len(lessons), "skipped": skipped}, func(p page) {
				p.line("Learned %s from %s.", counted(len(lessons), "grade", "grades"), counted(rows, "row", "rows"))
				if skipped > 0 {
					p.line("Skipped %s that the guard blocks or whose labels grade no entry.", counted(skipped, "row", "rows"))
				}
			})
		},
	}
}
