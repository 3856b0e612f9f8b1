// Package atomicfile writes files of which no reader sees half.
package atomicfile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path in one step. Folders that it has to make for that are private.
func Write(path string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// os.CreateTemp would choose the permissions itself.
	draft := path + "." + rand.Text() + ".tmp"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, data, perm); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
