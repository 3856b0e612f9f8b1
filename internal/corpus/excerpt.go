package corpus

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"osr/internal/corpus/document"
	"osr/internal/corpus/folder"
	"osr/internal/corpus/match"
)

// The most bytes shown of one line, in an excerpt and in a preview.
const lineSize, previewSize = 1000, 160

// A weighedLine is a matching line with the weight of the patterns in it.
type weighedLine struct {
	match.Match
	weight float64
}

// bestLines returns the heaviest of the lines that match any pattern, and counts them all.
func bestLines(text []byte, patterns []*match.Pattern, weights []float64, most int) (best []weighedLine, matches int) {
	// A stretch at a time, since the matches of a large file can take many times its size.
	const stretch = 256 << 10
	for from, to := 0, 0; from < len(text); from = to {
		to = min(from+stretch, len(text))
		rest, _, _ := bytes.Cut(text[to:], []byte("\n"))
		to = min(to+len(rest)+1, len(text))
		lines := weighLines(text[:to], from, patterns, weights)
		best, matches = append(best, lines...), matches+len(lines)
		slices.SortStableFunc(best, func(a, b weighedLine) int { return cmp.Compare(b.weight, a.weight) })
		best = best[:min(len(best), most)]
	}
	return best, matches
}

// weighLines returns the lines from an offset on that match any pattern, in order.
func weighLines(text []byte, from int, patterns []*match.Pattern, weights []float64) []weighedLine {
	var all []weighedLine
	for p, pattern := range patterns {
		for m := range pattern.Lines(text[from:]) {
			all = append(all, weighedLine{match.Match{LineStart: from + m.LineStart, At: from + m.At, LineEnd: from + m.LineEnd}, weights[p]})
		}
	}
	slices.SortStableFunc(all, func(a, b weighedLine) int { return cmp.Or(a.LineStart-b.LineStart, cmp.Compare(b.weight, a.weight)) })
	lines := all[:0]
	for _, line := range all {
		if last := len(lines) - 1; last >= 0 && lines[last].LineStart == line.LineStart {
			lines[last].weight += line.weight
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// excerptsOf shows the first lines in their context, passing over those that an earlier excerpt shows.
func excerptsOf(text []byte, lines []weighedLine, most, context int) []Excerpt {
	var excerpts []Excerpt
	var shown [][2]int
	for _, line := range lines {
		if len(excerpts) == most {
			break
		}
		if slices.ContainsFunc(shown, func(span [2]int) bool { return span[0] <= line.LineStart && line.LineStart <= span[1] }) {
			continue
		}
		number := 1 + bytes.Count(text[:line.LineStart], []byte("\n"))
		e := Excerpt{Line: number, StartLine: number, EndLine: number, Preview: strings.TrimSpace(around(text, line.Match, previewSize))}
		parts := []string{around(text, line.Match, lineSize)}
		start, end := line.LineStart, line.LineEnd
		for ; number-e.StartLine < context && start > 0; e.StartLine-- {
			before := bytes.LastIndexByte(text[:start-1], '\n') + 1
			parts, start = slices.Insert(parts, 0, around(text, match.Match{LineStart: before, At: before, LineEnd: start - 1}, lineSize)), before
		}
		for ; e.EndLine-number < context && end+1 < len(text); e.EndLine++ {
			after, _, _ := bytes.Cut(text[end+1:], []byte("\n"))
			parts, end = append(parts, around(after, match.Match{LineEnd: len(after)}, lineSize)), end+1+len(after)
		}
		e.Text = strings.Join(parts, "\n")
		excerpts, shown = append(excerpts, e), append(shown, [2]int{start, end})
	}
	return excerpts
}

// around returns a matching line, or if that is longer than size, the part around the match.
func around(text []byte, m match.Match, size int) string {
	start := max(m.LineStart, min(m.At-size/3, m.LineEnd-size))
	for start < m.At && !utf8.RuneStart(text[start]) {
		start++
	}
	shown := document.Clip(string(text[start:min(m.LineEnd, start+size+1)]), size)
	if start+len(shown) < m.LineEnd {
		shown += "…"
	}
	if start > m.LineStart {
		shown = "…" + shown
	}
	return shown
}

// sectionExcerpt shows a whole section, and points at its line with the most of the patterns.
func sectionExcerpt(s document.Section, patterns []*match.Pattern) Excerpt {
	text := []byte(s.Text)
	first, _, _ := strings.Cut(s.Text, "\n")
	best := match.Match{LineEnd: len(first)}
	if lines, _ := bestLines(text, patterns, slices.Repeat([]float64{1}, len(patterns)), 1); len(lines) > 0 {
		best = lines[0].Match
	}
	e := Excerpt{Line: s.Line, Title: s.Title, StartLine: s.Line, EndLine: s.EndLine, Text: s.Text}
	e.Preview = strings.TrimSpace(around(text, best, previewSize))
	if strings.Count(s.Text, "\n") == s.EndLine-s.Line { // The lines of HTML's text are not the file's.
		e.Line += strings.Count(s.Text[:best.LineStart], "\n")
	}
	return e
}

// mostWhole bounds the whole documents of one result, which could otherwise be all of a corpus.
const mostWhole = 16 << 20

// widen gives each hit its whole document. One that does not fit, or cannot be read any more, keeps its excerpts.
func (r *Result) widen(docs *folder.Folder) {
	room, unfit := mostWhole, 0
	for i := range r.Hits {
		h := &r.Hits[i]
		switch page, err := docs.Read(h.Path, 1, math.MaxInt); {
		case len(page.Text) > room:
			unfit++
		case err == nil:
			h.StartLine, h.EndLine, h.Text, h.More = page.Line, page.EndLine, page.Text, nil
			room -= len(page.Text)
		}
	}
	if unfit > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of the hits have only excerpts, since whole documents may come to %d MB; read them by path", unfit, mostWhole>>20))
	}
}
