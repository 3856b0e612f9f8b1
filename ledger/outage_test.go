package ledger

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/catalogue"
)

// An outage fails commits, as a server that is out of reach would.
type outage struct {
	database
	// left is how many more it fails.
	left atomic.Int64
	wait time.Duration
}

func breakFor(l *Ledger, commits int64, patience time.Duration) *outage {
	o := &outage{database: l.writer.store, wait: patience}
	o.left.Store(commits)
	l.writer.store = o
	return o
}

func (o *outage) commit(ctx context.Context, statements []statement) ([]int64, error) {
	if o.left.Add(-1) >= 0 {
		return nil, errors.New("out of reach")
	}
	return o.database.commit(ctx, statements)
}

func (o *outage) patience(error) time.Duration { return o.wait }

// A commit can take seconds to fail, so a queue of them would hold up every row, and a shutdown.
func TestWaitingRequestsShareAFailure(t *testing.T) {
	const each = 100
	l := open(t, newPath(t))
	down := breakFor(l, 3*each, 0)
	var all sync.WaitGroup
	for range each {
		all.Go(func() { same(t, "a grade fails", l.Append(t.Context(), Outcome{Type: Grade}) != nil, true) })
		all.Go(func() {
			same(t, "a record fails", l.Shelf("test").Put(t.Context(), "", map[string]string{"a": "b"}, 10) != nil, true)
		})
	}
	all.Wait()
	if commits := 3*each - down.left.Load(); commits >= each {
		t.Errorf("they waited for %d commits", commits)
	}
}

func TestAContextEndsTheWaitButKeepsTheRow(t *testing.T) {
	l := open(t, newPath(t))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	l.writer.turn.Lock() // As a commit that hangs would.
	for what, err := range map[string]error{
		"Append": l.Append(ctx, Outcome{Type: "in time"}),
		"Record": l.Record(ctx, answered("late", time.Now())),
		"Put":    l.Shelf("test").Put(ctx, "", map[string]string{"late": "b"}, 10),
	} {
		same(t, what+" gives up", errors.Is(err, context.DeadlineExceeded), true)
	}
	l.writer.turn.Unlock()
	must(t, l.Tend(t.Context(), 0))

	same(t, "requests", selected(t, l, Filter{}), []string{"late"})
	held, err := l.Shelf("test").Get(t.Context(), "", time.Now().Add(-time.Hour), "late")
	must(t, err)
	same(t, "the shelf", held, nil)
}

func TestANoteOutlastsARestartAsItsRowDoes(t *testing.T) {
	l := open(t, newPath(t))
	breakFor(l, 2, time.Hour)
	l.Shelf("test").Note("", map[string]string{"seal": "EMAIL"})
	record(t, l, answered("first", time.Now()))

	held, err := l.Shelf("test").Get(t.Context(), "", time.Now().Add(-time.Hour), "seal")
	must(t, err)
	same(t, "the shelf", held, map[string]string{"seal": "EMAIL"})
}

// A commit that was given up for lost can still reach the server, even after the next.
func TestAHoldThatArrivesAfterItsRowExpires(t *testing.T) {
	l, r := open(t, newPath(t)), keyed("late")
	record(t, l, r)
	must(t, l.Reserve(t.Context(), r, catalogue.USD(5), Budgets{}))
	execute(t, l, "UPDATE holds SET expires = 0")
	must(t, l.TendHolds(t.Context()))
	same(t, "spent and held", spent(t, l), []float64{1, 0})
}

func TestAServerThatOnlyReadsIsNoticedBeforeAnyRow(t *testing.T) {
	path := newPath(t)
	if !isPostgres(path) {
		t.Skip("only PostgreSQL has standbys")
	}
	open(t, path)
	l := open(t, path+"&default_transaction_read_only=on")
	if err := l.Tend(t.Context(), 0); l.Err() == nil || !strings.Contains(err.Error(), "the primary") {
		t.Errorf("Tend = %v and Err = %v; want the failure from both, with its fix", err, l.Err())
	}
}
