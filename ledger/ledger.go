package ledger

import (
	"bytes"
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

// Secret returns 32 random bytes that are the same for all who share the ledger, to derive their own keys from.
func (l *Ledger) Secret() []byte { return bytes.Clone(l.secret) }
