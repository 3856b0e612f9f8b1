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
			progress.end()
			if err != nil {
				return err
			}
			var known int
			err = withLearner(ctx, withLedger, config, func(l *learning.Learner) (err error) {
				known, err = l.Train(ctx, lessons)
				return err
			})
			if err != nil {
				return err
			}
			grades, skipped := len(lessons)-known, data.Len()-rows
			return a.show(cmd, map[string]int{"rows": rows, "grades": grades, "known": known, "skipped": skipped}, func(p page) {
				p.line("Learned %s from %s.", counted(grades, "grade", "grades"), counted(rows, "row", "rows"))
				if known > 0 {
					p.line("Left out %s that it had learned before.", counted(known, "grade", "grades"))
				}
				if skipped > 0 {
					p.line("Skipped %s that the guard blocks or whose labels grade no entry.", counted(skipped, "row", "rows"))
				}
			})
		},
	}
}
