package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"osr/internal/sqliteuri"
)

// longLog is the length, in pages, from which the write-ahead log starts anew.
const longLog = 16_000

// A sqliteFile is a ledger on this machine.
type sqliteFile struct {
	path, address string
	db            *sql.DB
	// writer is one connection, whose cache of pages and statements therefore stays warm.
	writer   *sql.Conn
	prepared map[string]*sql.Stmt

	// opened is the file that has to stay at path, and looked when the writer last saw it there.
	opened os.FileInfo
	looked time.Time
	// damage is the first sign of it. From then on nothing is written.
	damage atomic.Pointer[error]
}

func openSQLite(path string) (*sql.DB, database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, nil, err
	}
	// SQLite may not create it: where the file had been moved, a new connection would start afresh and discard the log.
	if created, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = created.Close() // It is empty.
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, nil, err
	}
	address := sqliteuri.Of(path, "busy_timeout(5000)", fmt.Sprintf("wal_autocheckpoint(%d)", 3*longLog)) + "&mode=rw"
	f := &sqliteFile{path: path, address: address, prepared: map[string]*sql.Stmt{}}
	if f.opened, err = os.Stat(path); err != nil {
		return nil, nil, err
	}
	f.db = sql.OpenDB(f)
	f.db.SetMaxOpenConns(readers + 1)
	f.db.SetMaxIdleConns(readers + 1)
	return f.db, f, nil
}

// Connect opens a connection, but never to another file than the first.
func (f *sqliteFile) Connect(context.Context) (driver.Conn, error) {
	if err := f.checkPlace(); err != nil {
		return nil, err
	}
	return f.Driver().Open(f.address)
}

func (f *sqliteFile) Driver() driver.Driver { return &sqlite.Driver{} }

func (f *sqliteFile) commit(ctx context.Context, statements []statement) ([]int64, error) {
	if damage := f.damage.Load(); damage != nil {
		return nil, *damage
	}
	if time.Since(f.looked) > 10*time.Millisecond {
		if err := f.checkPlace(); err != nil {
			return nil, err
		}
		f.looked = time.Now()
	}
	ctx = context.WithoutCancel(ctx) // Watching a context would cost the driver a goroutine for each statement.
	// A sql.Tx would parse these two anew, and bind every statement to itself.
	if _, err := f.run(ctx, bind("BEGIN IMMEDIATE")); err != nil {
		return nil, errors.Join(err, f.hangUp())
	}
	changed := make([]int64, len(statements))
	var err error
	for i := 0; i < len(statements) && err == nil; i++ {
		changed[i], err = f.run(ctx, statements[i])
	}
	if err == nil {
		_, err = f.run(ctx, bind("COMMIT"))
	}
	if err != nil {
		_, _ = f.run(ctx, bind("ROLLBACK")) // Some failures have rolled back already.
		return nil, err
	}
	return changed, nil
}

func (f *sqliteFile) run(ctx context.Context, s statement) (changed int64, err error) {
	if f.writer == nil {
		if f.writer, err = f.db.Conn(ctx); err != nil {
			return 0, err
		}
	}
	prepared := f.prepared[s.text]
	if prepared == nil {
		if prepared, err = f.writer.PrepareContext(ctx, s.text); err != nil {
			return 0, err
		}
		f.prepared[s.text] = prepared
	}
	result, err := prepared.ExecContext(ctx, s.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// hangUp gives up the writer's connection, with any transaction that a failure left open. The next commit takes another.
func (f *sqliteFile) hangUp() (err error) {
	if f.writer == nil {
		return nil
	}
	for _, prepared := range f.prepared {
		err = errors.Join(err, prepared.Close())
	}
	clear(f.prepared)
	_ = f.writer.Raw(func(any) error { return driver.ErrBadConn }) // So the pool closes it.
	f.writer = nil
	return err
}

// flush syncs the write-ahead log and copies it into the file. Left to SQLite, a commit would, and its requests would wait for the disk.
func (f *sqliteFile) flush(ctx context.Context, turn sync.Locker) error {
	var busy, pages, copied int
	checkpoint := func() error {
		return f.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)").Scan(&busy, &pages, &copied)
	}
	if err := checkpoint(); err != nil || pages < longLog || copied < pages {
		return err
	}
	// The log starts anew only once all of it is copied. Commits wait for as little of that as can be.
	if err := checkpoint(); err != nil {
		return err
	}
	turn.Lock()
	defer turn.Unlock()
	return checkpoint()
}

// checkPlace notices a file that was deleted or replaced. SQLite would go on writing where nobody can read.
func (f *sqliteFile) checkPlace() error {
	if found, err := os.Stat(f.path); err != nil || !os.SameFile(found, f.opened) {
		return fmt.Errorf("%s was deleted or replaced while it was open; put it back, or restart osr", f.path)
	}
	return nil
}

// patience is none, since SQLite has done the waiting for a lock itself.
func (f *sqliteFile) patience(error) time.Duration { return 0 }

func (f *sqliteFile) close() error {
	if f.damage.Load() != nil {
		return nil // Closing would copy the write-ahead log into the damaged file.
	}
	return errors.Join(f.hangUp(), f.db.Close())
}
