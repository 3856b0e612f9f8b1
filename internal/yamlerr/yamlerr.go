// Package yamlerr words the mistakes that people make in YAML, for the configuration and for data sets alike.
package yamlerr

import (
	"bytes"
	"regexp"
	"sort"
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
	fix := "check the indentation, quotes and brackets on this line and the next, and put a text with : or # in quotes"
	// For these the library names the start of the list or section.
	if cause == "did not find expected key" || cause == "did not find expected '-' indicator" {
		line = firstFailing(text, err)
		fix = "indent this line as the others of its list or section, and check its quotes and brackets"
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
	if strings.Contains(cause, "escape") || strings.Contains(cause, "hexdecimal") {
		fix = `put a text with backslashes in single quotes, as in 'C:\docs'`
	}
	return Mistake{line, "not valid YAML: " + cause, fix}
}

// firstFailing returns the first line with which the text's start gives the same error as the whole.
func firstFailing(text []byte, whole error) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:i+1], nil)))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == whole.Error()
			}
		}
	})
}

// IsPlain reports whether a node is a value written without quotes.
func IsPlain(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }

// HashInText reports whether the comment after a plain value starts as no comment does, as in: Fix bug #42.
func HashInText(node *yaml.Node) bool {
	words := strings.TrimLeft(node.LineComment, "#")
	return IsPlain(node) && words != "" && words[0] != ' ' && words[0] != '\t'
}

// HashInProse is HashInText for a sentence, which may also go on after " # ". Only a wider gap surely sets a comment off.
func HashInProse(lines []string, node *yaml.Node) bool {
	if !IsPlain(node) || node.LineComment == "" {
		return false
	}
	comment, _, _ := strings.Cut(node.LineComment, "\n")
	for _, line := range lines[min(node.Line-1, len(lines)):] {
		if before, found := strings.CutSuffix(strings.TrimSpace(line), strings.TrimSpace(comment)); found {
			return HashInText(node) || !strings.HasSuffix(before, "  ") && !strings.HasSuffix(before, "\t")
		}
	}
	return HashInText(node)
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
