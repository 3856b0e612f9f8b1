package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/catalogue"
	"osr/internal/ledgertest"
)

func TestARequestComesBackAsItWasWritten(t *testing.T) {
	l, r := open(t, newPath(t)), varied(1, time.Now(), 1)[0]
	r.Parent, r.CompletionID, r.Key, r.Features, r.Messages = "req_parent", "chatcmpl-1", hostile, []byte{0, 1}, `[{"role":"user"}]`
	r.LongCacheWrite = 7
	record(t, l, r)
	grade(t, l, r, 0.25)
	grade(t, l, r, 0.75)

	for _, id := range []string{r.ID, r.CompletionID} {
		got, err := l.Request(t.Context(), id, new(hostile))
		must(t, err)
		same(t, "the request", got, r)
	}
	same(t, "its tokens in the totals", summary(t, l, Filter{}).Usage, r.Usage)
	_, err := l.Request(t.Context(), r.ID, new("another key"))
	same(t, "another key finds nothing", errors.Is(err, ErrNotFound), true)
}

func TestEachRequestIsRecordedOnce(t *testing.T) {
	path := newPath(t)
	l, other, rows := open(t, path), open(t, path), varied(500, time.Now(), 1)
	var both sync.WaitGroup
	both.Go(func() { record(t, l, rows...) })
	both.Go(func() { record(t, other, rows...) })
	both.Wait()
	same(t, "rows", len(selected(t, l, Filter{})), len(rows))
}

func TestARowThatFailedIsKeptAsALoss(t *testing.T) {
	path := newPath(t)
	l, mend := open(t, path), ledgertest.RefuseRows(t, path)
	if err := l.Record(t.Context(), answered("first", time.Now())); err == nil || l.Err() == nil {
		t.Fatalf("Record = %v and Err = %v; want the failure from both", err, l.Err())
	}
	mend()
	record(t, l, answered("second", time.Now()))

	must(t, l.Err())
	lost := summary(t, l, Filter{}).Account(AccountOverhead)
	same(t, "failed, and its saving", []any{lost.Failed, lost.Saved}, []any{1, catalogue.USD(-1)})
}

func TestNoTextBlocksTheLedger(t *testing.T) {
	l, r := open(t, newPath(t)), answered("odd", time.Now())
	var long strings.Builder
	for long.Len() < 10_000 {
		long.WriteString(rand.Text())
	}
	r.Model, r.Tag, r.Entry, r.CompletionID = "a\x00b", "\xff?$1", long.String(), long.String()
	record(t, l, r)
	must(t, l.Shelf("test").Put(t.Context(), "", map[string]string{long.String(): "lost", "kept": "\x00\xff"}, 10))

	same(t, "requests", summary(t, l, Filter{}).Requests, 1)
	page, err := l.Page(t.Context(), Filter{Match: map[Dimension]string{ByEntry: r.Entry, ByTag: r.Tag}}, Cursor{}, 10)
	must(t, err)
	same(t, "requests found by that text", len(page.Requests), 1)
	held, err := l.Shelf("test").Get(t.Context(), "", time.Now().Add(-time.Hour), "kept", "\x00")
	must(t, err)
	same(t, "the shelf", held, map[string]string{"kept": "\x00\xff"})
}

func TestAbsurdUsageOverflowsNothing(t *testing.T) {
	l := open(t, newPath(t))
	for round := range 3 { // Each is added up apart, and so is added to what is stored.
		for i := range 3 {
			r := keyed(fmt.Sprint(round, i))
			r.Time, r.Cost, r.Input = newYear, math.MaxInt64/2, math.MaxInt
			record(t, l, r)
		}
		summary(t, l, Filter{})
	}
	s := summary(t, l, Filter{})
	same(t, "requests and their cost", []any{s.Requests, s.Cost.Dollars()}, []any{9, 1e7})
	if spent := spent(t, l)[0]; s.Input <= 0 || spent < 1e7 {
		t.Errorf("%d tokens came in and $%v is spent; want both to stop high", s.Input, spent)
	}
}

func TestARowThatNoDatabaseTakesIsRefused(t *testing.T) {
	l, unmeasured := open(t, newPath(t)), answered("id", newYear)
	unmeasured.LatencyMS = math.NaN()
	for _, r := range []*Request{answered("", newYear), answered(strings.Repeat("x", 5000), newYear), unmeasured} {
		same(t, "it is refused", l.Record(t.Context(), r) != nil, true)
	}
	record(t, l, answered("next", newYear))
	same(t, "requests", selected(t, l, Filter{}), []string{"next"})
}

// A reader that follows seq must never find that an earlier row appears after a later one.
func TestTheLogOfSeveralProcessesIsReadWhole(t *testing.T) {
	const each = 150
	path := newPath(t)
	books := []*Ledger{open(t, path), open(t, path), open(t, path)}
	var writing sync.WaitGroup
	for n, l := range books {
		writing.Go(func() {
			for i := range each {
				r := answered(fmt.Sprint(n, "-", i), time.Now())
				if err := errors.Join(l.Record(t.Context(), r, Outcome{Time: r.Time, Type: "calls", RequestID: r.ID}), l.rollUp(t.Context(), 20)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	var written atomic.Bool
	go func() { writing.Wait(); written.Store(true) }()
	var read int
	var position int64
	for last := false; !last; {
		last = written.Load()
		outcomes, err := books[0].Outcomes(t.Context(), position)
		must(t, err)
		for _, o := range outcomes {
			read, position = read+1, o.Position
		}
	}
	same(t, "outcomes read and requests added up", []int{read, summary(t, books[1], Filter{}).Requests}, []int{3 * each, 3 * each})
}

func TestClosingNamesWhatWasNeverRecorded(t *testing.T) {
	path := newPath(t)
	l, err := Open(t.Context(), path)
	must(t, err)
	ledgertest.RefuseRows(t, path)
	same(t, "recording fails", l.Record(t.Context(), answered("req_lost", time.Now())) != nil, true)
	if err := l.Close(); err == nil || !strings.Contains(err.Error(), "req_lost") || !strings.Contains(err.Error(), "cost $1") {
		t.Errorf("Close = %v; want the request and its cost", err)
	}
}

// BenchmarkRecord measures a row with its outcome, one to a commit, and what rolling it up adds.
func BenchmarkRecord(b *testing.B) {
	l, rows := open(b, newPath(b)), varied(1000, time.Now(), 1)
	for i := 0; b.Loop(); i++ {
		r := *rows[i%len(rows)]
		r.ID, r.Time = fmt.Sprint(i), time.Now()
		must(b, l.Record(b.Context(), &r, Outcome{Time: r.Time, Type: "calls", RequestID: r.ID}))
	}
	began := time.Now()
	must(b, l.rollUp(b.Context(), 1))
	b.ReportMetric(float64(time.Since(began))/float64(b.Elapsed()), "rollup/record")
}
