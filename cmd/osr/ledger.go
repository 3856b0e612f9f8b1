package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/savings"
	"osr/internal/suggest"
	"osr/ledger"
)

const byDay = "day"

// groupings lists the values of --by.
func groupings() []string { return append(suggest.Strings(ledger.Dimensions()), byDay) }

func (a *app) ledgerCommand() *cobra.Command {
	filter := ledger.Filter{Match: map[ledger.Dimension]string{}}
	var by []string
	cmd := &cobra.Command{
		Use:   "ledger",
		Short: "Show what was spent and saved",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dimensions := []ledger.Dimension{ledger.ByRoute}
			for _, name := range by {
				if !slices.Contains(groupings(), name) {
					return fmt.Errorf("requests cannot be grouped by %q; %s", name, suggest.Fix(name, groupings()))
				}
				if name != byDay {
					dimensions = append(dimensions, ledger.Dimension(name))
				}
			}
			config, err := a.config(cmd.Context())
			if err = cmp.Or(err, checkPeriod(filter)); err != nil {
				return err
			}
			warnOfGaps(cmd, config, filter, len(filter.Match) > 0 || filter.Audit)
			return withLedgerOrEmpty(cmd.Context(), config, func(book *ledger.Ledger) error {
				summary, err := book.Summary(cmd.Context(), filter, dimensions...)
				if err != nil {
					return err
				}
				return a.show(cmd, summary, func(p page) { describeSummary(p, summary, config, by...) })
			})
		},
	}
	cmd.Flags().StringSliceVar(&by, "by", []string{string(ledger.ByEntry)},
		"group by these `dimensions`: "+byDay+", "+strings.Join(suggest.Strings(ledger.Dimensions()), ", "))
	addFilterFlags(cmd, &filter)
	cmd.AddCommand(a.exportCommand(&filter), a.showRequestCommand(), a.backupCommand(), a.moveCommand(), a.verifyCommand())
	return cmd
}

// describeSummary needs a summary that is grouped by route, and by each of by.
func describeSummary(p page, s *ledger.Summary, config *configs.Config, by ...string) {
	if s.Requests == 0 {
		p.line(`No requests are recorded for that. If there are others, "osr ledger --by key,tag" shows their names.`)
		p.line(`If not, run "osr serve" and point a client at it, or try "osr demo".`)
		return
	}
	st := savings.Of(s, config)
	p.line("%s\t%s\t%s", st.Verdict, st.Amount, st.Basis)
	p.line("Quality\t%s\t%s", strings.TrimSpace(st.Quality+" "+st.Margin), st.QualityBasis)
	p.line("Spent\t%s\tOn %s, of which %s failed or refused.",
		savings.Amount(s.Cost, s.Totals), savings.Count(s.Requests, "request"), savings.Number(s.Failed))
	if st.KeptOut != "" {
		p.line("Kept out of context\t%s\t%s", st.KeptOut, st.KeptOutBasis)
	}

	table := func(title string, lines []savings.Line) {
		p.line("\n%s\tREQUESTS\tSPENT\tBASELINE\tSAVED\tQUALITY\tGRADED", strings.ToUpper(title))
		for _, l := range lines {
			p.line("%s\t%d\t%s\t%s\t%s\t%s\t%d", printable(cmp.Or(l.Label, "(none)")), l.Requests,
				savings.Amount(l.Cost, l.Totals), savings.Amount(l.Baseline, l.Totals), l.Saving(), savings.Quality(l.Totals), l.Graded)
		}
	}
	table("how it adds up", append(st.Lines, st.Total))
	for _, name := range by {
		var lines []savings.Line
		for _, g := range s.By[ledger.Dimension(name)] {
			lines = append(lines, st.Part(g.Name, g.Totals))
		}
		for _, day := range s.Days {
			if name == byDay {
				lines = append(lines, st.Part(day.Start.Format(time.DateOnly), day.Totals))
			}
		}
		table(name, lines)
	}
	p.line("\n%s", strings.Join(st.Notes, "\n"))
}
