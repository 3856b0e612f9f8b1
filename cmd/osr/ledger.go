package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/savings"
	"osr/internal/suggest"
	"osr/ledger"
)

const byDay = "day"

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
				if known := append(suggest.Strings(ledger.Dimensions()), byDay); !slices.Contains(known, name) {
					return fmt.Errorf("requests cannot be grouped by %q; %s", name, suggest.Fix(name, known))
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
			return withLedger(cmd.Context(), config, func(book *ledger.Ledger) error {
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
		p.line(`No requests are recorded for that. Run "osr serve" and point a client at it, or try "osr demo".`)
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

// printable quotes a client's text if a terminal would act on any of it.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func (a *app) showRequestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show why one request went where it did",
		Args:  cobra.ExactArgs(1),
		RunE: a.onLedger(func(cmd *cobra.Command, args []string, book *ledger.Ledger) error {
			r, err := book.Request(cmd.Context(), args[0], nil)
			if errors.Is(err, ledger.ErrNotFound) {
				return fmt.Errorf("%w; give an X-OSR-Request-Id or a completion's id", err)
			}
			if err != nil {
				return err
			}
			return a.show(cmd, r, func(p page) { describeRequest(p, r) })
		}),
	}
}

func describeRequest(p page, r *ledger.Request) {
	p.line("Request\t%s at %s, status %d %s", r.ID, r.Time.Format(time.RFC3339), r.Status, r.Error)
	p.line("Route\t%s: asked for %s, answered by %s", r.Route, r.Model, cmp.Or(r.Entry, "none"))
	p.line("Tokens\t%d in (%d cached), %d out, in %.0f ms", r.Input, r.Cached, r.Output, r.LatencyMS)
	p.line("Cost\t%s", savings.OfRequest(r))
	if r.KeptOut != 0 {
		p.line("Kept out\tabout %d tokens", r.KeptOut)
	}
	if r.Key != "" || r.Tag != "" {
		p.line("From\tkey %s, tag %s", printable(cmp.Or(r.Key, "(none)")), printable(cmp.Or(r.Tag, "(none)")))
	}
	if r.Grade != nil {
		p.line("Grade\t%.2f", *r.Grade)
	}
	if r.MovedBy != "" {
		p.line("Moved by\t%s", r.MovedBy)
	}
	if r.AlternativeEntry != "" {
		p.line("Otherwise\t%s on %s", savings.Dollars(r.Alternative), r.AlternativeEntry)
	}
	for _, rule := range r.Rules {
		p.line("Rule\t%s", rule)
	}
	for _, finding := range r.Findings {
		p.line("Found\t%s", printable(finding.String()))
	}
	for _, s := range r.Ranked {
		p.line("Ranked\t%s: %.3f = quality %.3f, cost %+.3f, speed %+.3f, safety %+.3f", s.Entry, s.Score, s.Quality, s.Cost, s.Speed, s.Safety)
	}
	for _, e := range r.Excluded {
		p.line("Excluded\t%s, by %s", e.Entry, e.Rule)
	}
	for _, attempt := range r.Attempts {
		p.line("Attempt\t%s, %s, %.0f ms %s", attempt, savings.Dollars(attempt.Cost), attempt.LatencyMS, attempt.Detail)
	}
}
