package main

import (
	"github.com/spf13/cobra"

	"osr/internal/engine"
	"osr/internal/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	var caller callerFlags
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve osr's tools to an MCP client on standard input and output",
		Long:  "Serve osr's tools to the MCP client that starts this command. It needs no running gateway, which serves the same tools at /mcp.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			config, err := a.config(ctx)
			if err != nil {
				return err
			}
			call, err := caller.call(ctx, config)
			if err != nil {
				return err
			}
			return withEngine(cmd, config, func(e *engine.Engine) error {
				e.FollowCorpora()
				e.FollowPeers()
				if err := mcpserver.New(e).Run(ctx, call, cmd.InOrStdin(), cmd.OutOrStdout()); ctx.Err() == nil {
					return err
				}
				return nil // Clients end their servers with a signal.
			})
		},
	}
	caller.addTo(cmd)
	return cmd
}
