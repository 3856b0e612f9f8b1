package search

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsSpelledAsItsFoldersListIt(t *testing.T) {
	dir := resolved(t.TempDir())
	onDisk := filepath.Join(dir, "Docs", "Re\u0301sume\u0301s")
	if err := os.MkdirAll(onDisk, 0o700); err != nil {
		t.Fatal(err)
	}
	if got, want := asListed(filepath.Join(dir, "docs", "résumés", "New")), filepath.Join(onDisk, "New"); got != want {
		t.Errorf("it is spelled %+q, want %+q", got, want)
	}
}
