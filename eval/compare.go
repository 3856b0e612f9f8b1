package eval

import (
	"slices"

	"osr/eval/internal/curve"
	"osr/eval/internal/report"
)

// The first columns of a comparison's table. The sweep follows, and then each entry alone.
const (
	routerColumn = iota
	oracleColumn
	sweepColumn
)

// A comparison holds, for each row that can compare entries, what each way of choosing would have got.
type comparison struct {
	table curve.Table
	// ids are the entries, whose columns begin at entryColumn. best and cheapest index them.
	ids            []string
	entryColumn    int
	best, cheapest int
}

// compare returns nil if no row has an outcome for every permitted entry.
func (d *Dataset) compare(trials []*trial) *comparison {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.swept == nil })
	if len(trials) == 0 {
		return nil
	}
	c := &comparison{entryColumn: sweepColumn + len(trials[0].swept)}
	for _, id := range d.ids {
		if slices.ContainsFunc(trials, func(t *trial) bool { _, ok := t.permitted[id]; return ok }) {
			c.ids = append(c.ids, id)
		}
	}
	for _, t := range trials {
		routed := t.permitted[t.Entry]
		cells := slices.Concat([]curve.Point{routerColumn: routed, oracleColumn: routed}, t.swept)
		for _, id := range c.ids {
			alone, ok := t.permitted[id]
			if !ok {
				alone = routed // As for a client that names an entry which a rule forbids.
			}
			cells = append(cells, alone)
			if better(alone, cells[oracleColumn]) {
				cells[oracleColumn] = alone
			}
		}
		c.table = append(c.table, cells)
	}
	singles := c.singles(c.table.Means())
	for i, p := range singles {
		if better(p, singles[c.best]) {
			c.best = i
		}
		if least := singles[c.cheapest]; p.Cost < least.Cost || p.Cost == least.Cost && p.Quality > least.Quality {
			c.cheapest = i
		}
	}
	return c
}

// better prefers the higher quality, and then the lower cost.
func better(a, b curve.Point) bool {
	return a.Quality > b.Quality || a.Quality == b.Quality && a.Cost < b.Cost
}

func (c *comparison) singles(means []curve.Point) []curve.Point { return means[c.entryColumn:] }

// relative returns the router's settings, the configured one first, and the single entries, in percent of the best of those.
func (c *comparison) relative(means []curve.Point) (routed, singles []curve.Point) {
	all := curve.Relative(means, c.singles(means)[c.best])
	return slices.Concat(all[:oracleColumn], all[sweepColumn:c.entryColumn]), c.singles(all)
}

// outcomes sums up the rows that have outcomes, if there are any.
func (d *Dataset) outcomes(trials []*trial, weights []float64) *report.Outcomes {
	o := &report.Outcomes{}
	for _, t := range trials {
		if t.row.outcomes == nil {
			continue
		}
		o.OutcomeRows++
		// A refusal scores 0, or blocking hard prompts would raise the quality.
		if got, known := t.permitted[t.Entry]; known || t.Entry == "" {
			o.Scored++
			o.Quality += report.Number(got.Quality)
			o.Cost += report.Number(got.Cost)
		}
	}
	if o.OutcomeRows == 0 {
		return nil
	}
	o.Quality /= report.Number(o.Scored)
	o.Cost /= report.Number(o.Scored)
	if c := d.compare(trials); c != nil {
		o.Comparison = c.report(weights)
	}
	return o
}

func (c *comparison) report(weights []float64) *report.Comparison {
	sample := c.table.Resample()
	strategy := func(entry string, of func([]curve.Point) curve.Point) report.Strategy {
		s := report.Strategy{Entry: entry}
		s.Quality, s.QualityInterval = estimate(sample, func(means []curve.Point) float64 { return of(means).Quality })
		s.Cost, s.CostInterval = estimate(sample, func(means []curve.Point) float64 { return of(means).Cost })
		return s
	}
	column := func(entry string, i int) report.Strategy {
		return strategy(entry, func(means []curve.Point) curve.Point { return means[i] })
	}
	r := &report.Comparison{Compared: len(c.table), Router: column("", routerColumn), Oracle: column("", oracleColumn)}
	for i, id := range c.ids {
		r.Entries = append(r.Entries, column(id, c.entryColumn+i))
	}
	r.Best, r.Cheapest = r.Entries[c.best], r.Entries[c.cheapest]
	r.RandomMix = strategy("", func(means []curve.Point) curve.Point {
		// A router can undercut even the cheapest entry, and a mix cannot.
		singles := c.singles(means)
		quality := curve.QualityFor(singles, max(means[routerColumn].Cost, singles[c.cheapest].Cost))
		return curve.Point{Cost: curve.CostOf(singles, quality), Quality: quality}
	})
	for i, weight := range weights {
		p := sample.Means[sweepColumn+i]
		r.Curve = append(r.Curve, report.Setting{CostWeight: report.Number(weight), Quality: report.Number(p.Quality), Cost: report.Number(p.Cost)})
	}
	if r.Best.Cost > 0 && r.Best.Quality > 0 {
		r.Relative = c.figures(sample)
	}
	return r
}

func (c *comparison) figures(sample *curve.Bootstrap) *report.Relative {
	routed, singles := c.relative(sample.Means)
	r := &report.Relative{
		DefaultQuality: report.Number(routed[0].Quality), DefaultCost: report.Number(routed[0].Cost),
		CostAt100: report.Number(curve.CostOf(routed, 100)), CostAt95: report.Number(curve.CostOf(routed, 95)),
		RandomMixCostAt98: report.Number(curve.CostOf(singles, 98)), RandomMixCostAt95: report.Number(curve.CostOf(singles, 95)),
	}
	for _, p := range routed {
		r.PeakQuality = max(r.PeakQuality, report.Number(p.Quality))
	}
	r.CostAt98, r.CostAt98Interval = estimate(sample, func(means []curve.Point) float64 {
		routed, _ := c.relative(means)
		return curve.CostOf(routed, 98)
	})
	r.Gain, r.GainInterval = estimate(sample, func(means []curve.Point) float64 { return curve.Gain(c.relative(means)) })
	return r
}

func estimate(sample *curve.Bootstrap, figure func([]curve.Point) float64) (report.Number, report.Range) {
	value, low, high := sample.Estimate(figure)
	return report.Number(value), report.Range{report.Number(low), report.Number(high)}
}
