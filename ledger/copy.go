package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// copiedAtOnce is the number of rows to a statement.
const copiedAtOnce = 100

func tables() []string {
	return []string{"requests", "outcomes", "totals", "progress", "checkpoint", "keys", "spend", "holds", "rates", "shelves"}
}

// Backup copies the ledger, as it is at one moment, to a new SQLite file. Writes go on meanwhile.
// The file appears only once it is whole.
func (l *Ledger) Backup(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and a backup never replaces a file; choose another name", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return fmt.Errorf("back up the ledger: %w", err)
	}
	if err = errors.Join(l.copyToFile(ctx, draft.Name()), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("back up the ledger: %w", err), os.Remove(draft.Name()))
	}
	return nil
}

func (l *Ledger) copyToFile(ctx context.Context, path string) error {
	if _, ok := l.writer.store.(*sqliteFile); ok {
		_, err := l.db.ExecContext(ctx, "VACUUM INTO ?", path)
		return l.diagnose(err)
	}
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(l.copyTo(ctx, file, nil, func(*sql.Tx) error { return nil }), file.Close())
}

// IsEmpty reports whether the ledger has never had a request, an outcome or a key.
func (l *Ledger) IsEmpty(ctx context.Context) (bool, error) { return isEmpty(ctx, l.db) }

func isEmpty(ctx context.Context, db querier) (empty bool, err error) {
	err = db.QueryRowContext(ctx, `SELECT NOT (EXISTS (SELECT 1 FROM requests) OR EXISTS (SELECT 1 FROM outcomes)
		OR EXISTS (SELECT 1 FROM totals) OR EXISTS (SELECT 1 FROM checkpoint) OR EXISTS (SELECT 1 FROM keys))`).Scan(&empty)
	return empty, err
}

// MoveTo copies the whole ledger into one that is empty, or copies nothing. It calls
// progress, unless that is nil, with the number of requests so far. No gateway may be running on either.
func (l *Ledger) MoveTo(ctx context.Context, to *Ledger, progress func(requests int)) error {
	return l.copyTo(ctx, to, progress, func(view *sql.Tx) error {
		then, err := readEnd(ctx, view)
		if err != nil {
			return err
		}
		now, err := readEnd(ctx, l.db)
		if err == nil && now != then {
			return errors.New("requests were recorded meanwhile, so nothing was moved; stop the gateway, and run this again")
		}
		return err
	})
}

// copyTo commits the copy only if approve, which is given the view that was copied, has no objection.
func (l *Ledger) copyTo(ctx context.Context, to *Ledger, progress func(int), approve func(*sql.Tx) error) error {
	tx, err := to.db.BeginTx(ctx, nil)
	if err != nil {
		return to.diagnose(err)
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after Commit.
	_, intoPostgres := to.writer.store.(*postgresServer)
	if intoPostgres {
		if _, err := tx.ExecContext(ctx, "SELECT "+ownLock); err != nil {
			return err
		}
	}
	empty, err := isEmpty(ctx, tx)
	if err != nil {
		return err
	}
	if !empty {
		return errors.New("the database already holds a ledger's requests or keys, and two cannot be merged; name an empty one")
	}
	return l.view(ctx, func(view *sql.Tx) error {
		for _, table := range tables() {
			if err := copyTable(ctx, view, tx, table, progress); err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
		}
		if err := errors.Join(continueSequences(ctx, tx, intoPostgres), approve(view)); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func copyTable(ctx context.Context, from, to *sql.Tx, table string, progress func(int)) error {
	if _, err := to.ExecContext(ctx, "DELETE FROM "+table); err != nil {
		return err
	}
	var columns, types []string
	var values []any
	var copied int
	flush := func() error {
		if len(values) == 0 {
			return nil
		}
		row := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
		rows := len(values) / len(columns)
		_, err := to.ExecContext(ctx, "INSERT INTO "+table+" ("+strings.Join(columns, ", ")+") VALUES "+row+strings.Repeat(", "+row, rows-1), values...)
		values, copied = values[:0], copied+rows
		if table == "requests" && progress != nil {
			progress(copied)
		}
		return err
	}
	err := query(ctx, from, func(rows *sql.Rows) (err error) {
		if columns == nil {
			if columns, types, err = describe(rows); err != nil {
				return err
			}
		}
		row := make([]any, len(columns))
		for i := range row {
			row[i] = new(any)
			if types[i] == "BOOLEAN" {
				row[i] = new(bool) // SQLite has it as a number.
			}
		}
		if err := rows.Scan(row...); err != nil {
			return err
		}
		values = append(values, row...)
		// A shelf's records can be megabytes each.
		if len(values) == copiedAtOnce*len(columns) || table == "shelves" {
			return flush()
		}
		return nil
	}, "SELECT * FROM "+table)
	if err != nil {
		return err
	}
	return flush()
}

func describe(rows *sql.Rows) (names, types []string, err error) {
	columns, err := rows.ColumnTypes()
	for _, column := range columns {
		names, types = append(names, column.Name()), append(types, column.DatabaseTypeName())
	}
	return names, types, err
}

// continueSequences has new rows numbered after all that ever were. Otherwise,
// where retention has emptied a table, the totals and the learner would pass over them.
func continueSequences(ctx context.Context, tx *sql.Tx, postgres bool) error {
	end, err := readEnd(ctx, tx)
	if err != nil {
		return err
	}
	rolled, err := readProgress(ctx, tx)
	if err != nil {
		return err
	}
	for table, last := range map[string]int64{"requests": max(end.request, rolled.request), "outcomes": max(end.outcome, rolled.outcome)} {
		statements := []statement{bind("DELETE FROM sqlite_sequence WHERE name = ?", table), bind("INSERT INTO sqlite_sequence VALUES (?, ?)", table, last)}
		if postgres {
			statements = []statement{bind("SELECT setval(pg_get_serial_sequence(?, 'seq'), ?, false)", table, last+1)}
		}
		for _, s := range statements {
			if _, err := tx.ExecContext(ctx, s.text, s.args...); err != nil {
				return err
			}
		}
	}
	return nil
}
