package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A section is a part of the report for people. Text, Markdown and HTML all
// show the same sections, and differ only in how they escape them.
type section struct {
	Title string
	Lines []string
	Head  []string
	Rows  [][]string
	// More says how many rows were left out.
	More string
	// Chart marks the place of the cost-quality curve.
	Chart bool
}

// Title is the report in one line.
func (r *Report) Title() string {
	verdict := "passed"
	if !r.Passed {
		verdict = "FAILED"
	} else if len(r.Checks) == 0 {
		verdict = "measured, with no gate set"
	}
	return fmt.Sprintf("%s: %s", r.File, verdict)
}

// sections lays the report out, with at most this many rows in each list.
func (r *Report) sections(most int) []section {
	all := []section{r.summary(), r.gate()}
	if r.Outcomes != nil && r.Comparison != nil {
		all = append(all, r.strategies(), r.curve())
	}
	all = append(append(all, r.guard()), r.Search.sections()...)
	why := func(row Row) string { return row.Why }
	lists := []section{
		list("Violations", r.Violations, "Why", why),
		list("Changed route", r.Changed, "Change", func(row Row) string {
			return fmt.Sprintf("from %s to %s (%s)", cmp.Or(row.Was, "none"), cmp.Or(row.Entry, "none"), row.Verdict)
		}),
		r.tags(),
		list("Misses", r.Misses, "Why", why),
	}
	for _, s := range lists {
		if len(s.Rows) > most {
			s.Rows, s.More = s.Rows[:most], fmt.Sprintf("And %d more, which --format json and html list.", len(s.Rows)-most)
		}
		all = append(all, s)
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Lines)+len(s.Rows) == 0 })
}

func (r *Report) summary() section {
	lines := []string{fmt.Sprintf("Accuracy %s, with %d of %d rows right (95%% interval %s).", Percent(r.Accuracy), r.Right, r.Rows, r.Interval.as(Percent))}
	if o := r.Outcomes; o != nil && o.Scored > 0 {
		lines = append(lines, fmt.Sprintf("Quality %s at %s a request, on %d of %d rows with outcomes.", Score(o.Quality), Dollars(o.Cost), o.Scored, o.OutcomeRows))
	}
	if r.Changed != nil {
		lines = append(lines, fmt.Sprintf("Rows that changed route since the baseline: %d.", len(r.Changed)))
	}
	return section{Lines: append(lines, r.Notes...)}
}

func (r *Report) gate() section {
	s := section{Title: "Gate", Head: []string{"Check", "Result", "Detail"}}
	for _, c := range r.Checks {
		result := "ok"
		if !c.Passed {
			result = "FAILED"
		}
		s.Rows = append(s.Rows, []string{c.Name, result, c.Detail})
	}
	return s
}

func (c *Comparison) strategies() section {
	s := section{
		Title: fmt.Sprintf("Quality and cost on %d rows", c.Compared),
		Head:  []string{"Choice", "Quality", "95% interval", "Cost a request", "95% interval"},
	}
	add := func(name string, x Strategy) {
		s.Rows = append(s.Rows, []string{name, Score(x.Quality), x.QualityInterval.as(Score), Dollars(x.Cost), x.CostInterval.as(Dollars)})
	}
	add("osr", c.Router)
	add("best single entry: "+c.Best.Entry, c.Best)
	add("cheapest entry: "+c.Cheapest.Entry, c.Cheapest)
	add("random mix at osr's cost", c.RandomMix)
	add("oracle", c.Oracle)
	return s
}

func (c *Comparison) curve() section {
	s := section{Title: "Cost against quality", Head: []string{"Cost weight", "Quality", "Cost a request"}, Chart: true}
	if x := c.Relative; x != nil {
		s.Lines = []string{
			fmt.Sprintf("As configured, osr keeps %s of the quality of %s for %s of its cost.", points(x.DefaultQuality), c.Best.Entry, points(x.DefaultCost)),
			fmt.Sprintf("Keeping 98%% takes %s of its cost (%s); a random mix takes %s.", points(x.CostAt98), x.CostAt98Interval.as(points), points(x.RandomMixCostAt98)),
			fmt.Sprintf("The gain over a random mix is %s points of quality (%s).", signed(x.Gain), x.GainInterval.as(signed)),
		}
		if !x.CostAt98.Exists() {
			s.Lines[1] = fmt.Sprintf("No weights keep 98%%; the most is %s.", points(x.PeakQuality))
		}
	}
	// The sweep has six settings to a decade. Two show its shape, and only where it moves.
	const every = 3
	var shown Setting
	for i, at := range c.Curve {
		if i == 0 || (i-1)%every == 0 && (at.Cost != shown.Cost || at.Quality != shown.Quality) {
			s.Rows = append(s.Rows, []string{weight(at.CostWeight), Score(at.Quality), Dollars(at.Cost)})
			shown = at
		}
	}
	return s
}

func (r *Report) guard() section {
	s := section{Title: "Guard", Head: []string{"Detector", "Recall", "False alarms", "Spans covered"}}
	of := func(part, whole int) string {
		if whole == 0 {
			return "-"
		}
		return fmt.Sprintf("%s (%d of %d)", Percent(Share(part, whole)), part, whole)
	}
	add := func(name string, d *Detection) {
		if d != nil {
			s.Rows = append(s.Rows, []string{name, of(d.Caught, d.Positives), of(d.Flagged, d.Negatives), of(d.Covered, d.Spans)})
		}
	}
	add("injection", r.Injection)
	add("personal data", r.PII)
	return s
}

func (r *Report) tags() section {
	s := section{Title: "By tag, worst first", Head: []string{"Tag", "Accuracy", "Right", "95% interval"}}
	for _, t := range r.Tags {
		s.Rows = append(s.Rows, []string{t.Tag, Percent(t.Accuracy), fmt.Sprintf("%d of %d", t.Right, t.Rows), t.Interval.as(Percent)})
	}
	return s
}

func list(title string, rows []Row, heading string, describe func(Row) string) section {
	s := section{Title: fmt.Sprintf("%s (%d)", title, len(rows)), Head: []string{"Line", "Prompt", heading}}
	for _, row := range rows {
		s.Rows = append(s.Rows, []string{strconv.Itoa(row.Line), cmp.Or(row.Prompt, row.ID, "(not shown)"), describe(row)})
	}
	return s
}

func (r Range) as(format func(Number) string) string { return format(r[0]) + " to " + format(r[1]) }

func (n Number) format(layout string) string {
	if !n.Exists() {
		return "unbounded"
	}
	return fmt.Sprintf(layout, float64(n))
}

// Percent shows a share.
func Percent(n Number) string { return points(100 * n) }

// Score shows a quality.
func Score(n Number) string { return n.format("%.3f") }

// Dollars shows an amount to the cent or, if it is small, to three digits.
func Dollars(n Number) string {
	decimals := 2
	if n > 0 && n < 1 {
		decimals = min(9, 2-int(math.Floor(math.Log10(float64(n)))))
	}
	return n.format("$%." + strconv.Itoa(decimals) + "f")
}

func points(n Number) string { return n.format("%.1f%%") }
func signed(n Number) string { return n.format("%+.2f") }
func weight(n Number) string { return strings.Replace(n.format("%.2g"), "1e+02", "100", 1) }
