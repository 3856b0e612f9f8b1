package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// A statement is SQL that both databases take, with ? or ?1 for its arguments.
type statement struct {
	text string
	args []any
}

func bind(text string, args ...any) statement { return statement{text, args} }

// A database is what differs between SQLite and PostgreSQL.
type database interface {
	// commit runs the statements as one transaction, and returns how many rows each changed. The transactions
	// of all processes run one after another, so budgets are exact and rows appear in the order of their seq.
	commit(ctx context.Context, statements []statement) ([]int64, error)
	// diagnose adds to an error what the operator can do about it.
	diagnose(err error) error
	// patience is how long an answer should wait for its row after that error.
	patience(err error) time.Duration
	close() error
}

// microTime stores a time as microseconds since 1970, and the zero time as NULL.
type microTime struct{ *time.Time }

func (t microTime) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	*t.Time = (time.Time{})
	if micros.Valid {
		*t.Time = time.UnixMicro(micros.Int64).UTC()
	}
	return err
}

// query runs a query and hands each row to scan, until that fails.
func (l *Ledger) query(ctx context.Context, scan func(*sql.Rows) error, statement string, args ...any) error {
	return l.diagnose(query(ctx, l.db, scan, statement, args...))
}

// lookUp reads one row, for a request that waits.
func (l *Ledger) lookUp(ctx context.Context, s statement, into ...any) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	if err := l.db.QueryRowContext(ctx, s.text, s.args...).Scan(into...); err != nil {
		return l.diagnose(fmt.Errorf("read the ledger: %w", err))
	}
	return nil
}

func (l *Ledger) diagnose(err error) error {
	if err == nil {
		return nil
	}
	return l.writer.store.diagnose(err)
}

type querier interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, statement string, args ...any) *sql.Row
}

func query(ctx context.Context, db querier, scan func(*sql.Rows) error, statement string, args ...any) error {
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// view gives read one unchanging view of the ledger.
func (l *Ledger) view(ctx context.Context, read func(*sql.Tx) error) error {
	tx, err := l.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return l.diagnose(fmt.Errorf("read the ledger: %w", err))
	}
	defer tx.Rollback() //nolint:errcheck // It has changed nothing.
	return l.diagnose(read(tx))
}

// report is a view with every request so far in its totals.
func (l *Ledger) report(ctx context.Context, read func(*sql.Tx) error) error {
	select {
	case l.reports <- struct{}{}:
		defer func() { <-l.reports }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := l.rollUp(ctx, 1); err != nil {
		return err
	}
	return l.view(ctx, read)
}

// change runs a statement and reports whether it changed a row.
func (l *Ledger) change(ctx context.Context, text string, args ...any) (bool, error) {
	changed, err := l.writer.commit(ctx, bind(text, args...))
	return err == nil && changed[0] > 0, err
}
