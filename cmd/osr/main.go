// Command osr is an OpenAI-compatible gateway that sends each request to the
// best permitted model and records what that saved.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes, beside 0.
const (
	exitGateFailed = 1
	exitBadInput   = 2
)

// errGateFailed marks a check that ran and found the routing wanting.
var errGateFailed = errors.New("the gate failed")

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, errGateFailed) {
		return exitGateFailed
	}
	return exitBadInput
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "osr",
		Short:         "Send each request to the best permitted model, and record what that saved",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	a := newApp(root)
	root.AddCommand(
		a.serveCommand(), a.demoCommand(), a.initCommand(), a.checkCommand(), a.catalogueCommand(),
		a.routeCommand(), a.guardCommand(), a.ledgerCommand(), a.keysCommand(), a.learnedCommand(),
		a.evalCommand(), a.trainCommand(), a.indexCommand(), a.searchCommand(), a.mcpCommand(),
	)
	return root
}
