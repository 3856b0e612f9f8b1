package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"osr/ledger"
)

func (a *app) ledgerCommand() *cobra.Command {
	var filter ledger.Filter
	cmd := &cobra.Command{
		Use:   "ledger",
		Short: "Show what was spent and saved",
		Args:  cobra.NoArgs,
		RunE: a.onLedger(func(cmd *cobra.Command, _ []string, book *ledger.Ledger) error {
			summary, err := book.Summary(cmd.Context(), filter)
			if err != nil {
				return err
			}
			return a.show(cmd, summary, func(p page) { describeSummary(p, summary) })
		}),
	}
	cmd.PersistentFlags().Var(moment{&filter.Since}, "since", "count from this `time`: a date, an RFC 3339 time, or an age such as 24h or 7d")
	cmd.PersistentFlags().Var(moment{&filter.Until}, "until", "count up to this `time`")
	cmd.AddCommand(a.exportCommand(&filter), a.showRequestCommand())
	return cmd
}

// A moment is a flag that holds a time.
type moment struct{ at *time.Time }

func (moment) Type() string   { return "time" }
func (moment) String() string { return "" }

func (m moment) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			*m.at = at
			return nil
		}
	}
	age, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		var n int
		n, err = strconv.Atoi(days)
		age = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return errors.New("use a date such as 2026-01-31 (UTC), an RFC 3339 time, or an age such as 24h or 7d")
	}
	*m.at = time.Now().Add(-age)
	return nil
}

func describeSummary(p page, s *ledger.Summary) {
	if s.Requests == 0 {
		p.line(`No requests are recorded. Run "osr serve" and point a client at it, or try "osr demo".`)
		return
	}
	p.line("Requests\t%d\t%d failed or refused, %d with estimated figures", s.Requests, s.Failed, s.Estimated)
	p.line("Spent\t%s\t", dollars(s.Cost))
	against := "no request was routed"
	if len(s.Baselines) > 0 {
		against = "routed requests priced on " + strings.Join(s.Baselines, ", ")
	}
	if s.AtCeiling {
		against += ", the most expensive model; ledger.baseline can name what you would really use"
	}
	p.line("Baseline\t%s\t%s", dollars(s.Baseline), against)
	switch {
	case s.Saved < 0:
		p.line("Lost\t%s\tnet of failed attempts and osr's own calls", dollars(-s.Saved))
	case s.Saved > 0:
		p.line("Saved\t%s\t%.0f%%, net of failed attempts and osr's own calls", dollars(s.Saved), 100*s.Saved.Dollars()/s.Baseline.Dollars())
	default:
		p.line("Saved\t%s\t", dollars(0))
	}
	p.line("Ceiling\t%s\tevery answer on the most expensive model", dollars(s.Ceiling))
	if s.Moved.Requests > 0 {
		p.line("Moved by rules\t%d\twhich account for %s of the savings", s.Moved.Requests, dollars(s.Moved.Saved))
	}
	if observed := s.Routes[ledger.Observed]; observed.Requests > 0 {
		p.line("Observed\t%d\ton which routing would have saved %s of %s", observed.Requests, dollars(s.WouldSave), dollars(observed.Cost))
	}

	p.line("\nENTRY\tREQUESTS\tTOKENS IN\tCACHED\tOUT\tSPENT\tSAVED")
	byUse := func(a, b string) int {
		return cmp.Or(s.Entries[b].Requests-s.Entries[a].Requests, strings.Compare(a, b))
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.Entries), byUse) {
		t := s.Entries[id]
		p.line("%s\t%d\t%d\t%d\t%d\t%s\t%s", id, t.Requests, t.Input, t.Cached, t.Output, dollars(t.Cost), dollars(t.Saved))
	}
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
	p.line("Cost\t%s against %s on %s", dollars(r.Cost), dollars(r.Baseline), cmp.Or(r.BaselineEntry, "nothing"))
	if r.AlternativeEntry != "" {
		p.line("Otherwise\t%s on %s", dollars(r.Alternative), r.AlternativeEntry)
	}
	for _, rule := range r.Rules {
		p.line("Rule\t%s", rule)
	}
	for _, finding := range r.Findings {
		p.line("Found\t%s", finding)
	}
	for _, s := range r.Ranked {
		p.line("Ranked\t%s: %.3f = quality %.3f, cost %+.3f, speed %+.3f, safety %+.3f", s.Entry, s.Score, s.Quality, s.Cost, s.Speed, s.Safety)
	}
	for _, e := range r.Excluded {
		p.line("Excluded\t%s, by %s", e.Entry, e.Rule)
	}
	for _, attempt := range r.Attempts {
		p.line("Attempt\t%s: %s, %s, %.0f ms %s", attempt.Entry, attempt.Outcome, dollars(attempt.Cost), attempt.LatencyMS, attempt.Detail)
	}
}
