package toolbox

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"osr/internal/corpus"
	"osr/internal/corpus/document"
	"osr/internal/corpus/folder"
)

// A Result is what a tool found. It keeps osr's own words apart from everybody else's.
type Result struct {
	// Notes are osr's words. They skip the guard, so they must not quote what was retrieved.
	Notes []string
	// Passages pass the guard, and are marked as data.
	Passages []Passage
	// OnPrem says that the passages must stay on the premises.
	OnPrem bool
	// Failed marks the report of a tool that ran and failed.
	Failed bool
}

// Note adds a sentence of osr's.
func (r *Result) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Plain returns the passages as one text, to be stored. A lone passage is left as it is.
func (r *Result) Plain() string {
	if len(r.Passages) == 1 {
		return r.Passages[0].Text
	}
	var text strings.Builder
	for _, p := range r.Passages {
		fmt.Fprintf(&text, "== %s\n%s\n", strings.Join(strings.Fields(p.Source+" "+p.Lines+" "+string(p.Date)), " "), strings.TrimSuffix(p.Text, "\n"))
	}
	return text.String()
}

// A Passage is retrieved text. All but Text may be empty.
type Passage struct {
	// Source is the path by which it is cited.
	Source string
	Lines  string
	Date   document.Day
	Text   string
}

// tag matches what could pass for the start or the end of a passage.
var tag = regexp.MustCompile(`(?i)<(\s*/?\s*retrieved)`)

// String marks the passage as data, such that nothing in it can end the mark.
func (p Passage) String() string {
	var attributes string
	for _, a := range [][2]string{{"source", p.Source}, {"lines", p.Lines}, {"date", string(p.Date)}} {
		if a[1] != "" {
			attributes += " " + a[0] + "=" + strconv.Quote(a[1])
		}
	}
	return "<retrieved" + tag.ReplaceAllString(attributes+">\n"+strings.TrimSuffix(p.Text, "\n"), "&lt;$1") + "\n</retrieved>"
}

func span(first, last int) string {
	if last <= first {
		return strconv.Itoa(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

// OfHits returns a passage for each excerpt.
func OfHits(hits []corpus.Hit) Result {
	var r Result
	unshown := 0
	for _, hit := range hits {
		unshown += max(hit.Matches-1-len(hit.More), 0)
		for _, e := range append([]corpus.Excerpt{hit.Excerpt}, hit.More...) {
			p := Passage{hit.Path, span(cmp.Or(e.StartLine, e.Line), e.EndLine), hit.Date, cmp.Or(e.Text, e.Preview)}
			if !strings.Contains(p.Text, e.Title) {
				p.Text = e.Title + "\n" + p.Text
			}
			r.Passages = append(r.Passages, p)
		}
	}
	if len(hits) == 0 {
		r.Note("Nothing was found. Try other words, or fewer filters.")
	} else if unshown > 0 {
		r.Note("Up to %d more matching lines are not shown.", unshown)
	}
	return r
}

// OfPage returns a page, and says where the next begins.
func OfPage(page folder.Page) Result {
	r := Result{Passages: []Passage{{page.Path, span(page.Line, page.EndLine), page.Date, page.Text}}}
	if page.EndLine < page.Lines {
		r.Note("There are %d lines. The next page has offset %d.", page.Lines, page.EndLine+1)
	}
	return r
}

// OfListing returns a listing. Names of files are data too.
func OfListing(listing folder.Listing) Result {
	var r Result
	var lines []string
	for _, e := range listing.Documents {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%d bytes", e.Path, e.Date, e.Size))
	}
	if lines == nil {
		r.Note("There are no documents there.")
		return r
	}
	r.Passages = []Passage{{Text: strings.Join(lines, "\n")}}
	if listing.Next > 0 {
		r.Note("The listing goes on at offset %d.", listing.Next)
	}
	return r
}
