package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
)

// A Summary says what was spent and saved.
type Summary struct {
	Totals
	// Accounts divides the totals by what their saving can be taken for.
	// A group's Name is an Account, and its Parts are the baselines, by name.
	Accounts []Group `json:"accounts"`
	// Days holds the UTC days that had requests, oldest first.
	Days []Period `json:"days"`
	// By holds the groups along each dimension that was asked for, the largest first.
	By map[Dimension][]Group `json:"by,omitempty"`
}

// A Group is the requests that share a name along some dimension.
type Group struct {
	Name string `json:"name"`
	Totals
	// Parts divides it further, where the dimension says so.
	Parts []Group `json:"parts,omitempty"`
}

// A Period is the requests of an hour or a day.
type Period struct {
	Start time.Time `json:"start"`
	Totals
}

// Account returns the requests in an account.
func (s *Summary) Account(a Account) Group { return find(s.Accounts, string(a)) }

// Group returns the requests with that name along a dimension that was asked for.
func (s *Summary) Group(d Dimension, name string) Group { return find(s.By[d], name) }

// Part returns the part with that name.
func (g Group) Part(name string) Group { return find(g.Parts, name) }

func find(groups []Group, name string) Group {
	if i := slices.IndexFunc(groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return groups[i]
	}
	return Group{Name: name}
}

// Summary adds up the selected requests, in all and along the given dimensions.
//
// A filter on time alone is answered from totals that outlive the requests; where those
// are gone, it counts from and up to the start of an hour. Any other reads the requests that are kept.
func (l *Ledger) Summary(ctx context.Context, f Filter, by ...Dimension) (*Summary, error) {
	c := newCount(day, append([]Dimension{byAccount}, by...))
	if err := l.report(ctx, func(tx *sql.Tx) error { return c.read(ctx, tx, f) }); err != nil {
		return nil, err
	}
	s := &Summary{Accounts: c.groups(byAccount), Days: c.series(), By: map[Dimension][]Group{}}
	for _, account := range s.Accounts {
		s.Totals = s.Plus(account.Totals)
	}
	for _, d := range by {
		s.By[d] = c.groups(d)
	}
	return s, nil
}

// Hours adds up the selected requests by the hour, as Summary does by the day.
func (l *Ledger) Hours(ctx context.Context, f Filter) ([]Period, error) {
	c := newCount(hour, nil)
	err := l.report(ctx, func(tx *sql.Tx) error { return c.read(ctx, tx, f) })
	return c.series(), err
}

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
