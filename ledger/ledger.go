// Package ledger stores what osr did and what it cost: requests, the outcomes that the
// router learns from, and keys. Several processes may share one ledger: on one
// machine in SQLite, and on many in PostgreSQL.
package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readers     = 8
	mostReports = 2
	// lookupTime bounds a read that a request waits for.
	lookupTime = 5 * time.Second
)

// ErrNotFound means that the ledger has no such request or key.
var ErrNotFound = errors.New("not found")

// A Ledger is an open ledger. It is safe for concurrent use.
type Ledger struct {
	// db is for reading. Every change goes through the writer.
	db     *sql.DB
	writer *writer
	secret []byte
	// owner marks the holds of this process.
	owner string
	// grace counts down the calls of TendHolds, after a failure, in which other processes can renew their holds.
	grace atomic.Int32
	// reports holds a token for each long read under way, so that those leave connections for the gateway.
	reports chan struct{}
	// rolling is held during a roll-up.
	rolling sync.Mutex
	keyring keyring
	// outdated is set once a newer osr has migrated the ledger.
	outdated atomic.Pointer[error]
}

// A statement is SQL that both databases take, with ? or ?1 for its arguments.
type statement struct {
	text string
	args []any
}

func with(text string, args ...any) statement { return statement{text, args} }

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

// isPostgres reports whether a ledger's location is a PostgreSQL URL, and not a file's path.
func isPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens the ledger at a file's path or a PostgreSQL URL, creating it or bringing it up to date as needed.
func Open(ctx context.Context, location string) (*Ledger, error) {
	open, name := openSQLite, location
	if isPostgres(location) {
		open, name = openPostgres, "in PostgreSQL" // The URL may hold a password.
	}
	db, store, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("open the ledger %s: %w", name, err)
	}
	l := &Ledger{db: db, owner: rand.Text(), reports: make(chan struct{}, mostReports)}
	if err = migrate(ctx, db, isPostgres(location)); err == nil {
		err = db.QueryRowContext(ctx, "SELECT secret FROM progress").Scan(&l.secret)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", name, store.diagnose(err)), store.close())
	}
	l.writer = startWriter(store)
	return l, nil
}

// Close writes what is waiting and closes the ledger. Its error names any request that could not be recorded.
func (l *Ledger) Close() error { return l.writer.close() }

// Secret returns 32 random bytes that are the same for all who share the ledger.
func (l *Ledger) Secret() []byte { return l.secret }

// microTime stores a time as microseconds since 1970, and the zero time as NULL.
type microTime struct{ *time.Time }

func (t microTime) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	if *t.Time = (time.Time{}); micros.Valid {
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
	changed, err := l.writer.commit(ctx, with(text, args...))
	return err == nil && changed[0] > 0, err
}
