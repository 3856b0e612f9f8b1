package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/commands.md again")

// The page is also the record of every command and flag: a line that leaves it breaks somebody's script.
func TestCommandsPage(t *testing.T) {
	const path, marker = "../../docs/commands.md", "<!-- The rest is written by TestCommandsPage. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, got, _ := strings.Cut(string(page), marker)
	var want strings.Builder
	for _, cmd := range commandsUnder(rootCommand())[1:] {
		describeCommand(&want, cmd)
	}
	if *update {
		if err := os.WriteFile(path, []byte(introduction+marker+want.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if difference := cmp.Diff(got, want.String()); difference != "" {
		t.Errorf("docs/commands.md is out of date; run this test with -update (-page +commands):\n%s", difference)
	}
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
	fmt.Fprintf(page, "\n%s `%s`\n\n%s.\n", strings.Repeat("#", len(strings.Fields(cmd.CommandPath()))), usage, cmd.Short)
	if cmd.HasAvailableLocalFlags() {
		page.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, meaning := pflag.UnquoteUsage(f)
		name := "`" + strings.TrimSpace("--"+f.Name+" "+value) + "`"
		if f.Shorthand != "" {
			name += ", `-" + f.Shorthand + "`"
		}
		preset := "`" + strings.Trim(f.DefValue, "[]") + "`"
		if preset == "``" || preset == "`0`" || preset == "`false`" {
			preset = ""
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", name, preset, meaning)
	})
}
