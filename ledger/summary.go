package ledger

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// A Summary says what was spent and saved.
type Summary struct {
	Totals
	// Headline is the part of the saving that routing can claim. Totals.Saved is that of all requests.
	Headline Headline `json:"headline"`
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
	c := newCount(day, append([]Dimension{byAccount, ByRoute}, by...))
	if err := l.report(ctx, func(tx *sql.Tx) error { return c.read(ctx, tx, f) }); err != nil {
		return nil, err
	}
	s := &Summary{Totals: c.total(), Accounts: c.groups(byAccount), Days: c.series(), By: map[Dimension][]Group{}}
	s.Headline = s.headline(find(c.groups(ByRoute), string(Observed)))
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
