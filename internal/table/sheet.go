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
	purpose
	header    int // The index of its line.
	body      int // The index of the line after it, which is further down if a heading has a line break.
	separator rune
	headings  []string
	columns   []column
}

func readSheet(text string, p purpose) ([]Row, error) {
	lines := strings.Split(text, "\n")
	s := findHeader(lines, p.entries)
	if s == nil {
		return nil, at(1, errors.New(`found no header with a column "prompt", "messages", "text" or "query"; give the column of the requests one of these names`))
	}
	s.purpose = p
	if err := s.checkTitle(lines[:s.header]); err != nil {
		return nil, err
	}
	if err := s.readHeadings(); err != nil {
		return nil, at(s.header+1, err)
	}

	// Blank lines in place of the title and header keep the reader's line numbers true.
	reader := s.reader(strings.Repeat("\n", s.body) + strings.Join(lines[s.body:], "\n"))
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
	for i := range min(len(lines), headerWithin) {
		for _, separator := range []rune{noSeparator, '\t', ';', ',', '|'} {
			s := &sheet{header: i, separator: separator}
			s.splitHeader(lines)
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
	return slices.Contains([]string{"prompt", "messages", "text", "query"}, fold(unmarked(heading)))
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

// splitHeader reads the headings, which in quotes may span a few lines.
func (s *sheet) splitHeader(lines []string) {
	s.headings, s.body = s.split(lines[s.header]), s.header+1
	if strings.Count(lines[s.header], `"`)%2 == 0 {
		return
	}
	if cells, err := s.reader(strings.Join(lines[s.header:min(len(lines), s.header+headerWithin)], "\n")).Read(); err == nil {
		s.headings, s.body = cells, s.body+strings.Count(strings.Join(cells, ""), "\n")
	}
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

func (s *sheet) readHeadings() error {
	for _, heading := range s.headings {
		c, err := columnOf(strings.Trim(heading, ` "`), s.entries)
		if err != nil {
			return err
		}
		if field := fold(c.heading); c.path == nil && s.takes(field) {
			c.path = []string{field}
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

// takes reports whether the sheet's rows are requests that have one of the routeFields.
func (s *sheet) takes(field string) bool {
	has := func(subject string) bool {
		return slices.ContainsFunc(s.headings, func(heading string) bool { return fold(unmarked(heading)) == subject })
	}
	if field == "plan" {
		return s.batch && (has("prompt") || has("messages"))
	}
	return s.batch && has("query") && routeFields[field] != ignored
}

// next returns a record, and the line on which it starts.
func (s *sheet) next(reader *csv.Reader, lines []string) (line int, cells []string, err error) {
	cells, err = reader.Read()
	var broken *csv.ParseError
	if !errors.As(err, &broken) {
		if err == nil {
			line, _ = reader.FieldPos(0)
			err = s.checkUnswallowed(cells, lines[line-1:])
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

// checkUnswallowed refuses a record whose lines are each a whole row as well. TSV is often written with no quoting,
// and then a text that starts with a quotation mark runs on to the next one that ends with one.
func (s *sheet) checkUnswallowed(cells, lines []string) error {
	if s.separator != '\t' {
		return nil
	}
	texts := strings.Join(cells, "")
	lines = lines[:min(len(lines), 1+strings.Count(texts, "\n"))]
	isNoRow := func(line string) bool { return line != "" && strings.Count(line, "\t") != len(s.headings)-1 }
	if len(lines) == 1 || !strings.Contains(texts, "\t") || slices.ContainsFunc(lines, isNoRow) {
		return nil
	}
	return fmt.Errorf(`the quotation mark here makes one row of %d lines that each look like a row; if they are, put the cell in quotes and double each " within it, and if not, save the sheet as CSV`, len(lines))
}

var totalsLabel = regexp.MustCompile(`(?i)^\s*((grand|overall) )?(totals?|subtotal|sum|average|avg|mean|median|overall|` +
	`gesamt(ergebnis|summe)?|summe|ergebnis|mittelwert|durchschnitt|somme|moyenne|suma|promedio|media|média|totale|somma|totaal|eindtotaal|gemiddelde?)` +
	`( (scores?|result|général|general|geral|complessivo))?\s*:?\s*$`)

// isTotals reports whether a record sums up the others, with means that would pass for outcomes.
func (s *sheet) isTotals(cells []string) bool {
	var named, hasOutcome bool
	for i, c := range s.columns[:min(len(cells), len(s.columns))] {
		named = named || totalsLabel.MatchString(cells[i]) && (isSubject(c.heading) || i == 0 && (c.path == nil || c.path[0] == "id"))
		hasOutcome = hasOutcome || c.path != nil && c.path[0] == "outcomes" && !isBlank(cells[i])
	}
	return named && hasOutcome
}

// formulaError has the English, German, French, Spanish, Italian, Portuguese and Dutch spellings.
var formulaError = regexp.MustCompile(`^#(N/[ABD]|NV|(NAME|NOM|¿NOMBRE|NOME|NAAM)\?|` +
	`¡?(REF|BEZUG|RIF|VERW|VALUE|WERT|VALEUR|VALORE?|WAARDE|DIV/0|DEEL/0|NUM|ZAHL|NOMBRE|GETAL|NULL|SPILL|ERROR)!)$`)

// row returns nil for a record that is empty, or that repeats the header.
func (s *sheet) row(cells []string) ([]byte, error) {
	// In a single column, the heading's word may as well be a text.
	if len(cells) > 1 && slices.EqualFunc(cells, s.headings, func(a, b string) bool { return fold(a) == fold(b) }) {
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
	switch {
	case len(object) > 0:
		return encode(object)
	case s.batch && !isBlank(strings.Join(cells, "")):
		// Skipping it would set every later answer beside the wrong row.
		return nil, errors.New("the row has no text to ask about; give it one, or delete the row")
	}
	return nil, nil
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
