package main

import (
	"github.com/spf13/cobra"

	"osr/internal/release"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version, and what it was built from",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			build := release.Current()
			return a.show(cmd, build, func(p page) {
				p.line("osr %s", build.Version)
				if build.Commit != "" {
					p.line("commit %s of %s", build.Commit, build.Date)
				}
				p.line("built with %s for %s", build.Go, build.Platform)
			})
		},
	}
}
