// Package savings puts a ledger's summary into words, so that the terminal and the dashboard make the same claims.
package savings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"osr/catalogue"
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
	if s.Account(ledger.Known).Requests > 0 && s.Account(ledger.AtMost).Saved != 0 {
		apart = append(apart, "have only the ceiling for a baseline")
	}
	if s.Account(ledger.Moved).Saved != 0 {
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

// headline leads with the known baseline. The ceiling stands in only where there is none, and moves by a rule never count.
func (st *Statement) headline(s *ledger.Summary) {
	lead, overhead := s.Account(ledger.Known), s.Account(ledger.Overhead)
	gain, loss, which := "Saved", "Lost", ""
	if lead.Requests == 0 {
		lead, gain, loss, which = s.Account(ledger.AtMost), "Saved at most", "Lost at least", ", the most expensive model"
	}
	net := lead.Plus(overhead.Totals)
	st.Verdict, st.Amount, st.Loss = gain, Amount(abs(net.Saved), net), net.Saved < 0
	switch observed := s.Group(ledger.ByRoute, string(ledger.Observed)); {
	case lead.Requests == 0 && observed.Requests > 0:
		would := s.WouldSave - overhead.Cost
		st.Verdict, loss, st.Amount, st.Loss = "Would have saved", "Would have lost", Amount(abs(would), observed.Totals), would < 0
		st.Basis = fmt.Sprintf("Of the %s that %s cost in observe mode, on the models that their clients named.",
			Dollars(observed.Cost), Count(observed.Requests, "request"))
	case lead.Requests == 0:
		st.Verdict, loss, st.Basis = "Saved", "Lost", "No answer came from a model of osr's own choosing."
	default:
		var names []string
		for _, baseline := range lead.Parts {
			names = append(names, baseline.Name)
		}
		st.Basis = fmt.Sprintf("%s against %s on %s%s, for %s.",
			Dollars(net.Cost), Dollars(net.Baseline), List(names), which, Count(lead.Requests, "routed request"))
		if net.Baseline > 0 {
			direction := map[bool]string{false: "less", true: "more"}[st.Loss]
			st.Basis = Percent(abs(net.Saved).Dollars()/net.Baseline.Dollars()) + " " + direction + ": " + st.Basis
		}
	}
	if st.Loss {
		st.Verdict = loss
	}
}

func (st *Statement) quality(s *ledger.Summary) {
	routed := s.Account(ledger.Known).Plus(s.Account(ledger.AtMost).Totals)
	st.Quality, st.Margin = Quality(routed), Margin(routed)
	st.QualityBasis = fmt.Sprintf("Mean grade of %s of %s.", Number(routed.Graded), Count(routed.Requests-routed.Failed, "routed answer"))
	if routed.Graded == 0 {
		st.QualityBasis = "No routed answer has a grade. Send feedback, or set up a judge."
	}
	if chosen := s.Account(ledger.Unrouted); chosen.Graded > 0 {
		st.QualityBasis += fmt.Sprintf(" Clients' own choices: %s from %s.", Quality(chosen.Totals), Count(chosen.Graded, "grade"))
	}
}

func (st *Statement) lines(s *ledger.Summary) {
	st.Total = Line{Label: "All together", Totals: s.Totals}
	add := func(label string, t ledger.Totals, atMost bool) {
		if t.Requests > 0 {
			st.Lines, st.Total.AtMost = append(st.Lines, Line{label, t, atMost}), st.Total.AtMost || atMost
		}
	}
	for _, baseline := range s.Account(ledger.Known).Parts {
		add("Routed, against "+baseline.Name, baseline.Totals, false)
	}
	add("Failed requests and osr's own calls", s.Account(ledger.Overhead).Totals, false)
	for _, baseline := range s.Account(ledger.AtMost).Parts {
		add("Routed, against the ceiling, "+baseline.Name, baseline.Totals, true)
	}
	moved := Moved(s)
	add(moved.Label, moved.Totals, moved.AtMost)
	add("Chosen by the client", s.Account(ledger.Unrouted).Totals, false)
	add("Searches and others with no baseline", s.Account(ledger.Uncompared).Totals, false)
}

// Moved returns the line for the requests that a rule moved, even if there are none.
func Moved(s *ledger.Summary) Line {
	moved := s.Account(ledger.Moved)
	return Line{"Moved by a rule", moved.Totals, moved.Part(string(ledger.AtMost)).Requests > 0}
}

func (st *Statement) note(format string, args ...any) {
	st.Notes = append(st.Notes, fmt.Sprintf(format, args...))
}

// prices says where the prices in force come from.
func prices(s *ledger.Summary, config *configs.Config) string {
	entries := slices.Clone(config.Entries)
	for _, baseline := range s.Account(ledger.Known).Parts {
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
	return when + " In force now: " + List(slices.Compact(sources)) + "."
}

// Quality returns the mean grade, or "unmeasured".
func Quality(t ledger.Totals) string {
	if t.Quality == nil {
		return "unmeasured"
	}
	return fmt.Sprintf("%.2f", *t.Quality)
}

// Margin returns the 95% margin of the mean grade, or "". It is Agresti and Coull's for a
// share, which stays wide for a few perfect grades, and errs on the wide side for partial ones.
func Margin(t ledger.Totals) string {
	if t.Quality == nil {
		return ""
	}
	n := float64(t.Graded) + 4
	p := (*t.Quality*float64(t.Graded) + 2) / n
	return fmt.Sprintf("± %.2f", max(1.96*math.Sqrt(p*(1-p)/n), 0.01))
}

// List joins names as a sentence would, and cuts a long list short.
func List(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), Count(len(names)-most+1, "other"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func abs(m catalogue.Money) catalogue.Money { return max(m, -m) }
