package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"osr/router/learn"
)

func (a *app) evalCommand() *cobra.Command {
	var least float64
	cmd := &cobra.Command{
		Use:   "eval FILE",
		Short: "Measure routing on labelled rows",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			setup, err := a.setup(cmd.Context())
			if err != nil {
				return err
			}
			data, err := readDataset(cmd, args[0], setup)
			if err != nil {
				return err
			}
			accuracy, err := data.Accuracy(offline{setup}, learn.NewState())
			if err != nil {
				return err
			}
			err = a.show(cmd, map[string]any{"accuracy": accuracy}, func(p page) { p.line("Accuracy: %.3f", accuracy) })
			if err == nil && accuracy < least {
				return fmt.Errorf("%w: accuracy is below %v", errGateFailed, least)
			}
			return err
		},
	}
	cmd.Flags().Float64Var(&least, "min-accuracy", 0, "fail below this `share`, from 0 to 1")
	return cmd
}
