package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/internal/charset"
	"osr/internal/table"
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

// runBatch prints one JSON line for each line of the file, or of standard input for "-".
func runBatch(cmd *cobra.Command, path string, answer func(row []byte) (any, error)) error {
	file, err := openInput(cmd, path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	encoder := jsonEncoder(out)
	err = table.ReadBatch(path, file, func(row []byte) error {
		result, err := answer(row)
		if err != nil {
			return err
		}
		return errors.Join(cmd.Context().Err(), encoder.Encode(result))
	})
	return errors.Join(err, out.Flush())
}

func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

// textArgument returns the arguments as one text or, if there are none, what is piped in.
func textArgument(cmd *cobra.Command, args []string) (string, error) {
	if len(args) > 0 {
		return strings.Join(args, " "), nil
	}
	missing := fmt.Errorf("%s needs a text: give it as an argument, pipe it in, or use --batch FILE", cmd.CommandPath())
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return "", missing
	}
	text, err := io.ReadAll(cmd.InOrStdin())
	if err == nil && len(text) == 0 {
		return "", missing
	}
	if err == nil && !utf8.Valid(text) {
		// Read as it is, a file in UTF-16 would seem to hold nothing.
		if text, err = charset.Decode(text); err != nil {
			return "", fmt.Errorf("standard input: %w", err)
		}
	}
	return string(text), err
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

// dollars shows an amount to the cent or, if it is small, to three digits.
func dollars(m catalogue.Money) string {
	if m < 0 {
		return "-" + dollars(-m)
	}
	decimals := 2
	if m > 0 && m.Dollars() < 1 {
		decimals = min(9, 2-int(math.Floor(math.Log10(m.Dollars()))))
	}
	return fmt.Sprintf("$%.*f", decimals, m.Dollars())
}

// counted returns "1 rule" or "2 rules".
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
