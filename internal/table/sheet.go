package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// headerWithin is how many lines at the top are searched for the header.
	headerWithin = 30
	// noSeparator reads a sheet of one column, whose commas a spreadsheet may have left unquoted.
	noSeparator = '\x1F'
)

// A sheet is the layout of a CSV or TSV file.
type sheet struct {
	header    int // The index of its line.
	separator rune
	headings  []string
	columns   []column
}

func readSheet(text string, entries []string) ([]Row, error) {
	lines := strings.Split(text, "\n")
	s := findHeader(lines, entries)
	if s == nil {
		return nil, at(1, errors.New(`found no header with a column "prompt", "messages", "text" or "query"; give the column of the requests one of these names`))
	}
	if err := s.checkTitle(lines[:s.header]); err != nil {
		return nil, err
	}
	if err := s.readHeadings(entries); err != nil {
		return nil, at(s.header+1, err)
	}

	// Blank lines in place of the title and header keep the reader's line numbers true.
	reader := s.reader(strings.Repeat("\n", s.header+1) + strings.Join(lines[s.header+1:], "\n"))
	reader.TrimLeadingSpace = s.padded()
	var rows []Row
	var last []string
	for {
		line, cells, err := s.next(reader, lines)
		if errors.Is(err, io.EOF) {
			if s.isTotals(last) {
				return nil, at(rows[len(rows)-1].Line, errors.New("this looks like a row of totals; delete it or, if it is data, move it up"))
			}
			return rows, nil
		}
		var row []byte
		if err == nil {
			row, err = s.row(cells)
		}
		if err != nil {
			return nil, at(line, err)
		}
		if row != nil {
			rows, last = append(rows, Row{line, row}), cells
		}
	}
}

// findHeader returns the first line that names the column of the prompts and
// another that osr knows or, failing that, the first that names the one.
func findHeader(lines, entries []string) *sheet {
	var lone *sheet
	for i, line := range lines[:min(len(lines), headerWithin)] {
		for _, separator := range []rune{noSeparator, '\t', ';', ',', '|'} {
			s := &sheet{header: i, separator: separator}
			s.headings = s.split(line)
			if !slices.ContainsFunc(s.headings, isSubject) {
				continue
			}
			if slices.ContainsFunc(s.headings, func(heading string) bool {
				c, _ := columnOf(heading, entries) // readHeadings reports the error.
				return c.shape() != ignored && !isSubject(heading)
			}) {
				return s
			}
			if lone == nil {
				lone = s
			}
		}
	}
	return lone
}

func isSubject(heading string) bool {
	return slices.Contains([]string{"prompt", "messages", "text", "query"}, fold(heading))
}

func (s *sheet) reader(text string) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = s.separator, -1
	return reader
}

// split reads one line alone, and finds no cells in one that is broken.
func (s *sheet) split(line string) []string {
	reader := s.reader(line)
	reader.LazyQuotes = true
	cells, _ := reader.Read()
	return cells
}

// padded reports whether the file was typed with spaces after its separators.
func (s *sheet) padded() bool {
	return s.separator != '\t' && len(s.headings) > 1 && strings.HasPrefix(s.headings[1], " ")
}

// checkTitle refuses to skip what looks like data, as when a sheet was sorted together with its header.
func (s *sheet) checkTitle(lines []string) error {
	for i, line := range lines {
		filled := slices.DeleteFunc(s.split(line), isBlank)
		if len(filled) > max(1, len(s.headings)/2) && !strings.HasSuffix(strings.TrimSpace(filled[0]), ":") && !strings.HasPrefix(line, "#") {
			return at(i+1, fmt.Errorf("this looks like a row, but the header is on line %d; move the header up, or delete this line", s.header+1))
		}
	}
	return nil
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func (s *sheet) readHeadings(entries []string) error {
	for _, heading := range s.headings {
		c, err := columnOf(strings.Trim(heading, ` "`), entries)
		if err != nil {
			return err
		}
		for _, earlier := range s.columns {
			if n := min(len(c.path), len(earlier.path)); n > 0 && slices.Equal(c.path[:n], earlier.path[:n]) {
				return fmt.Errorf("the columns %q and %q give the same field; keep one", earlier.heading, c.heading)
			}
		}
		s.columns = append(s.columns, c)
	}
	return nil
}

// next returns a record, and the line on which it starts.
func (s *sheet) next(reader *csv.Reader, lines []string) (line int, cells []string, err error) {
	cells, err = reader.Read()
	var broken *csv.ParseError
	if !errors.As(err, &broken) {
		if err == nil {
			line, _ = reader.FieldPos(0)
		}
		return line, cells, err
	}
	// Some programs quote nothing. That is safe to read where no cell starts with a quotation mark.
	cells = strings.Split(lines[broken.StartLine-1], string(s.separator))
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(strings.TrimSpace(cell), `"`) }) {
		return broken.StartLine, nil, errors.New(`a quotation mark is out of place or never closed; put the whole cell in quotes, and double each " within it`)
	}
	return broken.StartLine, cells, nil
}

var totalsLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|average|avg|mean):?\s*$`)

// isTotals reports whether a record sums up the others. Its means would pass for outcomes.
func (s *sheet) isTotals(cells []string) bool {
	for i, c := range s.columns[:min(len(cells), len(s.columns))] {
		if totalsLabel.MatchString(cells[i]) && (isSubject(c.heading) || i == 0 && (c.path == nil || c.path[0] == "id")) {
			return true
		}
	}
	return false
}

var formulaError = regexp.MustCompile(`^#(N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|ERROR!)$`)

// row returns nil for a record that is empty, or that repeats the header.
func (s *sheet) row(cells []string) ([]byte, error) {
	if slices.EqualFunc(cells, s.headings, func(a, b string) bool { return fold(a) == fold(b) }) {
		return nil, nil
	}
	object := map[string]any{}
	for i, cell := range cells {
		switch {
		case isBlank(cell):
			continue
		// A first column with no heading numbers the rows.
		case i >= len(s.columns) || i > 0 && s.columns[i].heading == "":
			return nil, fmt.Errorf("cell %d has no heading; if a text holds %q, put it in quotes", i+1, s.separator)
		case s.columns[i].shape() == ignored:
			continue
		case formulaError.MatchString(cell):
			return nil, misread(s.columns[i].heading, cell, errors.New("is a formula's error; format the cell as text, and enter it again"))
		}
		value, err := s.columns[i].shape().read(cell)
		if err != nil {
			return nil, misread(s.columns[i].heading, cell, err)
		}
		put(object, s.columns[i].path, value)
	}
	if len(object) == 0 {
		return nil, nil
	}
	return encode(object)
}

func put(object map[string]any, path []string, value any) {
	if len(path) > 1 {
		inner, ok := object[path[0]].(map[string]any)
		if !ok {
			inner = map[string]any{}
		}
		put(inner, path[1:], value)
		value = inner
	}
	object[path[0]] = value
}

// encode leaves <, > and & as they are, since a request's size is measured on its JSON.
func encode(object map[string]any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	return bytes.TrimSpace(out.Bytes()), err
}
