// Package sqliteuri names a file as SQLite's driver takes it.
package sqliteuri

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Of returns the URI of the file at an absolute path, with the settings that all of osr's databases share and these pragmas.
// In a bare path, the driver would take a question mark for the start of the settings.
func Of(path string, pragmas ...string) string {
	settings := url.Values{
		// On macOS, only a full sync reaches the disk. Elsewhere that pragma does nothing.
		"_pragma": append(pragmas, "journal_mode(WAL)", "synchronous(NORMAL)", "checkpoint_fullfsync(1)"),
		"_txlock": {"immediate"}, // A writer then waits its turn, where upgrading a read lock would fail.
	}
	// A drive letter has to follow a slash, or it would pass for the host.
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}).String()
}
