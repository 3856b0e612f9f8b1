package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const retryEvery = 500 * time.Millisecond

var errClosed = errors.New("the ledger is closed")

// A writer commits rows in groups: all that arrive during one commit share the next.
type writer struct {
	// db has one connection, whose cache of pages and statements therefore stays warm.
	db                           *sql.DB
	insertRequest, insertOutcome *sql.Stmt

	wake chan struct{}
	done chan struct{}
	turn sync.Mutex

	mu      sync.Mutex
	waiting []*pending
	failure error
	closed  bool
}

type pending struct {
	request  *Request
	values   []any
	outcomes []Outcome
	// written is nil once the caller has been answered and only the row is left.
	written chan error
}

func startWriter(ctx context.Context, path string) (*writer, error) {
	db, err := connect(path, 1)
	if err != nil {
		return nil, err
	}
	w := &writer{db: db, wake: make(chan struct{}, 1), done: make(chan struct{})}
	if w.insertRequest, err = db.PrepareContext(ctx, insertRequestStatement()); err == nil {
		w.insertOutcome, err = db.PrepareContext(ctx, insertOutcomeStatement)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	go w.run()
	return w, nil
}

func (w *writer) write(r *Request, outcomes []Outcome) error {
	row := *r // The writer may outlive this call.
	values, err := requestValues(&row)
	if err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	written := make(chan error, 1)
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return errClosed
	}
	w.waiting = append(w.waiting, &pending{&row, values, outcomes, written})
	w.mu.Unlock()
	w.signal()
	return <-written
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
	return errors.Join(w.err(), w.db.Close())
}

func (w *writer) run() {
	defer close(w.done)
	var batch []*pending
	for closed := false; !closed; {
		var retry <-chan time.Time
		if len(batch) > 0 {
			retry = time.After(retryEvery)
		}
		select {
		case <-w.wake:
		case <-retry:
		}
		w.mu.Lock()
		batch, w.waiting, closed = append(batch, w.waiting...), nil, w.closed
		w.mu.Unlock()
		if len(batch) == 0 {
			continue
		}

		ctx := context.Background() // No client's hanging up may stop a write.
		err := w.transact(ctx, func(tx *sql.Tx) error { return w.insertBatch(ctx, tx, batch) })
		if err != nil {
			err = fmt.Errorf("write the ledger: %w", err)
		}
		w.mu.Lock()
		w.failure = err
		w.mu.Unlock()
		for _, p := range batch {
			p.answer(err)
		}
		if err == nil {
			batch = nil
		}
	}
}

// answer tells the caller how the write went. A row that failed stays to be
// retried, since its money is spent, but its client will not get the answer.
func (p *pending) answer(err error) {
	if p.written == nil {
		return
	}
	p.written <- err
	p.written = nil
	if r := p.request; err != nil && r.Status == http.StatusOK {
		r.Status, r.Error = http.StatusServiceUnavailable, "ledger_unavailable"
		r.Baseline, r.Ceiling = min(r.Baseline, r.Cost), min(r.Ceiling, r.Cost)
		if r.Route == Routed || r.Route == Trial {
			r.Baseline, r.Ceiling = 0, 0
		}
	}
}

// transact runs change in a transaction. This process's take turns here, since SQLite would have them sleep and poll.
func (w *writer) transact(ctx context.Context, change func(*sql.Tx) error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	tx, err := w.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after Commit.
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (w *writer) insertBatch(ctx context.Context, tx *sql.Tx, batch []*pending) error {
	insertRequest, insertOutcome := tx.StmtContext(ctx, w.insertRequest), tx.StmtContext(ctx, w.insertOutcome)
	for _, p := range batch {
		result, err := insertRequest.ExecContext(ctx, p.values...)
		if err != nil {
			return err
		}
		if inserted, err := result.RowsAffected(); err != nil {
			return err
		} else if inserted == 0 {
			continue
		}
		if err := settle(ctx, tx, p.request); err != nil {
			return err
		}
		for _, outcome := range p.outcomes {
			if _, err := insertOutcome.ExecContext(ctx, outcome.values()...); err != nil {
				return err
			}
		}
	}
	return nil
}
