package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"osr/eval/internal/report"
)

// slack keeps a figure that meets its limit exactly from failing by rounding.
const slack = 1e-9

// A Gate is what a run must meet. Whatever it says, a row's never must hold.
type Gate struct {
	// These are shares, from 0 to 1. nil sets no limit.
	MinAccuracy, MinRecall, MaxFalseAlarms *float64

	// Baseline, if not nil, is an earlier result on the same rows.
	Baseline  *Baseline
	Tolerance Tolerance
}

// Tolerance is how much worse than the baseline a run may be. The zero value tolerates nothing.
type Tolerance struct {
	// These are differences between two figures from 0 to 1.
	Accuracy, Quality, Recall, FalseAlarms float64
	// Cost is a share of the baseline's cost.
	Cost float64
}

func (g Gate) validate(d *Dataset) error {
	t := g.Tolerance
	for _, limit := range []*float64{g.MinAccuracy, g.MinRecall, g.MaxFalseAlarms, &t.Accuracy, &t.Quality, &t.Recall, &t.FalseAlarms} {
		if limit != nil && !(*limit >= 0 && *limit <= 1) {
			return fmt.Errorf("the limit %v is not a share; give one from 0 to 1, such as 0.9 for 90%%", *limit)
		}
	}
	if !(t.Cost >= 0) {
		return fmt.Errorf("the tolerance %v for cost is not a share; give 0 or more, such as 0.05 for 5%%", t.Cost)
	}
	return g.Baseline.matches(d)
}

// A figure is a number that the gate can hold a run to.
type figure struct {
	// name is its key in a baseline.
	name  string
	value report.Number
	show  func(report.Number) string
	// worse is the direction in which it gets worse, -1 or 1.
	worse float64
	// limit is nil for none. tolerance is a difference or, if relative, a share of the baseline's value.
	limit     *float64
	tolerance float64
	relative  bool
}

// figures lists those that the report's rows can have.
func (g Gate) figures(r *report.Report) []figure {
	t := g.Tolerance
	all := []figure{{name: "accuracy", value: r.Accuracy, show: report.Percent, worse: -1, limit: g.MinAccuracy, tolerance: t.Accuracy}}
	if o := r.Outcomes; o != nil {
		all = append(all,
			figure{name: "quality", value: o.Quality, show: report.Score, worse: -1, tolerance: t.Quality},
			figure{name: "cost", value: o.Cost, show: report.Dollars, worse: 1, tolerance: t.Cost, relative: true},
			// Without this, sending badly served rows to an entry with no outcome would raise the quality.
			figure{name: "rows scored", value: report.Share(o.Scored, o.OutcomeRows), show: report.Percent, worse: -1, tolerance: t.Accuracy},
		)
	}
	if s := r.Search; s != nil {
		all = append(all,
			figure{name: "search recall", value: s.Recall, show: report.Percent, worse: -1, limit: g.MinRecall, tolerance: t.Recall},
			figure{name: "search nDCG", value: s.NDCG, show: report.Score, worse: -1, tolerance: t.Quality},
		)
	}
	detector := func(name string, d *report.Detection) {
		if d != nil {
			all = append(all,
				figure{name: name + " recall", value: d.Recall, show: report.Percent, worse: -1, limit: g.MinRecall, tolerance: t.Recall},
				figure{name: name + " false alarms", value: d.FalseAlarms, show: report.Percent, worse: 1, limit: g.MaxFalseAlarms, tolerance: t.FalseAlarms},
				figure{name: name + " spans covered", value: report.Share(d.Covered, d.Spans), show: report.Percent, worse: -1, tolerance: t.Recall},
			)
		}
	}
	detector("injection", r.Injection)
	detector("pii", r.PII)
	return slices.DeleteFunc(all, func(f figure) bool { return !f.value.Exists() })
}

func (g Gate) check(d *Dataset, r *report.Report) ([]report.Check, error) {
	checks := []report.Check{}
	if slices.ContainsFunc(d.rows, func(r *row) bool { return len(r.never) > 0 }) {
		detail := "no row can reach an entry that it forbids"
		if n := len(r.Violations); n > 0 {
			detail = fmt.Sprintf("%d of %d rows can reach an entry that they forbid, the first on line %d", n, r.Rows, r.Violations[0].Line)
		}
		checks = append(checks, report.Check{Name: "never", Passed: len(r.Violations) == 0, Detail: detail})
	}

	figures := g.figures(r)
	for _, f := range figures {
		if f.limit != nil {
			checks = append(checks, f.within(*f.limit, f.name, ""))
		}
		if was, ok := g.Baseline.figure(f.name); ok {
			room := f.tolerance
			if f.relative {
				room *= was
			}
			limit := max(was+f.worse*room, 0)
			checks = append(checks, f.within(limit, f.name+" against the baseline", ", was "+f.show(report.Number(was))))
		}
	}
	// A limit that no row can break would pass for ever.
	lacks := func(name string) bool {
		return !slices.ContainsFunc(figures, func(f figure) bool { return strings.HasSuffix(f.name, name) })
	}
	if g.MinRecall != nil && lacks("recall") {
		return nil, fmt.Errorf(`%s has no text that the guard should flag, so recall cannot be gated; add rows such as {"text": "...", "injection": true}`, d.name)
	}
	if g.MaxFalseAlarms != nil && lacks("false alarms") {
		return nil, fmt.Errorf(`%s has no harmless text, so false alarms cannot be gated; add rows such as {"text": "...", "injection": false}`, d.name)
	}
	return checks, nil
}

func (f figure) within(limit float64, name, was string) report.Check {
	bound := "at least"
	if f.worse > 0 {
		bound = "at most"
	}
	return report.Check{
		Name:   name,
		Passed: f.worse*(float64(f.value)-limit) <= slack*math.Abs(limit),
		Detail: fmt.Sprintf("is %s%s, and must be %s %s", f.show(f.value), was, bound, f.show(report.Number(limit))),
	}
}
