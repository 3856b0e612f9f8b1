package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"osr/internal/release"
	"osr/internal/suggest"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "osr",
		Short: "Send each request to the best permitted model, and record what that saved",
		Long: `osr sends each request to the best permitted model, and records what that saved.

New here? "osr demo" needs no key. Then "osr init" and "osr serve".`,
		Version:       release.Current().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("osr {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	a := newApp(root)
	group("Set up", a.initCommand(), a.checkCommand(), a.schemaCommand(), a.catalogueCommand(), a.indexCommand(), a.keysCommand())
	group("Run", a.demoCommand(), a.serveCommand(), a.mcpCommand())
	group("Try one request", a.routeCommand(), a.guardCommand(), a.searchCommand())
	group("Measure and improve", a.ledgerCommand(), a.evalCommand(), a.trainCommand(), a.learnedCommand())
	root.AddCommand(a.versionCommand())
	guesses := map[string][]string{
		"catalogue": {"models", "prices"}, "eval": {"tune", "collect", "test"}, "ledger": {"savings", "usage", "costs"}, "serve": {"run", "start"},
	}
	for _, cmd := range root.Commands() {
		cmd.SuggestFor = guesses[cmd.Name()]
	}
	for _, cmd := range commandsUnder(root) {
		explainArguments(cmd)
		a.offerCompletions(cmd)
	}
	return root
}

// commandsUnder lists a command and all that are below it.
func commandsUnder(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, below := range cmd.Commands() {
		all = append(all, commandsUnder(below)...)
	}
	return all
}

// explainArguments replaces cobra's count of the arguments with the way to call the command.
func explainArguments(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) == 0:
			return fmt.Errorf("an argument is missing; use %q, or see %q", usage, cmd.CommandPath()+" --help")
		case cmd.HasSubCommands() && check(cmd, args[:1]) != nil:
			var names []string
			for _, below := range cmd.Commands() {
				names = append(names, below.Name())
			}
			return fmt.Errorf("%s has no command %q; %s", cmd.CommandPath(), args[0], suggest.Fix(args[0], names))
		}
		return fmt.Errorf("%q is one argument too many; use %q, or see %q", args[len(args)-1], usage, cmd.CommandPath()+" --help")
	}
}
