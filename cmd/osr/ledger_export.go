package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"osr/ledger"
)

func (a *app) exportCommand(filter *ledger.Filter) *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print the requests, with --format jsonl (the default), csv or dataset",
		Long: `Print the requests, oldest first, with --format jsonl (the default) or csv.

--format dataset prints the graded requests whose messages were kept (see
ledger.capture) as rows for "osr train" and "osr eval".`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format, err := a.format("jsonl", "json", "csv", "dataset")
			if err = cmp.Or(err, checkPeriod(*filter)); err != nil {
				return err
			}
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			warnOfGaps(cmd, config, *filter, true)
			return withLedgerOrEmpty(cmd.Context(), config, func(book *ledger.Ledger) error { return export(cmd, book, *filter, format) })
		},
	}
}

func export(cmd *cobra.Command, book *ledger.Ledger, filter ledger.Filter, format string) (err error) {
	out := bufio.NewWriter(cmd.OutOrStdout())
	encoder := jsonEncoder(out)
	switch format {
	case "csv":
		err = book.WriteCSV(cmd.Context(), filter, out)
	case "dataset":
		err = exportDataset(cmd, book, filter, encoder)
	default:
		err = book.Requests(cmd.Context(), filter, func(r *ledger.Request) error { return encoder.Encode(r) })
	}
	return errors.Join(err, out.Flush())
}

func exportDataset(cmd *cobra.Command, book *ledger.Ledger, filter ledger.Filter, encoder *json.Encoder) error {
	rows := 0
	err := book.Requests(cmd.Context(), filter, func(r *ledger.Request) error {
		if r.Messages == "" || r.CutByLimit {
			return nil
		}
		grades, err := book.Grades(cmd.Context(), r.ID)
		if err != nil || len(grades) == 0 {
			return err
		}
		rows++
		outcome := map[string]any{"score": grades[len(grades)-1].Score, "input_tokens": r.Input, "output_tokens": r.Output}
		return encoder.Encode(map[string]any{
			"id": r.ID, "messages": json.RawMessage(r.Messages), "tags": []string{r.Task}, "outcomes": map[string]any{r.Entry: outcome},
			// With these, "osr eval collect" sends the prompt nowhere that the request could not go.
			"key": r.Key, "bound_by": r.Rules,
		})
	})
	if err == nil && rows == 0 {
		return errors.New("no request has both its messages and a grade; set ledger.capture: true, and send feedback or set up a judge")
	}
	return err
}
