package search

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/unicode/norm"

	"osr/configs"
)

// leftOut returns the paths in a corpus that are no part of it: data_dir and the configuration, which a
// corpus such as "." would show to every key, and the on-premises corpora whose text it would let leave.
func leftOut(config *configs.Config, c *configs.Corpus) ([]string, error) {
	dir := resolved(c.Path)
	if name, _ := within(dir, config.DataDir); name == "." {
		return nil, errors.New("its folder is data_dir; give them a folder each")
	}
	paths := []string{config.DataDir, config.File, keyFile(config)}
	for _, other := range config.Corpora {
		if other.OnPrem && !c.OnPrem {
			paths = append(paths, other.Path)
		}
	}
	var excluded []string
	for _, path := range paths {
		if name, inside := within(dir, path); path != "" && inside {
			excluded = append(excluded, name)
		}
	}
	return excluded, nil
}

// within returns the name that a path has in the corpus of a resolved folder, or false if it lies outside.
func within(dir, path string) (string, bool) {
	path = resolved(path)
	// macOS opens Docs for docs. Windows does too, but there EvalSymlinks gives the name on disk.
	if runtime.GOOS == "darwin" && strings.HasPrefix(folded(path), folded(dir)) {
		dir, path = asListed(dir), asListed(path)
	}
	name, err := filepath.Rel(dir, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// asListed spells each part of an absolute path as its folder lists it, whatever its case and the form of its accents.
func asListed(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	parent = asListed(parent)
	entries, _ := os.ReadDir(parent) // In a folder that cannot be listed, the name stays as it is.
	listed := name
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(parent, name)
		}
		if folded(entry.Name()) == folded(name) {
			listed = entry.Name()
		}
	}
	return filepath.Join(parent, listed)
}

func folded(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func keyFile(config *configs.Config) string {
	if config.TLS == nil {
		return ""
	}
	return config.TLS.KeyFile
}

// resolved makes a path absolute, and follows the links in as much of it as exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path) // Without a working folder, opening it fails too.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path && path != "" {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
