package corpus

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"osr/internal/corpus/match"
)

// A Shape is the kind of thing that a query asks for, as far as its spelling tells.
type Shape string

// The shapes.
const (
	// Exact is a quotation, a name from code, a number or a single word.
	Exact Shape = "exact"
	// Pattern is a regular expression.
	Pattern Shape = "pattern"
	// Words is a few keywords.
	Words Shape = "words"
	// Question is a sentence, whose answer may be worded otherwise.
	Question Shape = "question"
)

var (
	// operators are rare outside regular expressions.
	operators = regexp.MustCompile(`\\[bdsw.(]|[^.]\.[*+]|\[[^\]]*\w-\w[^\]]*\]|\w\|\w|^\^\S|[^\s\d]\$$|^\(\?i\)`)
	// codeLike finds snake_case, camelCase, calls, paths, flags and codes such as INV-20417.
	codeLike = regexp.MustCompile(`\w_\w|[a-z]{2}[A-Z][a-z]|\w\(|\w::\w|^--\w|\w/\w+[./]\w|[A-Z]-?\d{3}`)
)

// Shape tells how the query is best read.
func (q *Query) Shape() Shape {
	shape, _ := q.read()
	return shape
}

// read returns the query's shape, and its text without the quotes or slashes that marked it.
func (q *Query) read() (Shape, string) {
	switch q.Syntax {
	case Literal:
		return Exact, q.Text
	case Regexp:
		return Pattern, q.Text
	}
	text := strings.TrimSpace(q.Text)
	for _, marks := range [...][2]string{{`"`, `"`}, {"`", "`"}, {"'", "'"}, {"“", "”"}} {
		if inner, ok := between(text, marks[0], marks[1]); ok {
			return Exact, inner
		}
	}
	if inner, ok := between(text, "/", "/"); ok && compiles(inner) {
		return Pattern, inner
	}
	const few = 3
	fields, all := len(strings.Fields(text)), words(text)
	plain := !slices.ContainsFunc(all, isCommon)
	switch {
	case (fields <= few || plain) && operators.MatchString(text) && compiles(text):
		return Pattern, text
	case strings.ContainsFunc(text, match.Unspaced) && len(all) > few:
		return Question, text
	case fields == 1 && (len(all) == 0 || !strings.HasSuffix(text, "?")), fields <= few && plain && codeLike.MatchString(text):
		return Exact, text
	case fields <= few && plain:
		return Words, text
	}
	return Question, text
}

func between(text, opening, closing string) (string, bool) {
	rest, opens := strings.CutPrefix(text, opening)
	inner, closes := strings.CutSuffix(rest, closing)
	return inner, opens && closes && inner != "" && !strings.Contains(inner, closing)
}

func compiles(expression string) bool {
	_, err := regexp.Compile(expression)
	return err == nil
}

// words splits a text into words in lower case. A script without spaces gives
// each pair of neighbouring characters as a word.
func words(text string) []string {
	var all []string
	for rest := strings.ToLower(text); rest != ""; {
		first, size := utf8.DecodeRuneInString(rest)
		belongs := match.InWord
		if match.Unspaced(first) {
			belongs = match.Unspaced
		}
		after := strings.TrimLeftFunc(rest, belongs)
		switch run := []rune(rest[:len(rest)-len(after)]); {
		case len(run) == 0:
			after = rest[size:]
		case len(run) > 2 && match.Unspaced(first):
			for i := range len(run) - 1 {
				all = append(all, string(run[i:i+2]))
			}
		default:
			all = append(all, string(run))
		}
		rest = after
	}
	return all
}

// mostKeywords bounds the work that one query can ask for.
const mostKeywords = 64

// keywords returns the distinct words that carry a text's meaning, or all its words if none does.
func keywords(text string) []string {
	all := words(text)
	onlyCommon := !slices.ContainsFunc(all, func(word string) bool { return !isCommon(word) })
	var kept []string
	for _, word := range all {
		if len(kept) < mostKeywords && (onlyCommon || !isCommon(word)) && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}

const commonWords = " a about above after again all also am an and any are as at be because been before being between both but by" +
	" can could did do does doing during each for from had has have having he her here hers him his how i if in into is it its" +
	" me more most my no nor not of on once only or other our out over own s same she should so some such t than that the their" +
	" them then there these they this those through to too under until up very was we were what when where which while who" +
	" whom whose why will with would you your "

func isCommon(word string) bool { return strings.Contains(commonWords, " "+word+" ") }

// keywordPatterns match a text's keywords, whatever their English endings.
func keywordPatterns(text string) []*match.Pattern {
	const shortestStem = 4
	var stems []string
	var patterns []*match.Pattern
	for _, word := range keywords(text) {
		for _, ending := range [...]string{"ations", "ation", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= shortestStem || ok && ending == "s" && len(stem) == 3 {
				word = stem
				break
			}
		}
		switch first, _ := utf8.DecodeRuneInString(word); {
		case slices.Contains(stems, word):
		case match.Unspaced(first):
			patterns = append(patterns, match.Literal(word, true))
		default:
			patterns = append(patterns, match.Word(word, len(word) < 3 || unicode.IsDigit(first)))
		}
		stems = append(stems, word)
	}
	return patterns
}

// spaced puts spaces around the characters of scripts that have none, so that SQLite takes each as a token.
func spaced(text string) string {
	if !strings.ContainsFunc(text, match.Unspaced) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if match.Unspaced(r) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
