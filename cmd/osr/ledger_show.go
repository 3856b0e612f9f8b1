package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"osr/internal/savings"
	"osr/ledger"
)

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
