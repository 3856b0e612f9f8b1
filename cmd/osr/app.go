package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"osr/configs"
	"osr/internal/engine"
)

// An app holds what all commands share: the settings that come from flags or, failing those, from OSR_* variables.
type app struct {
	settings *viper.Viper
	stderr   io.Writer
}

func newApp(root *cobra.Command) *app {
	flags := root.PersistentFlags()
	flags.String("config", "", "the configuration `file` (default: $OSR_CONFIG, else ./osr.yaml, else providers from the environment)")
	flags.String("data-dir", "", "the `folder` of the ledger and learned state, in place of the configuration's")
	flags.String("database", "", "the `URL` of a PostgreSQL for the ledger, in place of the configuration's")
	flags.String("format", "", "the output's `format`: text, the default, or json")

	a := &app{viper.New(), io.Discard}
	a.settings.SetEnvPrefix("osr")
	a.settings.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	a.settings.AutomaticEnv()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		a.stderr = cmd.ErrOrStderr()
		return a.settings.BindPFlags(cmd.Flags())
	}
	return a
}

func (a *app) source() configs.Source {
	return configs.Source{
		File: a.settings.GetString("config"), Listen: a.settings.GetString("listen"), DataDir: a.settings.GetString("data-dir"),
		Database: a.settings.GetString("database"), Auth: a.settings.GetString("auth"),
	}
}

// config loads the configuration.
func (a *app) config(ctx context.Context) (*configs.Config, error) { return a.load(ctx, a.source()) }

// load warns someone who is below a project's folder, and would otherwise take the defaults for that project.
func (a *app) load(ctx context.Context, source configs.Source) (*configs.Config, error) {
	config, err := configs.Load(ctx, source)
	if err != nil || config.File != "" {
		return config, err
	}
	folder, _ := os.Getwd() // Without it there is nowhere to look.
	for folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		file := filepath.Join(folder, configs.DefaultFile)
		if _, err := os.Stat(file); err == nil {
			fmt.Fprintf(a.stderr, "warning: %s is not in this folder, so its rules and ledger do not apply; add --config if they should\n", file)
			break
		}
	}
	return config, nil
}

// setup loads the configuration and makes it ready for routing.
func (a *app) setup(ctx context.Context) (*engine.Setup, error) {
	config, err := a.config(ctx)
	if err != nil {
		return nil, err
	}
	return engine.NewSetup(config)
}

// format returns the value of --format, which must be one of those offered. The first is the default.
func (a *app) format(offered ...string) (string, error) {
	format := a.settings.GetString("format")
	if format == "" {
		return offered[0], nil
	}
	if !slices.Contains(offered, format) {
		return "", fmt.Errorf("unknown format %q; use one of %s", format, strings.Join(offered, ", "))
	}
	return format, nil
}
