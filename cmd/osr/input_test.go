package main

import (
	"bufio"
	"fmt"
	"io"
	"testing"
	"testing/synctest"

	"github.com/spf13/cobra"
)

func TestABatchAnswersEachLineBeforeTheNextIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It fails the test if both sides wait.
		in, questions := io.Pipe()
		answers, out := io.Pipe()
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		cmd.SetIn(in)
		cmd.SetOut(out)
		done := make(chan error)
		go func() { done <- runBatch(cmd, "-", func(row []byte) (any, error) { return len(row), nil }) }()

		lines := bufio.NewScanner(answers)
		for _, row := range []string{`{"text": "a"}`, `{"text": "longer"}`} {
			fmt.Fprintln(questions, row)
			if lines.Scan(); lines.Text() != fmt.Sprint(len(row)) {
				t.Errorf("the answer to %s is %q", row, lines.Text())
			}
		}
		questions.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
