package ledger

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/catalogue"
)

func TestARequestComesBackAsItWasWritten(t *testing.T) {
	l, r := open(t, newPath(t)), varied(1, time.Now(), 1)[0]
	r.Parent, r.CompletionID, r.Key, r.Features, r.Messages = "req_parent", "chatcmpl-1", hostile, []byte{0, 1}, `[{"role":"user"}]`
	record(t, l, r)
	grade(t, l, r, 0.25)
	grade(t, l, r, 0.75)

	for _, id := range []string{r.ID, r.CompletionID} {
		got, err := l.Request(t.Context(), id, new(hostile))
		must(t, err)
		same(t, "the request", got, r)
	}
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
	l := open(t, newPath(t))
	execute(t, l, "CREATE TRIGGER full BEFORE INSERT ON requests BEGIN SELECT RAISE(ABORT, 'disk full'); END")
	if err := l.Record(answered("first", time.Now())); err == nil || l.Err() == nil {
		t.Fatalf("Record = %v and Err = %v; want the failure from both", err, l.Err())
	}
	execute(t, l, "DROP TRIGGER full")
	record(t, l, answered("second", time.Now()))

	must(t, l.Err())
	lost := summary(t, l, Filter{}).Account(Overhead)
	same(t, "failed, and its saving", []any{lost.Failed, lost.Saved}, []any{1, catalogue.USD(-1)})
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := newPath(t)
	execute(t, open(t, path), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)")
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "format 999") || !strings.Contains(err.Error(), "upgrade osr") {
		t.Errorf("Open = %v; want a refusal that names the format and the fix", err)
	}
}

func TestABackupOfALiveLedgerIsWhole(t *testing.T) {
	l, path := open(t, newPath(t)), newPath(t)+" ?'#.copy"
	var written atomic.Int64
	var writing sync.WaitGroup
	var stop atomic.Bool
	writing.Go(func() {
		for i := 0; !stop.Load(); i++ {
			record(t, l, answered(fmt.Sprint(i), time.Now()))
			written.Add(1)
		}
	})
	for written.Load() < 100 {
		summary(t, l, Filter{})
	}
	before := int(written.Load())
	err := l.Backup(t.Context(), path)
	stop.Store(true)
	writing.Wait()
	must(t, err)

	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the backup is %v, %v; want a file for its owner alone", info, err)
	}
	backup := open(t, path)
	rows := len(selected(t, backup, Filter{}))
	if rows < before {
		t.Errorf("the backup has %d requests, of %d that were written before it", rows, before)
	}
	same(t, "requests in its totals", summary(t, backup, Filter{}).Requests, rows)
	if err := l.Backup(t.Context(), path); err == nil || !strings.Contains(err.Error(), "never replaces") {
		t.Errorf("a second backup to the same file = %v; want a refusal", err)
	}
}

// BenchmarkRecord measures a row with its outcome, one to a commit, and what rolling it up adds.
func BenchmarkRecord(b *testing.B) {
	l, rows := open(b, newPath(b)), varied(1000, time.Now(), 1)
	for i := 0; b.Loop(); i++ {
		r := *rows[i%len(rows)]
		r.ID, r.Time = fmt.Sprint(i), time.Now()
		must(b, l.Record(&r, Outcome{Time: r.Time, Type: "calls", RequestID: r.ID}))
	}
	began := time.Now()
	must(b, l.rollUp(b.Context(), 1))
	b.ReportMetric(float64(time.Since(began))/float64(b.Elapsed()), "rollup/record")
}
