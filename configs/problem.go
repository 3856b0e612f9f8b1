package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"osr/internal/suggest"
)

// A Problem is a mistake in the configuration that its author can correct.
type Problem struct {
	// File is "" for a flag or a variable, and Line 0 for a whole file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	What string `json:"what"`
	Fix  string `json:"fix"`
}

// String returns "file:line: what; fix".
func (p Problem) String() string {
	switch {
	case p.File == "":
		return fmt.Sprintf("%s; %s", p.What, p.Fix)
	case p.Line == 0:
		return fmt.Sprintf("%s: %s; %s", p.File, p.What, p.Fix)
	}
	return fmt.Sprintf("%s:%d: %s; %s", p.File, p.Line, p.What, p.Fix)
}

// Problems is the error for a configuration with mistakes. It holds them all, in file order.
type Problems []Problem

// Error returns a line for each problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// A place is where a mapping and its keys stand in the file.
type place struct {
	line int
	keys map[string]int
}

// at returns the line of the key, or of the mapping if the key is not there.
func (p place) at(key string) int { return cmp.Or(p.keys[key], p.line) }

func (p place) has(key string) bool { return p.keys[key] != 0 }

func (p *place) setPlace(to place) { *p = to }

// A reader turns one file into a Config, and collects its problems and warnings on the way.
type reader struct {
	file     string
	problems Problems
	warnings []Problem
}

func (r *reader) problem(line int, fix, format string, args ...any) {
	p := Problem{r.file, line, fmt.Sprintf(format, args...), fix}
	// A mistake in a setting that keys inherit, or behind a YAML alias, is met more than once.
	if !slices.Contains(r.problems, p) {
		r.problems = append(r.problems, p)
	}
}

func (r *reader) warn(line int, fix, format string, args ...any) {
	r.warnings = append(r.warnings, Problem{r.file, line, fmt.Sprintf(format, args...), fix})
}

// known reports each of the names that is not in the list, and whether all were.
func (r *reader) known(line int, what string, list []string, names ...string) bool {
	all := true
	for _, name := range names {
		if !slices.Contains(list, name) {
			r.problem(line, suggest.Fix(name, list), "unknown %s %q", what, name)
			all = false
		}
	}
	return all
}

// choice returns the setting if it is one of the options, and otherwise the first option.
func choice[S ~string](r *reader, p place, key, setting string, options ...S) S {
	if setting == "" || !r.known(p.at(key), key+" setting", suggest.Strings(options), setting) {
		return options[0]
	}
	return S(setting)
}

// name checks the id or name of an item in a list, and adds it to those seen.
func (r *reader) name(p place, what, key, name string, seen map[string]int) {
	switch first, taken := seen[name]; {
	case strings.TrimSpace(name) == "":
		r.problem(p.at(key), fmt.Sprintf("add %s: NAME", key), "this %s has no %s", what, key)
	case strings.ContainsFunc(name, unicode.IsControl):
		r.problem(p.at(key), "use printable text", "the %s %s %q holds a control character", what, key, name)
	case taken:
		r.problem(p.at(key), "rename or remove one of them", "the %s %q is already defined on line %d", what, name, first)
	default:
		seen[name] = p.at(key)
	}
}

func (r *reader) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	return r.problems
}
