// Package yamlerr words the mistakes that people make in YAML, for the configuration and for data sets alike.
package yamlerr

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Mistake is something in a file that its author can correct.
type Mistake struct {
	Line      int
	What, Fix string
}

func (m Mistake) Error() string { return m.What + "; " + m.Fix }

var libraryMessage = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)

// Explain words an error that the YAML library gave for text. line stands if the error names none.
func Explain(text []byte, line int, err error) Mistake {
	cause := err.Error()
	if match := libraryMessage.FindStringSubmatch(cause); match != nil {
		if named, err := strconv.Atoi(match[1]); err == nil {
			line = named
		}
		cause = match[2]
	}
	// The library often names a line next to the one at fault, and never a character that cannot be seen.
	lines := strings.Split(string(text), "\n")
	for _, at := range []int{line, line + 1, line - 1} {
		switch {
		case at < 1 || at > len(lines):
		case strings.HasPrefix(strings.TrimLeft(lines[at-1], " "), "\t"):
			return Mistake{at, "not valid YAML: the line is indented with a tab", "indent it with spaces"}
		case strings.Contains(lines[at-1], ":\u00A0") || strings.HasPrefix(strings.TrimLeft(lines[at-1], " -"), "\u00A0"):
			return Mistake{at, "not valid YAML: the line has a no-break space, as text from a web page often does", "type its spaces again"}
		}
	}
	fix := "check the indentation, quotes and brackets on this line and the next, and put a text with : or # in quotes"
	if strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal") {
		fix = `put a text with backslashes in single quotes, as in 'C:\docs'`
	}
	return Mistake{line, "not valid YAML: " + cause, fix}
}

// SplitNumber reports whether the key at index i of a mapping's content is the rest of a number:
// between braces, YAML reads {cost: 0,5} as a cost of 0 and a key 5.
func SplitNumber(mapping *yaml.Node, i int) (Mistake, bool) {
	if i < 2 || mapping.Style&yaml.FlowStyle == 0 {
		return Mistake{}, false
	}
	before, key, value := mapping.Content[i-1], mapping.Content[i], mapping.Content[i+1]
	if !isDigits(before.Value) || !isDigits(key.Value) || value.ShortTag() != "!!null" {
		return Mistake{}, false
	}
	return Mistake{key.Line, "the comma in " + before.Value + "," + key.Value + " ends the number", "write decimals with a point, and thousands with no mark"}, true
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
