package ledger

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"osr/catalogue"
	"osr/internal/ledgertest"
)

// hostile would break a query or a stored mark that took it for more than text.
const hostile = `x'); DROP TABLE requests; -- %_="`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// newPath is where a ledger can be, in the database under test.
func newPath(t testing.TB) string { return ledgertest.New(t) }

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") }

func open(t testing.TB, path string) *Ledger {
	t.Helper()
	l, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

// execute changes the ledger behind its back.
func execute(t *testing.T, l *Ledger, statement string, args ...any) {
	t.Helper()
	_, err := l.change(t.Context(), statement, args...)
	must(t, err)
}

// answered returns a routed request that cost $1 against a known $3.
func answered(id string, at time.Time) *Request {
	return &Request{
		ID: id, Time: at.Truncate(time.Microsecond).UTC(), Kind: catalogue.Model, Model: "auto", Route: Routed, Entry: "small", Status: 200,
		Cost: catalogue.USD(1), Baseline: catalogue.USD(3), BaselineEntry: "usual", BaselineKnown: true, Ceiling: catalogue.USD(5), CeilingEntry: "big",
		Detail: Detail{Attempts: []Attempt{{Entry: "small", Outcome: "ok"}}},
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// varied returns requests of every sort, in no order, from the days that follow start. Many share an instant.
func varied(n int, start time.Time, days int) []*Request {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	rows := make([]*Request, n)
	for i := range rows {
		r := answered(fmt.Sprint("req_", i), start.Add(time.Duration(random.IntN(days*24*3))*20*time.Minute))
		r.Key, r.Tag, r.Task = pick(random, "", "web", hostile), pick(random, "", "a", "A", hostile), pick(random, "code", "chat")
		r.Kind, r.Entry = pick(random, catalogue.Model, catalogue.Search), pick(random, "small", "big", hostile)
		r.Route, r.MovedBy = pick(random, Routed, Routed, Trial, Named, Forced, Observed, Own), pick(random, "", "", "home")
		r.Status, r.Estimated, r.BaselineKnown = pick(random, 200, 200, 503), random.IntN(9) == 0, random.IntN(2) == 0
		r.Usage = catalogue.Usage{Input: random.IntN(9000), Cached: random.IntN(50), CacheWrite: random.IntN(50), Output: random.IntN(900)}
		r.Cost, r.Baseline, r.LatencyMS = catalogue.Money(random.Int64N(1e7)), catalogue.Money(random.Int64N(1e7)), float64(random.IntN(5000))
		r.Rules = pick(random, nil, []string{"home"}, []string{"home-too", hostile})
		r.Findings = pick(random, nil, []Finding{{Type: "EMAIL"}, {Type: "EMAIL", Message: 1}}, []Finding{{Type: Injection}, {Type: "IP", Quiet: true}})
		r.Attempts = []Attempt{{Entry: r.Entry, Outcome: pick(random, "ok", "timeout", "rejected"), OnPrem: random.IntN(2) == 0}}
		rows[i] = r
	}
	return rows
}

// record writes requests all at once, as a busy gateway would.
func record(t testing.TB, l *Ledger, rows ...*Request) {
	t.Helper()
	var all sync.WaitGroup
	for _, r := range rows {
		all.Go(func() {
			if err := l.Record(t.Context(), r); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func grade(t *testing.T, l *Ledger, r *Request, score float64) {
	t.Helper()
	must(t, l.Append(t.Context(), Outcome{Time: r.Time, Type: Grade, RequestID: r.ID, Source: "feedback", Score: &score}))
	r.Grade = &score
}

func summary(t *testing.T, l *Ledger, f Filter) *Summary {
	t.Helper()
	s, err := l.Summary(t.Context(), f, Dimensions()...)
	must(t, err)
	return s
}

func selected(t *testing.T, l *Ledger, f Filter) (ids []string) {
	t.Helper()
	must(t, l.Requests(t.Context(), f, func(r *Request) error {
		ids = append(ids, r.ID)
		return nil
	}))
	return ids
}
