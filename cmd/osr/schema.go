package main

import (
	"github.com/spf13/cobra"

	"osr/configs"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the configuration's JSON Schema, for an editor",
		Long: `Print the JSON Schema of the configuration. Save it beside osr.yaml and start that
with the line below, and an editor will complete, explain and check its keys.

  # yaml-language-server: $schema=osr.schema.json`,
		Example: "  osr schema > osr.schema.json",
		Args:    cobra.NoArgs,
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(configs.Schema())
			return err
		},
	}
}
