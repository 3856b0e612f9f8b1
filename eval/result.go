package eval

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"osr/eval/internal/report"
)

// reportVersion is that of the report's JSON. It rises when a field changes its meaning.
const reportVersion = 1

// A Result is an evaluation and the gate's verdict on it.
type Result struct {
	report report.Report
	routes []route
	// learned says that the router was given something to know.
	learned bool
}

// Accuracy returns the share of the rows that are right. The report in JSON has all other figures.
func (r *Result) Accuracy() float64 { return float64(r.report.Accuracy) }

// Failures describes each check of the gate that failed. It is empty if the gate passed.
func (r *Result) Failures() []string {
	var failures []string
	for _, c := range r.report.Checks {
		if !c.Passed {
			failures = append(failures, c.Name+": "+c.Detail)
		}
	}
	return failures
}

// Formats lists the formats of a report.
func Formats() []string { return []string{"text", "json", "junit", "markdown", "html"} }

// Write writes the report in one of Formats.
func (r *Result) Write(w io.Writer, format string) error {
	switch format {
	case "text":
		return r.report.WriteText(w)
	case "json":
		return r.report.WriteJSON(w)
	case "junit":
		return r.report.WriteJUnit(w)
	case "markdown":
		return r.report.WriteMarkdown(w)
	case "html":
		return r.report.WriteHTML(w)
	}
	return fmt.Errorf("unknown format %q; use one of %s", format, strings.Join(Formats(), ", "))
}

// conclude holds the figures against the gate.
func (r *Result) conclude(d *Dataset, trials []*trial, gate Gate) (_ *Result, err error) {
	for _, t := range trials {
		r.routes = append(r.routes, route{t.row.digest(), t.Entry})
	}
	r.report.Changed = gate.Baseline.changes(trials)
	if r.report.Checks, err = gate.check(d, &r.report); err != nil {
		return nil, err
	}
	r.report.Passed = len(r.Failures()) == 0
	return r, nil
}

func (d *Dataset) tally(trials []*trial) report.Report {
	r := report.Report{Version: reportVersion, File: d.name, Tags: []report.Tag{}, Violations: []report.Row{}, Misses: []report.Row{}}
	places := map[string]int{}
	for _, t := range trials {
		switch t.Verdict {
		case "":
			continue
		case report.Violation:
			r.Violations = append(r.Violations, t.Row)
		case report.Wrong, report.Unknown:
			r.Misses = append(r.Misses, t.Row)
		}
		r.All = append(r.All, t.Row)
		r.Add(t.Verdict)
		for group, tag := range t.row.groups() {
			if _, seen := places[group]; !seen {
				places[group], r.Tags = len(r.Tags), append(r.Tags, report.Tag{Tag: tag})
			}
			r.Tags[places[group]].Add(t.Verdict)
		}
	}
	slices.SortFunc(r.Tags, func(a, b report.Tag) int {
		return cmp.Or(cmp.Compare(a.Accuracy, b.Accuracy), cmp.Compare(a.Tag, b.Tag))
	})
	return r
}

// notes says what a reader must know before trusting the figures.
func (d *Dataset) notes(trials []*trial, r *report.Report, train *Dataset) []string {
	notes := []string{}
	note := func(rows int, format string, args ...any) {
		if rows > 0 {
			notes = append(notes, fmt.Sprintf("In %d of %d rows, ", rows, len(trials))+fmt.Sprintf(format, args...))
		}
	}
	taught := map[string]bool{}
	if train != nil {
		for _, r := range train.rows {
			taught[r.prompt()] = !r.forGuard()
		}
	}
	var seen, partial, uncounted, guessed int
	var missing, comparedBy []string
	for _, t := range trials {
		if t.comparedBy != "" {
			comparedBy = append(comparedBy, t.comparedBy)
		}
		if taught[t.row.prompt()] {
			seen++
		}
		if len(t.missing) > 0 {
			partial, missing = partial+1, append(missing, t.missing...)
		}
		if o, ok := t.row.outcomes[t.Entry]; ok {
			if entry := d.entries[t.Entry]; !entry.PriceKnown() {
				guessed++
			} else if o.Input+o.Output == 0 && entry.Price.Input+entry.Price.Output > 0 {
				uncounted++
			}
		}
	}
	note(r.Unknown, "the chosen entry has no outcome. They count against accuracy, and not towards quality or cost.")
	note(partial, `a permitted entry has no outcome (%s), so entries are not compared on them; "osr eval collect" gets the outcomes.`,
		strings.Join(distinct(missing), ", "))
	note(seen, "the prompt is also in the training file, so the figures flatter the router.")
	note(uncounted, "the chosen entry's outcome has no tokens, so its cost counts as nothing.")
	note(guessed, "the chosen entry's price is a guess; give it a price in the catalogue.")
	note(len(comparedBy), "the prompt was compared with the entries by %s.", strings.Join(distinct(comparedBy), " or "))
	return notes
}

// distinct returns the names in order, each once.
func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
