package verify

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	figure    = regexp.MustCompile(`(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?`)
	ungrouped = regexp.MustCompile(`\d+(?:\.\d+)?`)
	ellipsis  = regexp.MustCompile(`\[?\.\.\.\]?`)
	// typography is what changes when a text is quoted faithfully.
	typography = strings.NewReplacer("‘", "'", "’", "'", "“", "'", "”", "'", `"`, "'", "–", "-", "—", "-", "*", "", "`", "")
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
		_, after, found := strings.Cut(rest, part)
		if !found {
			return false
		}
		rest, matched = after, matched || part != ""
	}
	return matched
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
