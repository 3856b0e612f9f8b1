package pii

import "strings"

// A table carries the labels of a header down its columns: in CSV, TSV and
// Markdown, and from the column list of an SQL INSERT to its rows.
type table struct {
	columns   []cue
	delimiter byte
	sql       bool
	column    int // of the next cell
	next      int // where the next cell begins; the end of the text if none does
	checked   int // no header begins before it
}

const (
	longestRow = 2048
	delimiters = ",;|\t"
)

// findHeader starts a table if the label w stands in a header.
func (s *scanner) findHeader(w word) {
	if w.start < s.table.checked || s.table.next < len(s.text) || w.cue == cueOther {
		return
	}
	after := s.skipUpTo(s.skipUpTo(w.end, alnum|joiner, 16), quote, 1)
	if s.at(after) == ' ' {
		after = s.skipUpTo(after, blank, 24)
	}
	delimiter := s.at(after)
	if !s.oneOf(after, delimiters) {
		if !s.oneOf(after, "\r\n)") {
			return
		}
		before := s.cut(w.start-24, w.start)
		i := strings.LastIndexAny(before, delimiters)
		if i < 0 {
			return
		}
		delimiter = before[i]
	}
	head := s.cut(max(w.start-longestRow, s.table.checked-1), w.start)
	start := w.start - len(head) + strings.LastIndexAny(head, "\n(") + 1
	tail := s.cut(w.start, w.start+longestRow)
	size := strings.IndexAny(tail, "\n)")
	if size < 0 {
		s.table.checked = w.start + len(tail)
		return
	}
	end := w.start + size
	s.table.checked = end
	t := table{delimiter: delimiter, sql: s.at(end) == ')', next: end + 1, checked: end}
	if t.sql {
		keyword := s.skipUpTo(end+1, space, 16)
		if !strings.EqualFold(s.cut(keyword, keyword+len("values")), "values") {
			return
		}
		t.next = s.rowAfter(keyword + len("values"))
	}
	t.columns = s.readHeader(start, end, delimiter)
	if t.columns != nil {
		s.table = t
	}
}

// readHeader returns the cue of each column, or nil if the line is no header.
func (s *scanner) readHeader(start, end int, delimiter byte) []cue {
	const longestHeading = 4 // words
	var buffer [64]cue
	columns, personal := buffer[:1], false
	var previous hash
	for i, words := start, 0; i < end; {
		w := s.piece(i)
		if w.end == i {
			if s.at(i) == delimiter && len(columns) < len(buffer) {
				columns, words = append(columns, noCue), 0
			} else if s.oneOf(i, ":={@") {
				return nil
			}
			i++
			continue
		}
		words++
		if words > longestHeading {
			return nil
		}
		w.meaning = s.pairUp(previous, w.hash, w.meaning)
		if w.is(street) {
			w.cue = cueAddress
		}
		column := &columns[len(columns)-1]
		switch {
		case w.is(numbering) && (*column == cueHolder || *column == cueAccount):
			*column = cueID
		case w.cue == cueField && words > 1 && *column != cueHolder && *column != cueRole:
			*column = cueOther // "product name"
		case w.cue != noCue && (w.cue != cueAddress || words == 1 || *column == noCue):
			*column = w.cue
		}
		personal = personal || *column != noCue && *column != cueOther
		previous, i = w.hash, w.end
	}
	// A line number and a tab do not make a header.
	if !personal || len(columns) < 2 || s.is(s.skipUpTo(start, blank, 8), digit) {
		return nil
	}
	return append([]cue(nil), columns...)
}

// rowAfter returns where the next row of an INSERT begins, or the end of the text.
func (s *scanner) rowAfter(i int) int {
	if s.at(i) == ',' {
		i++
	}
	i = s.skipUpTo(i, space, 32)
	if s.at(i) == '(' {
		return i + 1
	}
	return len(s.text)
}

// enterCell labels the cell that the scan has reached at i, and returns where to
// read on.
func (s *scanner) enterCell(i int) int {
	t := &s.table
	start, column := t.next, t.column
	end, last := s.cellEnd(start)
	t.next, t.column = min(end+1, len(s.text)), column+1
	if last {
		t.column = 0
		if t.sql {
			t.next = s.rowAfter(end + 1)
		}
	}
	if last != (column == len(t.columns)-1) {
		t.next = len(s.text) // the table is over
		return i
	}
	if i >= end {
		return i
	}
	s.labels.number = label{}
	s.labels.birth = label{}
	s.labels.name = label{}
	from, to := s.skipUpTo(start, blank|quote, end-start), end
	to = s.back(to, space|quote, to-from)
	value := s.cut(from, to)
	switch c := t.columns[column]; c {
	case noCue, cueAuthor:
	case cuePassword, cueToken, cueKey:
		if how := s.weighSecret(c, assignment{value: from, operator: true}, value); how != rejected {
			return max(i, s.add(from, to, Secret, how, "a value in a column of secrets"))
		}
	case cueAddress:
		if count(value, digit) > 0 && count(value, blank) > 0 && count(value, letter) > 3 && !strings.ContainsAny(value, "@:") {
			return max(i, s.add(from, to, Address, likely, "a value in a column of addresses"))
		}
	default:
		s.announce(c, from)
	}
	return i
}

// cellEnd returns the end of the cell at start, and whether it ends its row.
func (s *scanner) cellEnd(start int) (end int, last bool) {
	t := &s.table
	end = start
	if open := s.skipUpTo(start, blank, 8); s.at(open) == '"' || t.sql && s.at(open) == '\'' {
		if size := strings.IndexByte(s.cut(open+1, open+longestRow), s.at(open)); size >= 0 && s.at(start) != t.delimiter {
			end = open + size + 2
		}
	}
	for ; end < len(s.text); end++ {
		switch c := s.at(end); {
		case c == t.delimiter:
			return end, false
		case c == '\n' && !t.sql, c == ')' && t.sql && s.at(end-1) != '(':
			return end, true
		}
	}
	return end, true
}
