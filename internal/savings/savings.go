// Package savings puts a ledger's summary into words, so that the terminal and the dashboard make the same claims.
package savings

import (
	"fmt"
	"slices"
	"strings"

	"osr/configs"
	"osr/ledger"
)

// A Statement says what routing saved, against what, and how sure that is.
type Statement struct {
	// Verdict and Amount read as one phrase, such as "Saved at most" and "$12.40". Basis says against what.
	Verdict, Amount, Basis string
	Loss                   bool
	// Quality is the mean grade of the answers of entries that osr chose freely, or "unmeasured". Margin is "" or such as "± 0.03".
	Quality, Margin, QualityBasis string
	// KeptOut is the tokens that osr's tools kept out of context, or "" if there are none. KeptOutBasis qualifies it.
	KeptOut, KeptOutBasis string
	// Lines add up to Total.
	Lines []Line
	Total Line
	// Notes qualify the figures.
	Notes []string
}

// A Line is a part of the statement.
type Line struct {
	Label string
	ledger.Totals
	// AtMost says that the ceiling stands in for some of its baseline.
	AtMost bool
}

// Saving returns the line's saving with the marks that it needs.
func (l Line) Saving() string {
	if l.AtMost {
		return "≤ " + Amount(l.Saved, l.Totals)
	}
	return Amount(l.Saved, l.Totals)
}

// Part returns a line for some of the statement's requests. If the ceiling is anywhere in the statement, it may be in them.
func (st Statement) Part(label string, t ledger.Totals) Line {
	return Line{label, t, st.Total.AtMost && t.Saved != 0}
}

// OfRequest says what one request cost, and against what.
func OfRequest(r *ledger.Request) string {
	cost, baseline := Dollars(r.Cost), Dollars(r.Baseline)+" on "+r.BaselineEntry
	if r.Estimated {
		cost = "~" + cost
	}
	switch {
	case r.Route == ledger.Own:
		return cost + ", a call of osr's own, which counts against the savings"
	case r.Route == ledger.Forced && r.AlternativeEntry != "":
		return cost + " in place of " + Dollars(r.Alternative) + " on " + r.AlternativeEntry + "; a rule chose, so nothing counts as saved"
	case r.Route != ledger.Routed && r.Route != ledger.Trial:
		return cost + "; the client named a model, so nothing counts as saved"
	case r.BaselineEntry == "", r.BaselineEntry == r.Entry && r.Saved() == 0:
		return cost + ", with nothing saved"
	case r.Saved() < 0:
		return cost + " against " + baseline + ": a loss of " + Dollars(-r.Saved())
	case !r.BaselineKnown:
		return cost + " against " + baseline + ", the most expensive model: at most " + Dollars(r.Saved()) + " saved"
	}
	return cost + " against " + baseline + ": " + Dollars(r.Saved()) + " saved"
}

// Of words a summary that was grouped by route.
func Of(s *ledger.Summary, config *configs.Config) Statement {
	var st Statement
	st.headline(s)
	st.quality(s)
	st.lines(s)
	if observed := s.Group(ledger.ByRoute, string(ledger.Observed)); observed.Requests > 0 {
		verb := "saved"
		if s.WouldSave < 0 {
			verb = "lost"
		}
		st.note("On %s served in observe mode, routing would have %s %s of the %s spent.",
			Count(observed.Requests, "request"), verb, Dollars(abs(s.WouldSave)), Dollars(observed.Cost))
	}
	var apart []string
	if s.Account(ledger.AccountKnown).Requests > 0 && s.Account(ledger.AccountCeiling).Saved != 0 {
		apart = append(apart, "have only the ceiling for a baseline")
	}
	if s.Account(ledger.AccountMoved).Saved != 0 {
		apart = append(apart, "a rule moved")
	}
	if apart != nil {
		st.note("The headline leaves out the requests that %s. %q includes them, as does saved_usd in JSON.",
			strings.Join(apart, ", and those that "), st.Total.Label)
	}
	if st.Total.AtMost {
		st.note("≤ marks a saving against the ceiling, the catalogue's most expensive model, which you might never have used. " +
			"Name the model that you would use in ledger.baseline, or send its name as an alias.")
	}
	if s.Estimated > 0 {
		st.note("~ marks a figure with an estimate in it: %s of %s had unreported tokens or a guessed price.",
			Number(s.Estimated), Count(s.Requests, "request"))
	}
	if s.KeptOut > 0 {
		st.KeptOut = "~" + Count(s.KeptOut, "token")
		st.KeptOutBasis = "An estimate for offloading and research, less what was read back. No saving includes it."
	}
	st.note("%s", prices(s, config))
	return st
}

