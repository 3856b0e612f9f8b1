// Package skill reads folders in the Agent Skills format. A skill discloses itself in
// steps: its name and description, then its instructions, then one of its files at a time.
package skill

import (
	"embed"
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

const (
	fileName    = "SKILL.md"
	largestFile = 4 << 20
	// deepest is how many folders down skills are looked for.
	deepest   = 4
	mostFiles = 200
)

//go:embed osr-search/SKILL.md
var builtin embed.FS

// A Skill is instructions for a kind of task.
type Skill struct {
	Name, Description, Instructions string
	// Dir is its folder, or "" for the skill that osr brings.
	Dir string
}

// A Warning is something wrong with a skill. If osr could not read it at all, What says so.
type Warning struct{ File, What, Fix string }

// Searching returns osr's own skill, on how to search well with its tools.
func Searching() Skill {
	data, _ := builtin.ReadFile("osr-search/" + fileName) // It is compiled in, and a test reads it.
	s, _, _ := parse(data, "osr-search")
	return s
}

// Find reads the skills in and below a folder, in the order of their paths.
func Find(folder string) (skills []Skill, warnings []Warning) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, []Warning{{folder, "no skills can be read here: " + cause(err), "give a folder, relative to the configuration"}}
	}
	defer root.Close()

	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		full := filepath.Join(folder, filepath.FromSlash(dir))
		entries, err := fs.ReadDir(root.FS(), dir)
		if err != nil {
			warnings = append(warnings, Warning{full, "the folder is left out: " + cause(err), "make it readable, or list the folder that it links to"})
		}
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), fileName) }); i >= 0 {
			s, more := read(full, entries[i].Name())
			switch {
			case s == nil:
			case slices.ContainsFunc(skills, func(other Skill) bool { return other.Name == s.Name }):
				more = []Warning{{filepath.Join(full, entries[i].Name()), fmt.Sprintf("the skill is left out: another is named %q too", s.Name), "rename one of them"}}
			default:
				skills = append(skills, *s)
			}
			warnings = append(warnings, more...)
			return
		}
		for _, entry := range entries {
			info, err := os.Stat(filepath.Join(full, entry.Name()))
			if err == nil && info.IsDir() && depth < deepest && !isPrivate(entry.Name()) {
				walk(path.Join(dir, entry.Name()), depth+1)
			}
		}
	}
	if walk(".", 0); len(skills)+len(warnings) == 0 {
		warnings = append(warnings, Warning{folder, "the folder holds no skill", "give each skill a folder with a " + fileName})
	}
	return skills, warnings
}

func read(dir, name string) (*Skill, []Warning) {
	var s Skill
	var warnings []Warning
	file := filepath.Join(dir, name)
	data, err := readFile(dir, name)
	if err == nil {
		absolute, _ := filepath.Abs(dir) // Without it, only the name of "." is unknown.
		s, warnings, err = parse(data, filepath.Base(absolute))
	}
	if unreadable, ok := errors.AsType[*charset.Error](err); ok {
		return nil, []Warning{{file, "the skill is left out: " + unreadable.What, unreadable.Fix}}
	} else if err != nil {
		return nil, []Warning{{file, "the skill is left out: " + cause(err), "make it a readable file within its folder"}}
	}
	for i := range warnings {
		warnings[i].File = file
	}
	s.Dir = dir
	return &s, warnings
}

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

// cause returns an error's words without its path.
func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return err.Error()
}
