package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"osr/internal/charset"
	"osr/internal/table"
)

// runBatch prints one JSON line for each line of the file, or of standard input for "-".
func runBatch(cmd *cobra.Command, path string, answer func(row []byte) (any, error)) error {
	file, err := openInput(cmd, path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	encoder := jsonEncoder(out)
	err = table.ReadBatch(path, flushFirst{file, out}, func(row []byte) error {
		result, err := answer(row)
		if err != nil {
			return err
		}
		return errors.Join(cmd.Context().Err(), encoder.Encode(result))
	})
	return errors.Join(err, out.Flush())
}

// flushFirst sends the answers so far before it waits for more input, whose writer may be waiting for them.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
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
