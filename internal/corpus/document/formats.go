package document

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

type format int

const (
	plainFormat format = iota // Text and code.
	markdownFormat
	htmlFormat
	tableFormat
	recordsFormat
)

func formatOf(name string) format {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".markdown", ".mdx":
		return markdownFormat
	case ".html", ".htm", ".xhtml":
		return htmlFormat
	case ".csv", ".tsv":
		return tableFormat
	case ".jsonl", ".ndjson":
		return recordsFormat
	}
	return plainFormat
}

// A line is a line of a document as a reader sees it. Several may come from one line of the file.
type line struct {
	number int // Of the file's line, from 1.
	text   string
	level  int // Of a heading, from 1; 0 for other text.
}

func join(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.text)
		b.WriteByte('\n')
	}
	return b.String()
}

func plainLines(text []byte) []line {
	lines := make([]line, 0, bytes.Count(text, []byte("\n"))+1)
	for s := range strings.Lines(string(text)) {
		lines = append(lines, line{number: len(lines) + 1, text: strings.TrimRight(s, " \t\r\n")})
	}
	return lines
}

var (
	atxHeading  = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t\x{A0}]+(.*?)(?:[ \t]+#+)?$`)
	matterTitle = regexp.MustCompile(`(?m)^title\s*[:=][ \t]*["']?(.+?)["']?[ \t]*$`)
)

// markdownLines marks the headings. The title in front matter heads them all.
func markdownLines(text []byte) []line {
	lines := plainLines(text)
	matter, _ := frontMatter(text)
	start := len(plainLines(matter))
	for i := range lines[:start] {
		if m := matterTitle.FindStringSubmatch(lines[i].text); m != nil {
			lines[0] = line{number: 1, text: m[1], level: titleLevel}
		}
	}
	fence := ""
	for i := start; i < len(lines); i++ {
		l := &lines[i]
		switch trimmed := strings.TrimLeft(l.text, " "); {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1, strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:3]
		case strings.HasPrefix(trimmed, "#"):
			if m := atxHeading.FindStringSubmatch(l.text); m != nil {
				l.text, l.level = m[2], titleLevel+len(m[1])
			}
		case i > start && underlines(trimmed) > 0 && lines[i-1].text != "" && lines[i-1].level == 0:
			lines[i-1].level, l.text = titleLevel+underlines(trimmed), ""
		}
	}
	return lines
}

// underlines returns the depth of the heading that a line of = or - marks, or 0.
func underlines(text string) int {
	for i, mark := range [...]string{"=", "-"} {
		if len(text) >= 3 && strings.Trim(text, mark) == "" {
			return i + 1
		}
	}
	return 0
}

// tableLines makes the header the heading, so that every section of rows carries it.
// The header is the first line with several cells: exports often have a title above it.
func tableLines(text []byte) []line {
	lines := plainLines(text)
	for i := range lines[:min(len(lines), 5)] {
		cells := strings.FieldsFunc(lines[i].text, func(r rune) bool { return strings.ContainsRune(",;\t|", r) })
		if len(cells) > 1 && !strings.HasPrefix(lines[i].text, "sep=") {
			lines[i].level = titleLevel
			break
		}
	}
	return lines
}

// recordLines writes each JSON record as its names and values, with escapes undone.
func recordLines(text []byte) []line {
	const mostBrackets = 2000 // Beyond that, nesting could make flattening quadratic.
	lines := plainLines(text)
	for i, l := range lines {
		if strings.Count(l.text, "{")+strings.Count(l.text, "[") <= mostBrackets && gjson.Valid(l.text) {
			lines[i].text = strings.Join(flatten(nil, "", gjson.Parse(l.text)), "; ")
		}
	}
	return lines
}

func flatten(fields []string, label string, value gjson.Result) []string {
	if value.Type != gjson.JSON {
		if text := strings.Join(strings.Fields(strings.ToValidUTF8(value.String(), " ")), " "); text != "" {
			fields = append(fields, label+text)
		}
		return fields
	}
	value.ForEach(func(name, inner gjson.Result) bool {
		if name.Type == gjson.String {
			label = name.Str + ": "
		}
		fields, label = flatten(fields, label, inner), ""
		return true
	})
	return fields
}
