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

func TestTheFormatCountsTheMigrations(t *testing.T) {
	files, err := migrations.ReadDir("migrations")
	must(t, err)
	same(t, "migrations", len(files), format)
}

func TestALedgerThatIsMigratedWhileOpenIsNotRewritten(t *testing.T) {
	l := open(t, newPath(t))
	execute(t, l, "INSERT INTO ledger_format (version_id, is_applied) VALUES (?, TRUE)", format+1)
	record(t, l, answered("under way", newYear))

	_, summaryErr := l.Summary(t.Context(), Filter{})
	for what, err := range map[string]error{
		"Tend": l.Tend(t.Context(), week), "SaveCheckpoint": l.SaveCheckpoint(t.Context(), 1, []byte("older")), "Summary": summaryErr, "Err": l.Err(),
	} {
		if err == nil || !strings.Contains(err.Error(), "upgrade osr") {
			t.Errorf("%s = %v; want advice to upgrade", what, err)
		}
	}
	_, saved, err := l.Checkpoint(t.Context())
	must(t, err)
	same(t, "the checkpoint", saved, nil)
	same(t, "requests", selected(t, l, Filter{}), []string{"under way"})
}
