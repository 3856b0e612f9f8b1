package ledger

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"osr/catalogue"
)

const (
	retryEvery = 250 * time.Millisecond
	// mostGrouped keeps a commit short, and so the wait of other processes.
	mostGrouped = 500
)

var errClosed = errors.New("the ledger is closed")

// A writer commits changes in groups: all that arrive during one commit share the next.
type writer struct {
	store database
	// turn is held during a commit. This process's take turns here, since SQLite would have them sleep and poll.
	turn sync.Mutex
	wake chan struct{}
	done chan struct{}

	mu      sync.Mutex
	waiting []*pending
	failure error
	closed  bool
}

// A pending change waits for its commit.
type pending struct {
	statements []statement
	// request is set if the change records one. It is then retried until it is written, since its money is spent.
	request  *Request
	outcomes []Outcome
	// answered is nil if nobody waits for the change.
	answered chan result
}

// A result says whether a change's last statement changed a row.
type result struct {
	changed bool
	err     error
}

func startWriter(store database) *writer {
	w := &writer{store: store, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go w.run()
	return w
}

// commit makes a change in a transaction of its own. Requests use await, or in an outage each would time out in turn.
func (w *writer) commit(ctx context.Context, statements ...statement) ([]int64, error) {
	w.turn.Lock()
	defer w.turn.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("write the ledger: %w", err)
	}
	changed, err := w.store.commit(ctx, statements)
	if err != nil {
		return nil, w.store.diagnose(fmt.Errorf("write the ledger: %w", err))
	}
	return changed, nil
}

// await makes a change in the next group. The end of ctx ends the wait, but takes back no change that is queued.
func (w *writer) await(ctx context.Context, p *pending) (changed bool, err error) {
	if err := ctx.Err(); err != nil && p.request == nil {
		return false, fmt.Errorf("write the ledger: %w", err)
	}
	answered := make(chan result, 1)
	p.answered = answered
	if !w.queue(p) {
		return false, errClosed
	}
	select {
	case r := <-answered:
		return r.changed, r.err
	case <-ctx.Done():
		return false, fmt.Errorf("write the ledger: %w", ctx.Err())
	}
}

// queue has a change made before any that is queued later.
func (w *writer) queue(p *pending) (queued bool) {
	w.mu.Lock()
	queued = !w.closed
	if queued {
		w.waiting = append(w.waiting, p)
	}
	w.mu.Unlock()
	w.signal()
	return queued
}

func (w *writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

func (w *writer) close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.signal()
	<-w.done
	return errors.Join(w.unrecorded(), w.store.close())
}

// unrecorded is the last trace of the requests that were never written.
func (w *writer) unrecorded() error {
	var lines strings.Builder
	var cost catalogue.Money
	for _, p := range w.waiting {
		if r := p.request; r != nil {
			cost += r.Cost
			fmt.Fprintf(&lines, "\n  %s at %s: key %q, entry %q, $%s", r.ID, r.Time.UTC().Format(time.RFC3339), r.Key, r.Entry, r.Cost)
		}
	}
	if lines.Len() == 0 {
		return nil
	}
	return fmt.Errorf("%w\nThese requests cost $%s, and are not in the ledger. Their clients got no whole answer:%s", w.failure, cost, &lines)
}

func (w *writer) run() {
	defer close(w.done)
	var failingSince time.Time
	for {
		w.gather()
		group, closed := w.next()
		if len(group) == 0 && closed {
			return
		}
		if len(group) == 0 && w.err() == nil {
			<-w.wake
			continue
		}
		err := w.write(group)
		if err == nil {
			failingSince = time.Time{}
			continue
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		patient := time.Since(failingSince) < w.store.patience(err)
		if left := w.fail(group, err, patient); closed && (!patient || left == 0) {
			return
		}
		time.Sleep(retryEvery)
	}
}

// gather lets the requests that are about to record do so first. An idle gateway has none, and so does not wait.
func (w *writer) gather() {
	for before, waiting := -1, 0; waiting > before && waiting < mostGrouped; {
		runtime.Gosched()
		w.mu.Lock()
		before, waiting = waiting, len(w.waiting)
		w.mu.Unlock()
	}
}

func (w *writer) next() (group []*pending, closed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	group, w.waiting = w.waiting, nil
	if len(group) > mostGrouped {
		group, w.waiting = group[:mostGrouped:mostGrouped], group[mostGrouped:]
	}
	return group, w.closed
}

// write commits a group, which may be empty to see whether the ledger is back.
func (w *writer) write(group []*pending) error {
	statements := make([]statement, 0, 2*len(group))
	for _, p := range group {
		statements = append(statements, p.statements...)
	}
	if len(statements) == 0 {
		// An empty transaction succeeds even on a server that only reads.
		statements = append(statements, bind("DELETE FROM holds WHERE FALSE"))
	}
	changed, err := w.commit(context.Background(), statements...) // No client's hanging up may stop a write.
	w.mu.Lock()
	w.failure = err
	w.mu.Unlock()
	if err != nil {
		return err
	}
	done := 0
	for _, p := range group {
		done += len(p.statements)
		p.answer(result{changed: len(p.statements) > 0 && changed[done-1] > 0})
	}
	return nil
}

// fail refuses all that waits but the rows, which stay. Unless it is patient, their clients will not get their answers.
// If it is, the changes that nobody waits for stay too, since a follow-up to such an answer needs its notes.
func (w *writer) fail(group []*pending, err error, patient bool) (left int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(append(group, w.waiting...), func(p *pending) bool {
		if patient && (p.request != nil || p.answered == nil) {
			return false
		}
		if p.request != nil && p.answered != nil {
			p.markAsLoss()
		}
		p.answer(result{err: err})
		return p.request == nil
	})
	return len(w.waiting)
}

func (p *pending) answer(r result) {
	if p.answered != nil {
		p.answered <- r
		p.answered = nil
	}
}

func (p *pending) markAsLoss() {
	r := p.request
	if r.Status != http.StatusOK {
		return
	}
	r.Status, r.Error = http.StatusServiceUnavailable, "ledger_unavailable"
	r.Baseline, r.Ceiling = min(r.Baseline, r.Cost), min(r.Ceiling, r.Cost)
	if r.Route == Routed || r.Route == Trial {
		r.Baseline, r.Ceiling = 0, 0
	}
	p.statements, _ = recording(r, p.outcomes) // It has been encoded before.
}
