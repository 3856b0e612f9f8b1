package document

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Sizes, in bytes.
const (
	// PassageSize suits small embedding models, which were trained on about 128 tokens.
	PassageSize = 500
	// A section is long enough to be read alone. Rows have no such thread to keep.
	sectionSize, rowsSize = 4000, 1000
	titleSize             = 300
)

// titleLevel is that of a heading over the whole document.
const titleLevel = 1

// A Section is the text under one heading, or a part of it if that is long.
type Section struct {
	// Title joins the headings above it, or is the file's name if there are none.
	Title         string
	Line, EndLine int
	Text          string
}

// Sections splits a decoded document in the way that the ending of its name calls for.
func Sections(name string, text []byte) []Section {
	lines, size := []line(nil), sectionSize
	switch formatOf(name) {
	case markdownFormat:
		lines = markdownLines(text)
	case htmlFormat:
		lines = htmlLines(text)
	case tableFormat:
		lines, size = tableLines(text), rowsSize
	case recordsFormat:
		lines, size = recordLines(text), rowsSize
	default:
		lines = plainLines(text)
	}

	var sections []Section
	var above []line
	for len(lines) > 0 {
		heading := lines[0]
		if heading.level > 0 {
			above = append(slices.DeleteFunc(above, func(h line) bool { return h.level >= heading.level }), heading)
			lines = lines[1:]
		}
		end := slices.IndexFunc(lines, func(l line) bool { return l.level > 0 })
		if end < 0 {
			end = len(lines)
		}
		title, before := Clip(cmp.Or(titleOf(above), name), titleSize), len(sections)
		sections, lines = appendSections(sections, title, lines[:end], size), lines[end:]
		// A heading with nothing under it would otherwise never be found.
		if len(sections) == before && heading.text != "" && (len(lines) == 0 || lines[0].level <= heading.level) {
			sections = append(sections, Section{Title: title, Line: heading.number, EndLine: heading.number})
		}
	}
	return sections
}

func titleOf(headings []line) string {
	var parts []string
	for _, h := range headings {
		if h.text != "" {
			parts = append(parts, h.text)
		}
	}
	return strings.Join(slices.Compact(parts), " > ")
}

// appendSections cuts the lines under a heading into sections of about equal size.
func appendSections(sections []Section, title string, lines []line, size int) []Section {
	at := 0 // The index of the line where the rest of the text starts.
	for rest := join(lines); rest != ""; {
		parts := (len(rest) + size - 1) / size
		piece := rest[:cut(rest, min(size, len(rest)/parts+size/8))]
		fromFirst := strings.TrimLeft(piece, "\n")
		if text := strings.TrimRight(fromFirst, " \n"); text != "" {
			first := at + len(piece) - len(fromFirst)
			sections = append(sections, Section{title, lines[first].number, lines[first+strings.Count(text, "\n")].number, text})
		}
		at, rest = at+strings.Count(piece, "\n"), rest[len(piece):]
	}
	return sections
}

// Passages cuts the section into pieces short enough to embed, each under its title.
func (s Section) Passages() []string {
	var passages []string
	for rest := s.Text; rest != ""; {
		n := cut(rest, PassageSize)
		if text := strings.TrimSpace(rest[:n]); text != "" {
			passages = append(passages, s.Title+"\n"+text)
		}
		rest = rest[n:]
	}
	return passages
}

// cut returns the length of the first piece of text: at most size, and ending
// at a paragraph, a line, a sentence or a word if it can.
func cut(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	for _, end := range [...]string{"\n\n", "\n", ". ", "。", " "} {
		if i := strings.LastIndex(text[:size], end); i >= size/3 {
			return i + len(end)
		}
	}
	return max(len(Clip(text, size)), 1)
}

// Clip returns at most size bytes from the start of text, and only whole characters.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
