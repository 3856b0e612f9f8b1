package match

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func matching(p *Pattern, text string) []string {
	var lines []string
	for m := range p.Lines([]byte(text)) {
		lines = append(lines, text[m.LineStart:m.LineEnd])
	}
	return lines
}

func TestLiteralsAndWords(t *testing.T) {
	const text = "Funding [round] closed\nrefund\nÉCOLE Привет, @AZ[`az{\nfund"
	for name, tt := range map[string]struct {
		pattern *Pattern
		want    []string
	}{
		"a literal is no expression": {Literal("[round]", false), []string{"Funding [round] closed"}},
		"case counts":                {Literal("fund", false), []string{"refund", "fund"}},
		"any case, any script":       {Literal("école привет, @az[`AZ{", true), []string{"ÉCOLE Привет, @AZ[`az{"}},
		"only letters have case":     {Literal("`az{`az{", true), nil},
		"the start of a word":        {Word("fund", false), []string{"Funding [round] closed", "fund"}},
		"a whole word":               {Word("fund", true), []string{"fund"}},
	} {
		if got := matching(tt.pattern, text); !slices.Equal(got, tt.want) {
			t.Errorf("%s: lines = %q, want %q", name, got, tt.want)
		}
	}
}

// The literals that spare package regexp most lines must never cost a match.
func FuzzRegexp(f *testing.F) {
	for _, seed := range []string{`err(or|no)\s+\d+`, `^$`, `a|b*`, `(?i)É+x?`, `(ab){0,2}c`, `foo$|^bar`, `\d{4}-\d\d`, `[Ee]rror`, `[a-z]{3}.\d*`, `\s\d`, `(?i)rror|foo|bar `, `a\nb`} {
		f.Add(seed, "Error 12\n\nerrno  3 foo\nbar éÉ c\n2024-03 a\nb", len(seed)%2 == 0)
	}
	f.Fuzz(func(t *testing.T, expression, text string, ignoreCase bool) {
		p, err := Regexp(expression, ignoreCase)
		if err != nil || !utf8.ValidString(text) || strings.ContainsFunc(text+expression, changesLength) {
			return
		}
		if ignoreCase {
			expression = "(?i)" + expression
		}
		reference := regexp.MustCompile(expression)
		var want []string
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(line, "\n"); reference.MatchString(line) {
				want = append(want, line)
			}
		}
		if got := matching(p, text); !slices.Equal(got, want) {
			t.Errorf("%q in %q: lines = %q, want %q", expression, text, got, want)
		}
	})
}

// changesLength reports the characters whose other case is not found.
func changesLength(r rune) bool {
	return len(strings.ToLower(string(r))) != len(string(r)) || len(strings.ToUpper(string(r))) != len(string(r))
}
