package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"osr/internal/atomicfile"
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

// writeFile writes a file that is no secret, such as a report.
func writeFile(path string, data []byte) error { return atomicfile.Write(path, data, 0o644) }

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
