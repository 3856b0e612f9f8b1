package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
)

// A page is text for people. Tabs separate its columns.
type page struct{ *tabwriter.Writer }

// line writes a line. A failure to write shows when the page is flushed.
func (p page) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

// show prints a result: as JSON under --format json, and otherwise as describe puts it.
func (a *app) show(cmd *cobra.Command, result any, describe func(page)) error {
	format, err := a.format("text", "json")
	if err != nil {
		return err
	}
	if format == "json" {
		return jsonEncoder(cmd.OutOrStdout()).Encode(result)
	}
	p := page{tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)}
	describe(p)
	return p.Flush()
}

// checkFormat runs before a command that changes something, so that show cannot refuse --format once that is done.
func (a *app) checkFormat(*cobra.Command, []string) error {
	_, err := a.format("text", "json")
	return err
}

func jsonEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}

// writeFile replaces a file in one step, so that no reader sees half of it.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if err := os.WriteFile(draft, data, 0o644); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}

// counted returns "1 rule" or "2 rules".
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// printable quotes a client's text if a terminal would act on any of it.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}
