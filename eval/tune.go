package eval

import (
	"context"
	"fmt"
	"slices"

	"osr/eval/internal/curve"
	"osr/router"
)

const (
	folds = 5
	// leastToTune is the fewest distinct prompts from which a weight is worth choosing.
	leastToTune = 2 * folds
)

// A Goal is what Tune looks for.
type Goal struct {
	// Keep is the share of the best single entry's quality to keep.
	Keep float64
	// AsIs tunes the router as it stands. Otherwise it is tuned as it will be once it has learned the rows.
	AsIs bool

	Knowledge Knowledge
	Progress  Progress
}

// A Tuning is the weights that Tune found. Quality and cost are shares of the best single entry's.
type Tuning struct {
	// Reached is false if no weights keep enough quality. Weights are then those that keep the most.
	Reached bool           `json:"reached"`
	Weights router.Weights `json:"weights"`
	Rows    int            `json:"rows"`
	Best    string         `json:"best_single"`
	Quality float64        `json:"quality"`
	// Cost is nil if the best single entry is free.
	Cost *float64 `json:"cost"`
	// HeldOut is what to expect of new prompts: each fold's quality under the weights that the other folds chose.
	HeldOut         float64    `json:"held_out_quality"`
	HeldOutInterval [2]float64 `json:"held_out_quality_interval"`
}

// Tune finds the cheapest weights that meet the goal, on the rows that have an outcome for every permitted entry.
// No row is routed by a router that has learned its prompt from this data set.
func (d *Dataset) Tune(ctx context.Context, goal Goal) (*Tuning, error) {
	if !(goal.Keep > 0 && goal.Keep <= 1) {
		return nil, fmt.Errorf("the share to keep is %v; give one above 0 and up to 1, such as 0.98", goal.Keep)
	}
	weights := tuningWeights()
	trials, foldOf, err := d.crossValidate(ctx, goal, weights)
	if err != nil {
		return nil, err
	}
	c := d.compare(trials)
	best := c.entryColumn + c.best
	means := c.table.Means()
	if means[best].Quality == 0 {
		return nil, fmt.Errorf("no entry scores above 0 in %s, so there is no quality to keep; check the grading", d.name)
	}
	chosen, reached := c.cheapestKeeping(means, goal.Keep)
	t := &Tuning{
		Reached: reached, Weights: router.Weights{Quality: 1, Cost: weights[chosen-sweepColumn]},
		Rows: len(trials), Best: c.ids[c.best], Quality: means[chosen].Quality / means[best].Quality,
	}
	if means[best].Cost > 0 {
		t.Cost = new(means[chosen].Cost / means[best].Cost)
	}

	// Picking the best of many weights flatters it, so the pick is cross-validated too.
	var heldOut curve.Table
	for fold := range folds {
		var inside, outside curve.Table
		for i, cells := range c.table {
			if foldOf[trials[i].row] == fold {
				inside = append(inside, cells)
			} else {
				outside = append(outside, cells)
			}
		}
		pick, _ := c.cheapestKeeping(outside.Means(), goal.Keep)
		for _, cells := range inside {
			heldOut = append(heldOut, []curve.Point{cells[pick], cells[best]})
		}
	}
	// Dividing the paired difference by the whole sample's quality keeps a resample with no good answer finite.
	t.HeldOut, t.HeldOutInterval[0], t.HeldOutInterval[1] = heldOut.Resample().Estimate(func(pair []curve.Point) float64 {
		return 1 + (pair[0].Quality-pair[1].Quality)/means[best].Quality
	})
	// Resampling knows only the misses that it has seen. A sort that none of n rows shows can still be 3 in n prompts.
	unseen := 3 / float64(len(trials)) / means[best].Quality
	t.HeldOutInterval[0] = max(0, min(t.HeldOutInterval[0], t.HeldOut-unseen))
	return t, nil
}

// crossValidate sweeps each row that can compare entries, with a router that has learned the other folds' rows.
func (d *Dataset) crossValidate(ctx context.Context, goal Goal, weights []float64) ([]*trial, map[*row]int, error) {
	learned, err := goal.Knowledge.learn(ctx, goal.Progress)
	if err != nil {
		return nil, nil, err
	}
	scored := slices.DeleteFunc(slices.Clone(d.rows), func(r *row) bool { return r.outcomes == nil })
	trials, err := d.each(ctx, scored, goal.Progress.of("Routing "+d.name), func(r *row) (*trial, error) { return d.try(learned, r, weights) })
	if err != nil {
		return nil, nil, err
	}
	trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.swept == nil })

	// Rows with the same prompt share a fold, or one would give the other away.
	byPrompt, foldOf := map[string]int{}, map[*row]int{}
	var members [folds][]*row
	for _, t := range trials {
		prompt := t.row.prompt()
		if _, seen := byPrompt[prompt]; !seen {
			byPrompt[prompt] = len(byPrompt) % folds
		}
		fold := byPrompt[prompt]
		foldOf[t.row], members[fold] = fold, append(members[fold], t.row)
	}
	if len(byPrompt) < leastToTune {
		return nil, nil, fmt.Errorf(`tuning needs %d prompts with an outcome for every permitted entry, and %s has %d; "osr eval collect" makes them`,
			leastToTune, d.name, len(byPrompt))
	}
	if goal.AsIs {
		return trials, foldOf, nil
	}

	trials = nil
	progress := goal.Progress.of("Cross-validating " + d.name)
	for fold, rows := range members {
		progress(len(trials), len(foldOf))
		others := *d
		others.rows = slices.DeleteFunc(slices.Clone(d.rows), func(r *row) bool {
			at, ok := byPrompt[r.prompt()]
			return ok && at == fold
		})
		state, err := Knowledge{State: learned, Train: &others}.learn(ctx, nil)
		if err != nil {
			return nil, nil, err
		}
		tried, err := d.each(ctx, rows, nil, func(r *row) (*trial, error) { return d.try(state, r, weights) })
		if err != nil {
			return nil, nil, err
		}
		trials = append(trials, tried...)
	}
	progress(len(trials), len(foldOf))
	return slices.DeleteFunc(trials, func(t *trial) bool { return t.swept == nil }), foldOf, nil
}

// cheapestKeeping returns the column of the cheapest setting that keeps that share of the best entry's quality or, failing that, of the best setting.
func (c *comparison) cheapestKeeping(means []curve.Point, keep float64) (column int, reached bool) {
	target := keep*c.singles(means)[c.best].Quality - slack
	column = sweepColumn
	for i := sweepColumn; i < c.entryColumn; i++ {
		if p := means[i]; p.Quality >= target && (!reached || p.Cost < means[column].Cost) {
			column, reached = i, true
		} else if !reached && better(p, means[column]) {
			column = i
		}
	}
	return column, reached
}

// tuningWeights returns weights on cost that are short to write, so that what is pasted is what was measured.
func tuningWeights() []float64 {
	weights := []float64{0}
	for divisor := 1e5; divisor >= 1; divisor /= 10 {
		for _, digits := range []float64{10, 12, 15, 18, 22, 27, 33, 39, 47, 56, 68, 82} {
			weights = append(weights, digits/divisor)
		}
	}
	return weights
}
