package ledger

import (
	"testing"
	"time"
)

const week = 7 * 24 * time.Hour

func TestRetentionKeepsTotalsAndBudgets(t *testing.T) {
	path := newPath(t)
	start := time.Now().Add(-2 * week).Truncate(time.Hour)
	l, unpruned, rows := open(t, path), open(t, newPath(t)), varied(800, start, 14)
	for _, book := range []*Ledger{l, unpruned} {
		record(t, book, rows...)
		for _, r := range rows[:50] {
			grade(t, book, r, 0.5)
		}
	}
	must(t, l.SaveCheckpoint(t.Context(), 50, []byte("learned")))
	must(t, l.Tend(t.Context(), 0))
	same(t, "requests kept without retention", len(selected(t, l, Filter{})), len(rows))

	must(t, l.prune(t.Context(), start.Add(week+time.Minute)))
	same(t, "requests kept", len(selected(t, l, Filter{})), plainTotals(rows, func(r *Request) bool { return !r.Time.Before(start.Add(week)) }).Requests)
	same(t, "the summary", summary(t, l, Filter{}), summary(t, unpruned, Filter{}))
	same(t, "a pruned period, by whole hours", summary(t, l, Filter{Since: start.Add(90 * time.Minute), Until: start.Add(630 * time.Minute)}),
		summary(t, unpruned, Filter{Since: start.Add(time.Hour), Until: start.Add(10 * time.Hour)}))
	got, err := l.Spending(t.Context(), "web")
	must(t, err)
	same(t, "spending", got.Total, plainTotals(rows, func(r *Request) bool { return r.Key == "web" }).Cost)

	outcomes, err := l.Outcomes(t.Context(), 0)
	must(t, err)
	same(t, "grades kept", len(outcomes), plainTotals(rows, func(r *Request) bool { return !r.Time.Before(start.Add(week)) }).Graded)
}

func TestRetentionWaitsForLearning(t *testing.T) {
	l, r := open(t, newPath(t)), answered("old", time.Now().Add(-2*week))
	r.Features = []byte("features")
	record(t, l, r, answered("ungraded", r.Time))
	grade(t, l, r, 1)

	must(t, l.Tend(t.Context(), week))
	same(t, "requests that learning still needs", selected(t, l, Filter{}), []string{"old"})
	outcomes, err := l.Outcomes(t.Context(), 0)
	must(t, err)
	same(t, "the grade's features", outcomes[0].Features, r.Features)

	must(t, l.SaveCheckpoint(t.Context(), outcomes[0].Position, []byte("learned")))
	must(t, l.Tend(t.Context(), week))
	same(t, "requests once it is learned", selected(t, l, Filter{}), nil)

	// Positions are not used again, or the learner and the totals would pass over what is new.
	next := answered("new", time.Now())
	record(t, l, next)
	grade(t, l, next, 0)
	s := summary(t, l, Filter{})
	same(t, "requests, grades and quality", []any{s.Requests, s.Graded, *s.Quality}, []any{3, 2, 0.5})
}
