// Package ledgertest lets one suite of tests run on both databases. Ledgers are
// SQLite files, unless OSR_TEST_POSTGRES has the URL of a server to make schemas in.
package ledgertest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The drivers.
	_ "modernc.org/sqlite"
)

// Variable names the server.
const Variable = "OSR_TEST_POSTGRES"

// New returns the location of a new ledger.
func New(t testing.TB) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "ledger.db")
	return cmp.Or(Database(t, file), file)
}

// Database returns the URL of the schema that goes with a temporary path, or "" if the tests run on SQLite.
func Database(t testing.TB, path string) string {
	t.Helper()
	server := os.Getenv(Variable)
	if server == "" {
		return ""
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := fmt.Sprintf("test_%.12x", sha256.Sum256([]byte(path)))
	execute(t, server, "CREATE SCHEMA IF NOT EXISTS "+schema)
	t.Cleanup(func() { execute(t, server, "DROP SCHEMA IF EXISTS "+schema+" CASCADE") })
	settings := address.Query()
	settings.Set("search_path", schema)
	address.RawQuery = settings.Encode()
	return address.String()
}

// RefuseRows makes a ledger fail to record requests, until mend is called.
func RefuseRows(t testing.TB, location string) (mend func()) {
	t.Helper()
	if isPostgres(location) {
		execute(t, location, "ALTER TABLE requests ADD CONSTRAINT refuse CHECK (FALSE) NOT VALID")
		return func() { execute(t, location, "ALTER TABLE requests DROP CONSTRAINT refuse") }
	}
	execute(t, location, "CREATE TRIGGER refuse BEFORE INSERT ON requests BEGIN SELECT RAISE(ABORT, 'refused'); END")
	return func() { execute(t, location, "DROP TRIGGER refuse") }
}

// Connect opens a ledger's database behind its back.
func Connect(t testing.TB, location string) *sql.DB {
	t.Helper()
	driver, source := "sqlite", location+"?_pragma=busy_timeout(10000)"
	if isPostgres(location) {
		driver, source = "pgx", location
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func isPostgres(location string) bool { return strings.HasPrefix(location, "postgres") }

func execute(t testing.TB, location, statement string) {
	t.Helper()
	db := Connect(t, location)
	defer db.Close()
	if _, err := db.ExecContext(context.Background(), statement); err != nil {
		t.Fatal(err)
	}
}
