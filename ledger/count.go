package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
)

// A count gathers sums along some dimensions, and over time in steps of an hour or a day.
type count struct {
	step       int64
	dimensions []Dimension
	labels     tally[label]
	periods    tally[int64]
}

func newCount(step int64, dimensions []Dimension) *count {
	slices.Sort(dimensions)
	return &count{step, slices.Compact(dimensions), tally[label]{}, tally[int64]{}}
}

func (c *count) read(ctx context.Context, tx *sql.Tx, f Filter) error {
	since, until := f.bounds()
	if len(f.Match) > 0 || f.Audit {
		return c.readRequests(ctx, tx, f, since, until)
	}
	p, err := readProgress(ctx, tx)
	if err != nil {
		return err
	}
	if since < p.pruned {
		since = floor(since, hour)
	}
	if until < p.pruned {
		until = floor(until, hour)
	}
	return c.cover(ctx, tx, since, until, c.step)
}

// cover reads the whole spans within a stretch of time from the totals, and what is left at either end more finely.
func (c *count) cover(ctx context.Context, tx *sql.Tx, since, until, span int64) error {
	if since >= until {
		return nil
	}
	if span < hour {
		return c.readRequests(ctx, tx, Filter{}, since, until)
	}
	first, last, finer := floor(since+span-1, span), floor(until, span), span/24
	if first >= last {
		return c.cover(ctx, tx, since, until, finer)
	}
	if err := c.readTotals(ctx, tx, first, last, span); err != nil {
		return err
	}
	if err := c.cover(ctx, tx, since, first, finer); err != nil {
		return err
	}
	return c.cover(ctx, tx, last, until, finer)
}

func (c *count) readTotals(ctx context.Context, tx *sql.Tx, since, until, span int64) error {
	const from = " FROM totals WHERE dimension = ? AND span = ? AND start >= ? AND start < ?"
	var s sums
	for _, d := range c.dimensions {
		l := label{dimension: d}
		fields := s.fields(&l.name, &l.part)
		err := query(ctx, tx, func(rows *sql.Rows) error {
			err := rows.Scan(fields...)
			c.labels.add(l, &s)
			return err
		}, "SELECT name, part, "+eachSum("SUM(@)")+from+" GROUP BY name, part", string(d), span, since, until)
		if err != nil {
			return err
		}
	}
	return query(ctx, tx, func(rows *sql.Rows) error {
		var start int64
		err := rows.Scan(s.fields(&start)...)
		c.periods.add(floor(start, c.step), &s)
		return err
	}, "SELECT start, "+eachSum("SUM(@)")+from+" GROUP BY start", string(ByStatus), span, since, until)
}

func (c *count) readRequests(ctx context.Context, tx *sql.Tx, f Filter, since, until int64) error {
	where, args, err := f.where(since, until)
	if err != nil {
		return err
	}
	var score *float64
	return readFacts(ctx, tx, []any{&score}, func(r *Request, labels []label) {
		s := sumsOf(r)
		s.grade(score, 1)
		c.periods.add(floor(r.Time.UnixMicro(), c.step), &s)
		for _, l := range labels {
			if slices.Contains(c.dimensions, l.dimension) {
				c.labels.add(l, &s)
			}
		}
	}, ", "+latestGrade+" FROM requests r WHERE "+where, args...)
}

func (c *count) total() Totals {
	var all sums
	for _, s := range c.periods {
		all.add(s)
	}
	return all.totals()
}

func (c *count) groups(d Dimension) []Group {
	names, parts := tally[string]{}, map[string][]Group{}
	for l, s := range c.labels {
		if l.dimension != d {
			continue
		}
		names.add(l.name, s)
		if l.part != "" {
			parts[l.name] = append(parts[l.name], Group{Name: l.part, Totals: s.totals()})
		}
	}
	largestFirst := func(a, b Group) int { return cmp.Or(b.Requests-a.Requests, strings.Compare(a.Name, b.Name)) }
	groups := make([]Group, 0, len(names))
	for name, s := range names {
		slices.SortFunc(parts[name], largestFirst)
		groups = append(groups, Group{name, s.totals(), parts[name]})
	}
	slices.SortFunc(groups, largestFirst)
	return groups
}

func (c *count) series() []Period {
	periods := make([]Period, 0, len(c.periods))
	for start, s := range c.periods {
		periods = append(periods, Period{time.UnixMicro(start).UTC(), s.totals()})
	}
	slices.SortFunc(periods, func(a, b Period) int { return a.Start.Compare(b.Start) })
	return periods
}
