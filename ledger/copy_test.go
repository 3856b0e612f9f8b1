package ledger

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/catalogue"
)

func TestABackupOfALiveLedgerIsWhole(t *testing.T) {
	l, path := open(t, newPath(t)), newFile(t)+" ?'#.copy"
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

// contents returns all that can be read of a ledger.
func contents(t *testing.T, l *Ledger) []any {
	t.Helper()
	var rows []*Request
	must(t, l.Requests(t.Context(), Filter{}, func(r *Request) error {
		rows = append(rows, r)
		return nil
	}))
	outcomes, err := l.Outcomes(t.Context(), 0)
	must(t, err)
	keys, err := l.Keys(t.Context())
	must(t, err)
	position, learned, err := l.Checkpoint(t.Context())
	must(t, err)
	shelved, err := l.Shelf("test").Get(t.Context(), "team", time.Now().Add(-time.Hour), "a", "empty")
	must(t, err)
	return []any{rows, summary(t, l, Filter{}), outcomes, keys, position, learned, shelved, spent(t, l)}
}

func TestAMovedLedgerIsTheSame(t *testing.T) {
	from, path, rows := open(t, newFile(t)), newPath(t), varied(250, time.Now().Add(-week), 3)
	rows[0].Features, rows[0].OnPrem = []byte{0, 255}, true
	record(t, from, append(rows, keyed("paid"))...)
	grade(t, from, rows[0], 0.5)
	secret, err := from.CreateKey(t.Context(), "team", Terms{RequestsPerMinute: 5})
	must(t, err)
	must(t, from.Reserve(t.Context(), keyed("held"), catalogue.USD(2), Budgets{}))
	must(t, from.SaveCheckpoint(t.Context(), 1, []byte("learned")))
	must(t, from.Shelf("test").Put(t.Context(), "team", map[string]string{"a": "\x00text", "empty": ""}, 100))
	want := contents(t, from)

	var moved int
	must(t, from.MoveTo(t.Context(), open(t, path), func(requests int) { moved = requests }))

	to := open(t, path)
	same(t, "the contents", contents(t, to), want)
	key, err := to.Authenticate(t.Context(), secret)
	must(t, err)
	same(t, "requests moved, the key and the secret", []any{moved, key.Name, to.Secret()}, []any{251, "team", from.Secret()})
	if err := from.MoveTo(t.Context(), to, func(int) {}); err == nil || !strings.Contains(err.Error(), "name an empty one") {
		t.Errorf("a second move = %v; want a refusal", err)
	}
	backup := newFile(t)
	must(t, to.Backup(t.Context(), backup))
	same(t, "the contents of a backup", contents(t, open(t, backup)), want)
}

func TestAMovedLedgerCountsOnAfterAllWasPruned(t *testing.T) {
	from, to, old := open(t, newFile(t)), open(t, newPath(t)), answered("old", time.Now().Add(-2*week))
	record(t, from, old)
	grade(t, from, old, 1)
	must(t, from.SaveCheckpoint(t.Context(), 1, []byte("learned")))
	must(t, from.Tend(t.Context(), week))
	must(t, from.MoveTo(t.Context(), to, nil))

	next := answered("new", time.Now())
	record(t, to, next)
	grade(t, to, next, 0)
	s := summary(t, to, Filter{})
	same(t, "kept, counted and graded", []any{selected(t, to, Filter{}), s.Requests, s.Graded}, []any{[]string{"new"}, 2, 2})
}

func TestALedgerInUseIsNotMoved(t *testing.T) {
	from, to := open(t, newFile(t)), open(t, newPath(t))
	record(t, from, answered("first", time.Now()))
	err := from.MoveTo(t.Context(), to, func(int) { record(t, from, answered("meanwhile", time.Now())) })
	if err == nil || !strings.Contains(err.Error(), "stop the gateway") {
		t.Errorf("MoveTo = %v; want a refusal", err)
	}
	same(t, "requests moved", selected(t, to, Filter{}), nil)
}

func TestEveryTableIsCopied(t *testing.T) {
	var found []string
	must(t, open(t, newFile(t)).query(t.Context(), func(rows *sql.Rows) error {
		found = append(found, "")
		return rows.Scan(&found[len(found)-1])
	}, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'ledger_format') ORDER BY name"))
	same(t, "the tables", slices.Sorted(slices.Values(tables())), found)
}
