// Package table reads the rows of a data set, however it was saved: as JSON
// Lines, a JSON array, YAML, or CSV or TSV from a spreadsheet. Each row comes
// back as a JSON object. What could be read in two ways is an error.
package table

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"osr/internal/charset"
)

// A Row is a JSON object, and the line on which it starts.
type Row struct {
	Line int
	JSON []byte
}

// Read reads all the rows of a file. entries are the ids that a spreadsheet's
// columns may name. An error comes back as "name:line: cause".
func Read(name string, file io.Reader, entries []string) ([]Row, error) {
	text, err := readText(name, file)
	if err != nil {
		return nil, err
	}
	return parse(name, text, purpose{entries: entries})
}

// A purpose is what the rows are read for, which decides what a spreadsheet's columns may be.
type purpose struct {
	entries []string
	batch   bool
}

// fenced is a text as it is copied from a chat or a page of Markdown.
var fenced = regexp.MustCompile("(?s)^(\\s*)```\\w*(\\n.*\\n)```\\s*$")

// readText returns a file's text, with every line where it was.
func readText(name string, file io.Reader) ([]byte, error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err // That of a file names it.
	}
	text, err := charset.DecodeFile(name, data)
	if err != nil {
		return nil, err
	}
	// Files that were joined keep a byte-order mark at each seam.
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
	if match := fenced.FindSubmatch(text); match != nil {
		text = slices.Concat(match[1], match[2])
	}
	return text, nil
}

func parse(name string, text []byte, p purpose) (rows []Row, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	switch formatOf(name, text) {
	case jsonLines, jsonArray:
		rows, err = readJSON(text)
	case yamlList:
		rows, err = readYAML(text)
	case spreadsheet:
		rows, err = readSheet(string(text), p)
	}
	if len(rows) == 1 {
		err = at(rows[0].Line, checkUnwrapped(rows[0].JSON))
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		err = at(rows[i].Line, checkNames(rows[i].JSON))
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return rows, nil
}

// at places an error, if there is one, on a line.
func at(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%d: %w", line, err)
}

type format int

const (
	jsonLines format = iota
	jsonArray
	yamlList
	spreadsheet
)

var (
	startsAsObject = regexp.MustCompile(`^\s*\{`)
	startsAsArray  = regexp.MustCompile(`^\s*\[\s*[{\]]`)
	startsAsYAML   = regexp.MustCompile(`^(\s*#.*\n)*\s*(---\s|-\s+(\{|\w+:\s))`)
)

// namedAsYAML matters since YAML can start as JSON does, and reads most of it.
func namedAsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// formatOf goes by how the text starts, since files are often misnamed, and where that says nothing by the name's ending.
func formatOf(name string, text []byte) format {
	ending := strings.ToLower(filepath.Ext(name))
	isYAML := namedAsYAML(name)
	switch {
	case startsAsYAML.Match(text):
		return yamlList
	case !isYAML && startsAsObject.Match(text):
		return jsonLines
	case !isYAML && startsAsArray.Match(text):
		return jsonArray
	}
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case findHeader([]string{string(firstLine)}, nil) != nil:
		return spreadsheet
	case isYAML:
		return yamlList
	case ending == ".json":
		return jsonArray
	case ending == ".jsonl" || ending == ".ndjson":
		return jsonLines
	}
	return spreadsheet
}
