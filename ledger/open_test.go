package ledger

import (
	"strings"
	"testing"

	"osr/internal/ledgertest"
)

func TestAnotherProgramsTablesAreLeftAlone(t *testing.T) {
	path := newPath(t)
	db := ledgertest.Connect(t, path)
	defer db.Close()
	_, err := db.ExecContext(t.Context(), "CREATE TABLE keys (theirs TEXT)")
	must(t, err)

	fix := map[bool]string{true: "search_path", false: "no ledger"}[isPostgres(path)]
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), fix) {
		t.Errorf("Open = %v; want a refusal that says %q", err, fix)
	}
}

func TestAPasswordThatIsNotEncodedIsNotShown(t *testing.T) {
	for _, password := range []string{"1@walrus", "1/walrus", "a/walrus", "%walrus"} {
		// The host is an empty folder, so that nothing is dialled.
		_, err := Open(t.Context(), "postgres://osr:"+password+"@db/osr?host="+t.TempDir())
		if err == nil || strings.Contains(err.Error(), "walrus") || !strings.Contains(err.Error(), "percent-encoded") {
			t.Errorf("with the password %q, Open = %v; want the fix, and none of the password", password, err)
		}
	}
	for _, url := range []string{"postgres://osr:a%40b@db/osr", "postgres://db/osr?user=me@cloud", "postgres://osr:a?b@db", "postgres://"} {
		same(t, url+" is refused", hasStrayAt(url), false)
	}
}
