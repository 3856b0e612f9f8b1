package main

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"osr/internal/engine"
)

func (a *app) guardCommand() *cobra.Command {
	var batch, role, key string
	cmd := &cobra.Command{
		Use:   "guard [TEXT]",
		Short: "Show what the guard finds in a text, and why",
		Example: `  osr guard "My card is 4111 1111 1111 1111"
  osr guard --role tool < page.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			setup, err := a.setup(cmd.Context())
			if err != nil {
				return err
			}
			if _, err := termsOf(cmd.Context(), setup.Config, key); err != nil {
				return err
			}
			if batch != "" && len(args) > 0 {
				return errors.New("give either a text or --batch")
			}
			if batch != "" {
				return runBatch(cmd, batch, func(row []byte) (any, error) { return setup.Guard(row, key) })
			}
			text, err := textArgument(cmd, args)
			if err != nil {
				return err
			}
			text = strings.ToValidUTF8(text, "?") // So that offsets are into the text that is shown.
			row, err := json.Marshal(map[string]string{"text": text, "role": role})
			if err != nil {
				return err
			}
			screening, err := setup.Guard(row, key)
			if err != nil {
				return err
			}
			return a.show(cmd, screening, func(p page) { describeScreening(p, text, screening) })
		},
	}
	cmd.Flags().StringVar(&batch, "batch", "", "screen each row of a `file` such as JSON Lines or CSV, and print a JSON line for each")
	cmd.Flags().StringVar(&role, "role", "user", "the `role` that wrote the text: user, tool, system or assistant")
	cmd.Flags().StringVar(&key, "key", "", "use the guard settings of the key with this `name`")
	cmd.MarkFlagsMutuallyExclusive("batch", "role")
	return cmd
}

func describeScreening(p page, text string, s *engine.Screening) {
	if len(s.Spans)+len(s.Quiet) == 0 && s.Passage == nil {
		p.line("Nothing found. The injection score is %.2f.", s.InjectionScore)
		return
	}
	p.line("TYPE\tBYTES\tTEXT\tWHY")
	describe := func(span engine.Span, note string) {
		p.line("%s\t%d-%d\t%.60q\t%s%s", span.Type, span.Start, span.End, text[span.Start:span.End], span.Reason, note)
	}
	for _, span := range s.Spans {
		describe(span, "")
	}
	for _, span := range s.Quiet {
		describe(span, " (triggers nothing)")
	}
	if s.Passage != nil {
		describe(*s.Passage, "")
	}
	p.line("\nThe injection score is %.2f.", s.InjectionScore)
}
