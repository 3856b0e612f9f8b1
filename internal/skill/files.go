package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"osr/internal/charset"
)

// Files lists what else the skill's folder holds.
func (s *Skill) Files() (names []string) {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // What cannot be read is not offered.
		switch {
		case len(names) == mostFiles:
			return fs.SkipAll
		case err == nil && entry.IsDir() && isPrivate(entry.Name()):
			return fs.SkipDir
		case err == nil && entry.Type().IsRegular() && !isPrivate(entry.Name()) && !strings.EqualFold(name, fileName):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// File returns the text of a file in the skill's folder. Its error does not give away where that is.
func (s *Skill) File(name string) (string, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if s.Dir == "" || !fs.ValidPath(name) || hasPrivate(name) || s.linksToPrivate(name) {
		return "", errors.New("it is not a file of the skill")
	}
	data, err := readFile(s.Dir, name)
	if err != nil {
		return "", errors.New(cause(err))
	}
	if data, err = charset.Decode(data); err != nil {
		return "", errors.New("it is not text")
	}
	return string(data), nil
}

// linksToPrivate reports whether a link leads from name to a file that is hidden, or outside the folder.
func (s *Skill) linksToPrivate(name string) bool {
	dir, dirErr := filepath.EvalSymlinks(s.Dir)
	target, err := filepath.EvalSymlinks(filepath.Join(s.Dir, name))
	if dirErr != nil || err != nil {
		return false // Reading it will say why.
	}
	within, err := filepath.Rel(dir, target)
	return err != nil || hasPrivate(filepath.ToSlash(within))
}

func hasPrivate(name string) bool { return slices.ContainsFunc(strings.Split(name, "/"), isPrivate) }

// readFile reads a file within dir. No link leads it outside.
func readFile(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// To open a named pipe would be to wait for ever.
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		return nil, fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	return data, err
}

// isPrivate reports whether a name is that of something that only happens to lie in a folder, such as .env.
func isPrivate(name string) bool {
	return name != "." && strings.HasPrefix(name, ".") || name == "node_modules"
}