func (st *Statement) headline(s *ledger.Summary) {
	h := s.Headline
	st.Amount, st.Loss = marked(abs(h.Saved), h.Estimated), h.Saved < 0
	gain, loss := "Saved", "Lost"
	switch h.Basis {
	case ledger.BasisKnown:
		st.Basis = against(s, ledger.AccountKnown, "")
	case ledger.BasisCeiling:
		gain = "Saved at most"
		loss = "Lost at least"
		st.Basis = against(s, ledger.AccountCeiling, ", the most expensive model")
	case ledger.BasisObserved:
		observed := s.Group(ledger.ByRoute, string(ledger.Observed))
		gain, loss = "Would have saved", "Would have lost"
		st.Basis = fmt.Sprintf("Of the %s that %s cost in observe mode, on the models that their clients named.",
			Dollars(observed.Cost), Count(observed.Requests, "request"))
	case ledger.BasisNone:
		st.Basis = "No answer came from a model of osr's own choosing."
	}
	st.Verdict = gain
	if st.Loss {
		st.Verdict = loss
	}
}

// against compares the cost of an account, with the overhead, to its baselines. remark follows their names.
func against(s *ledger.Summary, account ledger.Account, remark string) string {
	lead := s.Account(account)
	overhead := s.Account(ledger.AccountOverhead)
	net := lead.Plus(overhead.Totals)
	words := fmt.Sprintf("%s against %s on %s%s, for %s.",
		Dollars(net.Cost), Dollars(net.Baseline), Names(lead.Parts), remark, Count(lead.Requests, "routed request"))
	if overhead.Cost > 0 {
		words += fmt.Sprintf(" That includes %s for failed requests and osr's own calls.", Dollars(overhead.Cost))
	}
	if net.Baseline <= 0 {
		return words
	}
	direction := "less"
	if net.Saved < 0 {
		direction = "more"
	}
	return Percent(abs(net.Saved).Dollars()/net.Baseline.Dollars()) + " " + direction + ": " + words
}

func (st *Statement) quality(s *ledger.Summary) {
	routed := s.Account(ledger.AccountKnown).Plus(s.Account(ledger.AccountCeiling).Totals)
	st.Quality, st.Margin = Quality(routed), Margin(routed)
	st.QualityBasis = fmt.Sprintf("Mean grade of %s of %s.", Number(routed.Graded), Count(routed.Requests-routed.Failed, "routed answer"))
	if routed.Graded == 0 {
		st.QualityBasis = "No routed answer has a grade. Send feedback, or set up a judge."
	}
	if chosen := s.Account(ledger.AccountUnrouted); chosen.Graded > 0 {
		st.QualityBasis += fmt.Sprintf(" Clients' own choices: %s from %s.", Quality(chosen.Totals), Count(chosen.Graded, "grade"))
	}
}

func (st *Statement) lines(s *ledger.Summary) {
	st.Total = Line{Label: "All together", Totals: s.Totals}
	add := func(label string, t ledger.Totals, atMost bool) {
		if t.Requests > 0 {
			st.Lines = append(st.Lines, Line{label, t, atMost})
			st.Total.AtMost = st.Total.AtMost || atMost
		}
	}
	for _, baseline := range s.Account(ledger.AccountKnown).Parts {
		add("Routed, against "+baseline.Name, baseline.Totals, false)
	}
	add("Failed requests and osr's own calls", s.Account(ledger.AccountOverhead).Totals, false)
	for _, baseline := range s.Account(ledger.AccountCeiling).Parts {
		add("Routed, against the ceiling, "+baseline.Name, baseline.Totals, true)
	}
	moved := Moved(s)
	add(moved.Label, moved.Totals, moved.AtMost)
	add("Chosen by the client", s.Account(ledger.AccountUnrouted).Totals, false)
	add("Searches and others with no baseline", s.Account(ledger.AccountUncompared).Totals, false)
}

// Moved returns the line for the requests that a rule moved, even if there are none.
func Moved(s *ledger.Summary) Line {
	moved := s.Account(ledger.AccountMoved)
	return Line{"Moved by a rule", moved.Totals, moved.Part(string(ledger.AccountCeiling)).Requests > 0}
}

func (st *Statement) note(format string, args ...any) {
	st.Notes = append(st.Notes, fmt.Sprintf(format, args...))
}

// prices says where the prices in force come from.
func prices(s *ledger.Summary, config *configs.Config) string {
	entries := slices.Clone(config.Entries)
	for _, baseline := range s.Account(ledger.AccountKnown).Parts {
		if known, ok := config.Known.Find(baseline.Name); ok && config.Entry(baseline.Name) == nil {
			entries = append(entries, known)
		}
	}
	var sources []string
	for _, e := range entries {
		switch {
		case e.PriceDate != "":
			sources = append(sources, "list prices of "+e.PriceDate)
		case e.PriceKnown():
			sources = append(sources, "the configuration's prices")
		default:
			sources = append(sources, "a guess where none is known")
		}
	}
	slices.Sort(sources)
	const when = "Each request is priced when it is made."
	if len(sources) == 0 {
		return when
	}
	return when + " In force now: " + list(slices.Compact(sources)) + "."
}
