package verify

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"osr/internal/corpus/match"
)

var (
	figure    = regexp.MustCompile(`(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?`)
	ungrouped = regexp.MustCompile(`\d+(?:\.\d+)?`)
	ellipsis  = regexp.MustCompile(`\[?\.\.\.\]?`)
	// typography is what changes when a text is quoted faithfully, from JSON or code too.
	typography = strings.NewReplacer("‘", "'", "’", "'", "“", "'", "”", "'", `"`, "'", "–", "-", "—", "-", "*", "", "`", "", `\n`, " ", `\t`, " ")
)

// Evidence is a source's text, made ready for comparing.
type Evidence struct {
	text    string
	figures map[string]bool
}

// NewEvidence prepares a text.
func NewEvidence(text string) *Evidence {
	e := &Evidence{plain(text), map[string]bool{}}
	// "12,345" is one figure in prose and two in CSV.
	for _, pattern := range []*regexp.Regexp{figure, ungrouped} {
		for _, n := range pattern.FindAllString(text, -1) {
			e.figures[value(n)] = true
		}
	}
	return e
}

func plain(text string) string {
	return strings.Join(strings.Fields(typography.Replace(strings.ToLower(norm.NFKC.String(text)))), " ")
}

// value spells a figure without grouping and idle zeros.
func value(n string) string {
	whole, fraction, _ := strings.Cut(strings.ReplaceAll(n, ",", ""), ".")
	return strings.TrimLeft(whole, "0") + "." + strings.TrimRight(fraction, "0")
}

// Quotes reports whether a quotation stands in the text, but for case, spacing and what an ellipsis leaves out.
func (e *Evidence) Quotes(quotation string) bool {
	rest, matched := e.text, false
	for _, part := range ellipsis.Split(plain(quotation), -1) {
		part = strings.Trim(part, " .,;:!?'")
		after, found := afterWords(rest, part)
		if !found {
			return false
		}
		rest, matched = after, matched || part != ""
	}
	return matched
}

// afterWords returns what follows the first place where words stand whole: "safe" does not stand in "unsafe".
func afterWords(text, words string) (after string, found bool) {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], words)
		if i < 0 {
			return "", false
		}
		from += i
		after = text[from+len(words):]
		if !joins(text[:from], words) && !joins(words, after) {
			return after, true
		}
	}
}

// joins reports whether one word runs from the end of left into the start of right.
func joins(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return match.InWord(last) && match.InWord(first)
}

// HasFigures reports whether every figure of a statement stands in the text.
func (e *Evidence) HasFigures(statement string) bool {
	for _, n := range figure.FindAllString(statement, -1) {
		if !e.figures[value(n)] {
			return false
		}
	}
	return true
}
