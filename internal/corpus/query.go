package corpus

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"osr/internal/corpus/document"
)

// A Method is a way to search.
type Method string

// The methods.
const (
	Grep   Method = "grep"
	FTS    Method = "fts"
	Vector Method = "vector"
	Hybrid Method = "hybrid"
)

// Methods lists every method, cheapest first.
func Methods() []Method { return []Method{Grep, FTS, Vector, Hybrid} }

// Embeds reports whether the method needs an embedding model.
func (m Method) Embeds() bool { return m == Vector || m == Hybrid }

// A Syntax says how grep reads a query.
type Syntax string

// The syntaxes. Without one, grep goes by the query's Shape and ignores case.
const (
	Literal Syntax = "literal"
	Regexp  Syntax = "regexp"
)

// DefaultTop is how many hits a query gets unless it says.
const DefaultTop = 10

// ErrQuery is wrapped by errors that only another query can cure.
var ErrQuery = errors.New("the query is not valid")

// A Query asks for documents. Only Text is required.
type Query struct {
	Text string
	Top  int
	// Since and Until bound the documents' dates, both inclusive.
	Since, Until document.Day
	// Path narrows the search to a file or a folder.
	Path string
	// Among, if not nil, narrows it to these documents.
	Among []string
	// Excerpts is the most for one document: by default 5 from grep, and 1 section from the others.
	Excerpts int
	// Whole returns each document's whole text in place of excerpts.
	Whole bool

	// The rest is for grep.
	Syntax     Syntax
	IgnoreCase bool
	// Context is how many lines to show before and after a match.
	Context int
}

func (q *Query) top() int { return cmp.Or(q.Top, DefaultTop) }

func (q *Query) filters() bool {
	return q.Since != "" || q.Until != "" || q.under() != "" || q.Among != nil
}

// Admits reports whether a document passes the query's filters. One with no day passes none on dates.
func (q *Query) Admits(name string, day document.Day) bool {
	return day >= q.Since && (q.Until == "" || day != "" && day <= q.Until) &&
		isUnder(name, q.under()) && (q.Among == nil || slices.Contains(q.Among, name))
}

// under returns Path in the form of a document's, or "" for the whole corpus.
func (q *Query) under() string {
	if clean := path.Clean(q.Path); clean != "." {
		return clean
	}
	return ""
}

func isUnder(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return dir == "" || ok && (rest == "" || rest[0] == '/')
}

// A Result is the answer to a query.
type Result struct {
	// Hits has one hit for a document, best first.
	Hits []Hit
	// Notes say what the search could not cover.
	Notes []string
}

// A Hit is a document that answers a query, with its best excerpt.
type Hit struct {
	Path string `json:"path"`
	// Score orders the hits of one result, and means nothing beside another's.
	Score float64      `json:"score"`
	Date  document.Day `json:"date,omitempty"`
	Excerpt
	More []Excerpt `json:"more,omitempty"`
	// Matches counts the lines that grep matched, shown or not.
	Matches int `json:"matches,omitempty"`
}

// An Excerpt is a section, or a matching line with its context.
type Excerpt struct {
	// Line is the line that answers best, and Preview the gist of it.
	Line    int    `json:"line"`
	Title   string `json:"title,omitempty"`
	Preview string `json:"preview,omitempty"`
	// StartLine and EndLine are the lines of the file that Text covers.
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	Text      string `json:"text,omitempty"`
	Ruling
}

// A Ruling is what the guard made of retrieved text.
type Ruling struct {
	// Injection says that the text is a likely prompt injection.
	Injection bool `json:"injection,omitempty"`
	// WithheldFor lists the types of finding for which nobody may be shown it.
	WithheldFor []string `json:"withheld_for,omitempty"`
}

// Add takes in a ruling on another part of the same text.
func (r *Ruling) Add(other Ruling) {
	r.Injection = r.Injection || other.Injection
	for _, kind := range other.WithheldFor {
		if !slices.Contains(r.WithheldFor, kind) {
			r.WithheldFor = append(r.WithheldFor, kind)
		}
	}
}
