// Package skill reads folders in the Agent Skills format. A skill discloses itself in
// steps: its name and description, then its instructions, then one of its files at a time.
package skill

import (
	_ "embed" // For osr's own skill.
	"errors"
	"fmt"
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
var searching string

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
	s, _, _ := parse([]byte(searching), "osr-search") // It is compiled in, and a test reads it.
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
		return nil, []Warning{{file, fmt.Sprintf("the skill is left out: on line %d, %s", unreadable.Line, unreadable.What), unreadable.Fix}}
	} else if errors.Is(err, errEmpty) {
		return nil, []Warning{{file, "the skill is left out: " + err.Error(), "write its description and instructions"}}
	} else if err != nil {
		return nil, []Warning{{file, "the skill is left out: " + cause(err), "make it a readable file within its folder"}}
	}
	for i := range warnings {
		warnings[i].File = file
	}
	s.Dir = dir
	return &s, warnings
}

// cause returns an error's words without its path.
func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return err.Error()
}
