// Package ledger stores what osr did and what it cost: requests, the outcomes
// that the router learns from, and keys. Several processes may share one ledger.
package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The driver.
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	readers     = 8
	mostReports = 2
)

// ErrNotFound means that the ledger has no such request or key.
var ErrNotFound = errors.New("not found")

// A Ledger is an open ledger. It is safe for concurrent use.
type Ledger struct {
	db     *sql.DB
	writer *writer
	// owner marks the holds of this process.
	owner string
	// reports holds a token for each long read under way, so that those leave connections for the gateway.
	reports chan struct{}
	// rolling is held during a roll-up.
	rolling sync.Mutex
	keyring keyring
}

// Open opens the SQLite ledger at path, creating it or bringing it up to date as needed.
func Open(ctx context.Context, path string) (*Ledger, error) {
	db, err := connect(path, readers)
	if err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), db.Close())
	}
	w, err := startWriter(ctx, path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), db.Close())
	}
	return &Ledger{db: db, writer: w, owner: rand.Text(), reports: make(chan struct{}, mostReports)}, nil
}

// Close writes what is waiting and closes the ledger.
func (l *Ledger) Close() error { return errors.Join(l.writer.close(), l.db.Close()) }

func connect(path string, connections int) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	settings := url.Values{
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)"},
		"_txlock": {"immediate"}, // A writer then waits its turn, where upgrading a read lock would fail.
	}
	address := url.URL{Scheme: "file", Path: "/" + filepath.ToSlash(path), RawQuery: settings.Encode()}
	if filepath.VolumeName(path) == "" {
		address.Path = path
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	steps, err := goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	// Two processes may find the same ledger out of date. The loser finds the work done next time.
	for tries := 0; ; tries++ {
		if _, err = steps.Up(ctx); err == nil {
			break
		}
		if tries == 4 {
			return fmt.Errorf("%w; if the file is damaged, move it aside or restore a backup", err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	current, known, err := steps.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("it has format %d, and this osr knows formats up to %d; upgrade osr", current, known)
	}
	return err
}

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
	return query(ctx, l.db, scan, statement, args...)
}

type querier interface {
	rowQuerier
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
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

// report gives read one unchanging view of the ledger, with every request so far in its totals.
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
	tx, err := l.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // It has changed nothing.
	return read(tx)
}

// change runs a statement and reports whether it changed a row.
func (l *Ledger) change(ctx context.Context, statement string, args ...any) (bool, error) {
	var rows int64
	err := l.writer.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statement, args...)
		if err == nil {
			rows, err = result.RowsAffected()
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("write the ledger: %w", err)
	}
	return rows > 0, nil
}
