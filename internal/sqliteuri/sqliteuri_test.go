package sqliteuri

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestNoPartOfAPathIsTakenForAnother(t *testing.T) {
	for path, want := range map[string]string{
		"/data/a b?c#d%e.db":       "file:///data/a%20b%3Fc%23d%25e.db",
		"C:/Users/Zoë/ledger.db":   "file:///C:/Users/Zo%C3%AB/ledger.db",
		"//server/share/ledger.db": "file:////server/share/ledger.db",
	} {
		if got, _, _ := strings.Cut(Of(filepath.FromSlash(path)), "?"); got != want {
			t.Errorf("%s is named %s, want %s", path, got, want)
		}
	}
}
