package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Verify reads the whole of a SQLite ledger, to find damage before a request does. PostgreSQL looks after its own files.
func (l *Ledger) Verify(ctx context.Context) error {
	f, ok := l.writer.store.(*sqliteFile)
	if !ok {
		return nil
	}
	var verdict string
	if err := l.db.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return f.diagnose(fmt.Errorf("verify the ledger %s: %w", f.path, err))
	}
	if verdict == "ok" {
		return nil
	}
	err := fmt.Errorf("verify the ledger %s: %s: %s", f.path, strings.Join(strings.Fields(verdict), " "), damageFix)
	f.damage.CompareAndSwap(nil, &err)
	return err
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff // Without the detail.
	}
	return codes.SQLITE_OK
}

func isDamage(err error) bool {
	return sqliteCode(err) == codes.SQLITE_CORRUPT || sqliteCode(err) == codes.SQLITE_NOTADB
}

const damageFix = "it is damaged, and osr leaves it as it is; stop osr, and restore a backup or move the file aside"

func (f *sqliteFile) diagnose(err error) error {
	switch code := sqliteCode(err); {
	case isDamage(err):
		err = fmt.Errorf("%v: %s", err, damageFix) //nolint:errorlint // Unwrapped, it is not diagnosed again.
		f.damage.CompareAndSwap(nil, new(err))
	case code == codes.SQLITE_FULL, code == codes.SQLITE_IOERR:
		return fmt.Errorf("%w; see whether the disk of %s is full", err, f.path)
	case code == codes.SQLITE_BUSY:
		return fmt.Errorf("%w; another program holds %s, so end its transaction", err, f.path)
	case code == codes.SQLITE_READONLY, code == codes.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; osr has to be able to write in %s", err, filepath.Dir(f.path))
	}
	return err
}
