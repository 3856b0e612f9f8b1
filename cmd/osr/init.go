package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"osr/configs"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a short configuration to start from",
		Args:    cobra.NoArgs,
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(a.source().File, configs.DefaultFile)
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s exists already; move it aside, or name another file with --config", path)
			}
			text, err := configs.Starter(cmd.Context())
			if err == nil {
				err = writeFile(path, text)
			}
			if err != nil {
				return err
			}
			return a.show(cmd, map[string]string{"file": path}, func(p page) {
				p.line(`Wrote %s. Edit it, then run "osr check" and "osr serve".`, path)
			})
		},
	}
}
