// Package table reads the rows of a data set, however it was saved: as JSON
// Lines, a JSON array, YAML, or CSV or TSV from a spreadsheet. Each row comes
// back as a JSON object. What could be read in two ways is an error.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	text, err := charset.DecodeFile(name, data)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return nil, err
	}

	var rows []Row
	switch formatOf(name, text) {
	case "json":
		rows, err = readJSON(text)
	case "yaml":
		rows, err = readYAML(text)
	default:
		rows, err = readSheet(string(text), entries)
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

var (
	startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*[{\]])`)
	startsAsYAML = regexp.MustCompile(`^(\s*#.*\n)*\s*(---|-\s)`)
)

// formatOf goes by the name's ending or, where that says nothing, by how the text starts.
func formatOf(name string, text []byte) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonl", ".ndjson":
		return "json"
	case ".yaml", ".yml":
		return "yaml"
	case ".csv", ".tsv":
		return "sheet"
	}
	switch {
	case startsAsJSON.Match(text):
		return "json"
	case startsAsYAML.Match(text):
		return "yaml"
	}
	return "sheet"
}

// readJSON reads objects that follow one another, alone or in arrays.
func readJSON(text []byte) ([]Row, error) {
	// Files that were joined keep a byte-order mark at each seam.
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
	// An escaped half of a surrogate pair is let through, as it is in a request.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	var rows []Row
	for line, counted := 1, 0; ; {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\n,"))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start

		var value jsontext.Value
		var err error
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		var syntax *jsontext.SyntacticError
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
			return nil, at(line, fmt.Errorf("%q is given twice; keep one", syntax.JSONPointer.LastToken()))
		case errors.As(err, &syntax):
			return nil, at(line, fmt.Errorf("not valid JSON: %w; check the quotes, commas and brackets of the row that starts here", syntax.Err))
		case err != nil:
			return nil, at(line, err)
		case value.Kind() == '{':
			rows = append(rows, Row{line, value.Clone()})
		case value != nil:
			return nil, at(line, errors.New(`a row must be an object, such as {"prompt": "Say hello", "expect": ["small"]}`))
		}
	}
}
