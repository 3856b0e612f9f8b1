package eval

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"osr/eval/internal/report"
	"osr/router/learn"
)

// reportVersion is that of the report's JSON. It rises when a field changes its meaning.
const reportVersion = 1

// Knowledge is what the router knows beyond the catalogue. The zero value is nothing.
type Knowledge struct {
	// State is not changed.
	State *learn.State
	// Train is learned on top of State.
	Train *Dataset
}

// A Result is an evaluation and the gate's verdict on it.
type Result struct {
	report report.Report
	routes []route
}

// Evaluate puts every row through the gateway, and the figures through the gate.
// A gate that fails is not an error; one that cannot be applied to these rows is.
func (d *Dataset) Evaluate(ctx context.Context, gateway Gateway, known Knowledge, gate Gate) (*Result, error) {
	if err := gate.validate(d); err != nil {
		return nil, err
	}
	learned, err := known.learn(ctx, gateway)
	if err != nil {
		return nil, err
	}
	weights := curveWeights()
	trials, err := d.each(ctx, d.rows, func(r *row) (*trial, error) {
		if r.forGuard() {
			return screen(gateway, r)
		}
		return d.try(gateway, learned, r, weights)
	})
	if err != nil {
		return nil, err
	}

	result := &Result{report: d.tally(trials)}
	r := &result.report
	if r.Rows == 0 {
		return nil, fmt.Errorf("%s has only spans of type %s, which are never judged; add other rows", d.name, optionalType)
	}
	r.Injection, r.PII = detections(trials)
	r.Outcomes = d.outcomes(trials, weights)
	r.Notes = d.notes(trials, r, known.Train)
	return result.conclude(d, trials, gate)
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

// learn returns a state of its own that holds the knowledge.
func (k Knowledge) learn(ctx context.Context, gateway Gateway) (*learn.State, error) {
	state := learn.NewState()
	if k.State != nil {
		data, err := k.State.MarshalBinary()
		if err != nil {
			return nil, err
		}
		if err := state.UnmarshalBinary(data); err != nil {
			return nil, err
		}
	}
	if k.Train != nil {
		lessons, _, err := k.Train.Lessons(ctx, gateway)
		if err != nil {
			return nil, err
		}
		state.Learn(lessons...)
	}
	return state, nil
}

// each tries the rows on all processors. Of several errors it returns the first row's, whichever came first in time.
func (d *Dataset) each(ctx context.Context, rows []*row, try func(*row) (*trial, error)) ([]*trial, error) {
	if d.ForSearch() {
		return nil, d.onlySearches()
	}
	trials, errs := make([]*trial, len(rows)), make([]error, len(rows))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for i := first; i < len(rows) && ctx.Err() == nil; i += workers {
				if trials[i], errs[i] = try(rows[i]); errs[i] != nil {
					break
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil {
			return nil, d.at(rows[i], err)
		}
	}
	return trials, nil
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
	var missing []string
	for _, t := range trials {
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
	slices.Sort(missing)
	note(r.Unknown, "the chosen entry has no outcome. They count against accuracy, and not towards quality or cost.")
	note(partial, `a permitted entry has no outcome (%s), so entries are not compared on them; "osr eval collect" gets the outcomes.`,
		strings.Join(slices.Compact(missing), ", "))
	note(seen, "the prompt is also in the training file, so the figures flatter the router.")
	note(uncounted, "the chosen entry's outcome has no tokens, so its cost counts as nothing.")
	note(guessed, "the chosen entry's price is a guess; give it a price in the catalogue.")
	sought, by := comparedBy(trials)
	note(sought, "the prompt was compared with the entries by %s.", strings.Join(by, " or "))
	return notes
}

// Failures describes each check of the gate that failed.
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
