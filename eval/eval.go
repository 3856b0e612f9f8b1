// Package eval measures routing, the guard and search on labelled rows, and gates a build on the result.
// It is "osr eval" as a library: [Read] a data set under a configuration, [Dataset.Evaluate] it, and ask
// the [Result] for its failures and its report. docs/eval.md describes the rows and the figures.
//
// Rows for the router and the guard call no provider and read no clock, so the same rows and
// configuration always give the same report. Searches call what the configuration has them call.
package eval

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"osr/router/learn"
)

// Options say how to evaluate. The zero value measures a router that has learned nothing, and sets no gate.
type Options struct {
	Gate Gate
	// Knowledge is for rows that are routed. Searches make no use of it.
	Knowledge Knowledge
	// Corpus is the id of the corpus for searches that name none. It may be empty if there is only one.
	Corpus string
	// Agent, if not nil, also answers each search's query.
	Agent    *Agent
	Progress Progress
}

// Knowledge is what the router knows beyond the catalogue. The zero value is nothing.
type Knowledge struct {
	// State is not changed.
	State *learn.State
	// Train is learned on top of State.
	Train *Dataset
}

// Progress is told how far each task of a long run has come, never twice at once. It may be nil.
// A task is a phrase for people, such as "Routing rows.csv".
type Progress func(task string, done, total int)

// of returns the function that reports on one task.
func (p Progress) of(task string) func(done, total int) {
	return func(done, total int) {
		if p != nil {
			p(task, done, total)
		}
	}
}

// Evaluate puts every row through the gateway, and the figures through the gate.
// A gate that fails is not an error; one that cannot be applied to these rows is.
func (d *Dataset) Evaluate(ctx context.Context, options Options) (*Result, error) {
	if err := options.Gate.validate(d); err != nil {
		return nil, err
	}
	if d.forSearch() {
		return d.evaluateSearches(ctx, options)
	}
	if options.Agent != nil {
		return nil, fmt.Errorf("%s holds no searches for a model to make; give it rows with query and relevant, or leave out --model", d.name)
	}
	learned, err := options.Knowledge.learn(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	weights := curveWeights()
	trials, err := d.each(ctx, d.rows, options.Progress.of("Routing "+d.name), func(r *row) (*trial, error) {
		if r.forGuard() {
			return d.screen(r)
		}
		return d.try(learned, r, weights)
	})
	if err != nil {
		return nil, err
	}

	result := &Result{report: d.tally(trials), learned: options.Knowledge != Knowledge{}}
	r := &result.report
	if r.Rows == 0 {
		return nil, fmt.Errorf("%s has only spans of type %s, which are never judged; add other rows", d.name, optionalType)
	}
	r.Injection, r.PII = detections(trials)
	r.Outcomes = d.outcomes(trials, weights)
	r.Notes = d.notes(trials, r, options.Knowledge.Train)
	if b := options.Gate.Baseline; b != nil && b.file.Learned && !result.learned {
		r.Notes = append(r.Notes, "The baseline is of a router that had learned something, and this run is not; add the same --state, --learned or --train.")
	}
	return result.conclude(d, trials, options.Gate)
}

// learn returns a state of its own that holds the knowledge.
func (k Knowledge) learn(ctx context.Context, progress Progress) (*learn.State, error) {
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
		lessons, _, err := k.Train.Lessons(ctx, progress)
		if err != nil {
			return nil, err
		}
		state.Learn(lessons...)
	}
	return state, nil
}

// each tries the rows on all processors. Of several errors it returns the first row's, whichever came first in time.
// progress may be nil.
func (d *Dataset) each(ctx context.Context, rows []*row, progress func(done, total int), try func(*row) (*trial, error)) ([]*trial, error) {
	if d.forSearch() {
		return nil, fmt.Errorf(`%s holds searches, which can only be evaluated; run "osr eval" on it`, d.name)
	}
	trials, errs := make([]*trial, len(rows)), make([]error, len(rows))
	var group errgroup.Group
	var mu sync.Mutex
	done := 0
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() error {
			for i := first; i < len(rows) && ctx.Err() == nil; i += workers {
				if trials[i], errs[i] = try(rows[i]); errs[i] != nil {
					break
				}
				mu.Lock()
				done++
				if progress != nil {
					progress(done, len(rows))
				}
				mu.Unlock()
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
