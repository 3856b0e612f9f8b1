package corpus

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	_ "modernc.org/sqlite" // The driver.

	"osr/internal/sqliteuri"
)

// indexVersion covers the schema, and how documents are cut into sections and passages.
const indexVersion = 1

// A section's id is its file's, shifted by 32 bits, plus its place in the file.
// So a search can filter by file without a join for each section that matches.
const fileShift = 32

// The table words keeps no text of its own: it is given each section's, spaced,
// both to add it and to delete it. Vectors go by a digest of the text, so that
// a file that is edited or moved keeps those of its unchanged sections.
const schema = `
CREATE TABLE state (
	generation INTEGER NOT NULL, -- Rises with every change, by any process.
	embedder   TEXT NOT NULL,
	unrelated  REAL NOT NULL     -- The similarity that the embedder gives unrelated texts.
);
INSERT INTO state VALUES (1, '', 0);
CREATE TABLE files (
	id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, changed INTEGER NOT NULL, day TEXT NOT NULL
);
CREATE TABLE sections (
	id INTEGER PRIMARY KEY, digest INTEGER NOT NULL,
	line INTEGER NOT NULL, end_line INTEGER NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX sections_of_digest ON sections (digest);
CREATE VIRTUAL TABLE words USING fts5 (title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE vectors (id INTEGER PRIMARY KEY, digest INTEGER NOT NULL UNIQUE, length INTEGER NOT NULL, norm REAL NOT NULL, data BLOB NOT NULL);
`

// openIndex opens the index at path, and creates it if there is none.
func openIndex(ctx context.Context, path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := dropOrphans(path); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", sqliteuri.Of(path, "busy_timeout(30000)", "cache_size(-8192)"))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	if err := inTransaction(ctx, db, func(tx *sql.Tx) error { return prepare(ctx, tx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the index %s: %w; deleting it loses nothing that `osr index` cannot rebuild", path, err), db.Close())
	}
	return db, nil
}

// dropOrphans removes the log of an index that has been deleted. A process that
// still has that index open would otherwise write its pages into the new one.
func dropOrphans(path string) error {
	for _, orphan := range []string{path + "-wal", path + "-shm"} {
		// In this order, since another process may be creating first the index and then its log.
		if exists(orphan) && !exists(path) {
			if err := os.Remove(orphan); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// LostIndex reports whether the index has been deleted since it was opened. The corpus then has to be opened anew.
func (c *Corpus) LostIndex() bool {
	opened := c.indexFile.Load()
	if opened == nil {
		return false
	}
	info, err := os.Stat(c.indexPath)
	return err != nil || !os.SameFile(*opened, info)
}

func prepare(ctx context.Context, tx *sql.Tx) error {
	var version int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == indexVersion {
		return err
	}
	if version != 0 {
		return fmt.Errorf("it has version %d, and this osr reads version %d; upgrade osr", version, indexVersion)
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("%sPRAGMA user_version = %d", schema, indexVersion))
	return err
}

func inTransaction(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error is the one that explains.
		return err
	}
	return tx.Commit()
}

// change makes a change to the index, whole or not at all.
func (c *Corpus) change(ctx context.Context, work func(*sql.Tx) error) error {
	return inTransaction(ctx, c.db, func(tx *sql.Tx) error {
		if err := work(tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE state SET generation = generation + 1")
		return err
	})
}

// indexState is the one row of the table state.
type indexState struct {
	generation int64
	embedder   string
	unrelated  float64
}

func (c *Corpus) state(ctx context.Context) (s indexState, err error) {
	err = c.db.QueryRowContext(ctx, "SELECT generation, embedder, unrelated FROM state").Scan(&s.generation, &s.embedder, &s.unrelated)
	return s, err
}

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow scans each row of a query into the same fields, and then calls visit.
func eachRow(ctx context.Context, db querier, query string, args, fields []any, visit func()) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// Stats describe an index.
type Stats struct {
	Documents int `json:"documents"`
	Sections  int `json:"sections"`
	// Embedded counts the sections that have vectors, which Embedder made.
	Embedded int    `json:"embedded"`
	Embedder string `json:"embedder,omitempty"`
	// Notes say what was left out, or could not be dated.
	Notes []string `json:"notes,omitempty"`
}

// Update brings the index up to date with the folder, but for vectors, and describes it.
func (c *Corpus) Update(ctx context.Context) (Stats, error) {
	c.updating.Lock()
	defer c.updating.Unlock()
	if err := c.update(ctx); err != nil {
		return Stats{}, err
	}
	s := Stats{Notes: slices.Concat(c.notes, c.dateNotes())}
	err := c.db.QueryRowContext(ctx, `SELECT count(DISTINCT sections.id >> 32), count(*), count(vectors.id), (SELECT embedder FROM state)
		FROM sections LEFT JOIN vectors USING (digest)`).Scan(&s.Documents, &s.Sections, &s.Embedded, &s.Embedder)
	return s, err
}
