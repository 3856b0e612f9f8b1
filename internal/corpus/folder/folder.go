// Package folder gives access to the documents in a folder, and to nothing else:
// not to what is hidden, ignored by a .gitignore, behind a link, or binary.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"osr/internal/corpus/document"
)

// A Folder is a tree of documents. It is safe for concurrent use.
type Folder struct {
	files    fs.FS
	root     *os.Root // nil unless the folder is on disk.
	excluded []string
}

// New returns the documents in files.
func New(files fs.FS) *Folder { return &Folder{files: files} }

// Open returns the documents under dir, less the excluded paths, which are
// relative to it and written with slashes. The caller closes it.
func Open(dir string, excluded ...string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{files: root.FS(), root: root, excluded: excluded}, nil
}

// Close lets go of a folder on disk.
func (f *Folder) Close() error {
	if f.root == nil {
		return nil
	}
	return f.root.Close()
}

// A File is a file or a folder that may be looked at.
type File struct {
	Path    string // Relative to the top, with slashes.
	Size    int64
	Changed time.Time
	IsDir   bool
}

// Files lists the files at or below a path, in order. "" is the top.
func (f *Folder) Files(under string) ([]File, error) {
	start, rules, err := f.find(under)
	if err != nil {
		return nil, err
	}
	if !start.IsDir {
		return []File{start}, nil
	}
	return f.descend(nil, start.Path, rules)
}

func (f *Folder) descend(found []File, dir string, rules ignoreRules) ([]File, error) {
	children, rules, err := f.children(dir, rules)
	if err != nil {
		return found, err
	}
	for _, child := range children {
		if !child.IsDir {
			found = append(found, child)
			continue
		}
		// A folder that has just gone, or is closed to osr, holds nothing.
		if found, err = f.descend(found, child.Path, rules); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return found, err
		}
	}
	return found, nil
}

// children returns what may be looked at in dir, and the rules in force there.
func (f *Folder) children(dir string, rules ignoreRules) ([]File, ignoreRules, error) {
	entries, err := fs.ReadDir(f.files, dir)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		// Without its rules, the folder would show what its owner wants left out.
		raw, err := fs.ReadFile(f.files, path.Join(dir, ".gitignore"))
		if err != nil {
			return nil, nil, err
		}
		text, _ := document.Decode(raw)
		rules = rules.with(dir, string(text))
	}
	children := make([]File, 0, len(entries))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || !entry.IsDir() && !entry.Type().IsRegular() || !fs.ValidPath(name) ||
			slices.Contains(f.excluded, name) || rules.ignores(name, entry.IsDir()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			children = append(children, File{Path: name, Size: info.Size(), Changed: info.ModTime(), IsDir: entry.IsDir()})
		}
	}
	return children, rules, nil
}

// find reaches a path step by step through listings, so that no spelling of a
// name leads to what a listing would not show. It returns the rules above it.
func (f *Folder) find(name string) (File, ignoreRules, error) {
	at, rules := File{Path: ".", IsDir: true}, ignoreRules(nil)
	for step := range strings.SplitSeq(path.Clean(name), "/") {
		if step == "." {
			continue
		}
		var children []File
		if at.IsDir {
			var err error
			if children, rules, err = f.children(at.Path, rules); err != nil {
				return File{}, nil, err
			}
		}
		i := slices.IndexFunc(children, func(child File) bool { return path.Base(child.Path) == step })
		if i < 0 {
			return File{}, nil, notFound(name)
		}
		at = children[i]
	}
	return at, rules, nil
}

// notFound is the same for what is absent and what is left out, which it would otherwise give away.
type notFound string

func (name notFound) Error() string {
	return fmt.Sprintf("there is no %.200q; give a path as a search or a listing shows it", string(name))
}

func (notFound) Unwrap() error { return fs.ErrNotExist }
