package pii

import (
	"bytes"
	"slices"
)

// A number is one or more groups of digits.
type number struct {
	start, end int // with any leading "+" or "("
	digits     []byte
	// shape has the size of each group (9 for any larger) and the marks
	// between them: "3-2-4" for an SSN, "(3) 3-4" for a phone number.
	shape  []byte
	groups int
	plus   bool
}

// A chain holds the readings of a run of digit groups, shortest first. There is
// more than one because a space may part two groups or two numbers.
type chain struct {
	readings []number
	buffer   [longestNumber]number
	digits   [longestNumber]byte
	shape    [4*longestNumber + 1]byte
}

const (
	longestNumber = 24 // digits
	furthestLabel = 8  // words
)

// number reads the digits at start, and returns where to read on.
func (s *scanner) number(start int) int {
	s.note(toneFigure, start)
	end := s.skip(start, digit)
	if s.isLineNumber(start, end) {
		if end-start == len("00000000") && s.at(start) == '0' { // an offset in a hex dump
			s.note(toneSyntax, start)
		}
		return end
	}
	short := end-start < 5 && !s.is(end, letter) && (!s.oneOf(end, " -./)") || !s.is(end+1, digit) && !s.oneOf(end+1, " -/("))
	if end-start == 4 && s.oneOf(end, "-/") && s.oneOf(start+10, "T ") && s.at(start+13) == ':' {
		s.note(toneLog, start)
	}
	if size := end - start; (size == 4 || size == 5) && s.is(start-1, space) {
		if found := s.addressBefore(start); found > 0 {
			return found
		}
	}
	if short && s.labels.number.cue != cuePIN && s.labels.birth.cue == noCue && s.at(end) != '-' {
		s.words++
		return end
	}
	if s.at(end) == '-' && end-start <= 2 && s.wordAt(end+1).is(month) { // 17-Feb-81
		return end
	}
	readings := s.readChain(start)
	if len(readings) == 0 {
		return s.code(start)
	}
	end = s.recognise(readings)
	s.words++
	if end > 0 {
		return end
	}
	// No value begins amid a row of small figures, so the row is read only once.
	last := 0
	for last+2 < len(readings) && readings[last+2].end-readings[last+1].end <= len(" 00") && readings[last+1].end-readings[last].end <= len(" 00") {
		last++
	}
	return readings[last].end
}

// isLineNumber reports whether some digits stand in the margin of a listing or a dump.
func (s *scanner) isLineNumber(start, end int) bool {
	if s.at(end) != '\t' && !s.has(end, "  ") || end-start > 8 || s.table.next < len(s.text) {
		return false
	}
	margin := s.back(start, blank, 8)
	return margin == 0 || s.at(margin-1) == '\n'
}

// recognise returns the end of the value that the readings spell, or 0.
func (s *scanner) recognise(readings []number) int {
	if end := s.numericDate(readings[0]); end > 0 {
		return end
	}
	if first := readings[0]; s.labelled(cuePIN, first.start, 1) && first.groups == 1 && len(first.digits) >= 3 && len(first.digits) <= 8 {
		return s.add(first.start, first.end, Secret, likely, "digits labelled as a PIN or security code")
	}
	if len(readings[len(readings)-1].digits) < 4 || s.isAmount(readings[0]) {
		return 0
	}
	for _, n := range slices.Backward(readings) {
		if end := s.byShape(n); end > 0 {
			return end
		}
	}
	for i := len(readings) - 1; i >= 0 && s.distance(s.labels.number, readings[0].start) <= furthestLabel; i-- {
		if end := s.byLabel(readings[i]); end > 0 {
			return end
		}
	}
	return s.byHabit(readings[len(readings)-1])
}

// readChain returns the readings of the digits at start. There are none if they
// are a part of a code.
func (s *scanner) readChain(start int) []number {
	c := &s.chain
	c.readings = c.buffer[:0]
	n := number{start: start, digits: c.digits[:0], shape: c.shape[:0]}
	if s.at(start-1) == '+' && !s.is(start-2, alnum) {
		n.start, n.plus = start-1, true
	}
	if s.at(n.start-1) == '(' && s.at(s.skipUpTo(start, digit, 5)) == ')' {
		n.start, n.shape = n.start-1, append(n.shape, '(')
	}
	for i := start; ; {
		n.end = s.skipUpTo(i, digit, longestNumber+1)
		if len(n.digits)+n.end-i > longestNumber {
			break
		}
		n.digits = append(n.digits, s.text[i:n.end]...)
		n.shape = append(n.shape, '0'+byte(min(n.end-i, 9)))
		n.groups++
		i = s.nextGroup(n)
		if i == 0 && s.runsIntoCode(n.end) {
			break
		}
		if i == 0 || s.at(n.end) == ' ' || s.at(n.end) == '/' && n.groups == 4 {
			c.readings = append(c.readings, n)
		}
		if i == 0 {
			break
		}
		n.shape = append(n.shape, s.text[n.end:i]...)
	}
	return c.readings
}

// nextGroup returns where the group after n begins, or 0.
func (s *scanner) nextGroup(n number) int {
	i := n.end
	if !s.oneOf(i, " -./()") {
		return 0
	}
	open := bytes.LastIndexByte(n.shape, '(') > bytes.LastIndexByte(n.shape, ')')
	for _, separator := range [...]string{" ", "-", ".", "/", ") ", ")", ")-", " (", "(", "-(", " - ", " / "} {
		next := i + len(separator)
		if !s.is(next, digit) || !s.has(i, separator) || open != (separator[0] == ')') {
			continue
		}
		after := s.at(s.skipUpTo(next, digit, 5))
		if separator[len(separator)-1] == '(' && after != ')' || separator == " " && after == ':' {
			return 0
		}
		return next
	}
	return 0
}

// runsIntoCode reports whether digits that end at i go on as a hash or a UUID
// does, and not with an extension ("x12") or a word ("-Fax").
func (s *scanner) runsIntoCode(i int) bool {
	switch {
	case s.at(i) == 'x' && s.is(i+1, digit) && s.oneOf(i-5, "-. "):
		return false
	case s.at(i) == '-' && s.is(i+1, letter):
		return !s.wordAt(i+1).is(common) || s.is(s.skipUpTo(i+1, letter, 12), digit)
	}
	return s.is(i, letter) || s.at(i) == '_' && s.is(i+1, alnum)
}

func (s *scanner) isAmount(n number) bool {
	return s.at(n.start-1) == '$' || s.at(n.end) == '%' || s.has(n.start-len("€"), "€") || s.has(n.start-len("£"), "£") ||
		s.has(n.end, " €") || s.has(n.end, "€")
}

// isAttached reports whether a number continues a path, a name or a sum.
func (s *scanner) isAttached(n number) bool {
	return s.oneOf(n.start-1, "-_/.*^") && s.is(n.start-2, alnum)
}

// standsAlone reports whether no other number comes just before or after n.
func (s *scanner) standsAlone(n number) bool {
	before := s.at(n.start-1) == ' ' && s.is(n.start-2, digit)
	after := s.at(n.end) == ' ' && s.is(n.end+1, digit)
	return !before && !after && !s.isAttached(n)
}

func (n number) isDecimal() bool { return n.groups == 2 && len(n.shape) == 3 && n.shape[1] == '.' }

// isTimestamp reports whether n could count the seconds, or their fractions, from
// 1970 to a day between 2001 and 2033.
func (n number) isTimestamp() bool {
	return n.groups == 1 && n.digits[0] == '1' && len(n.digits) >= 10 && len(n.digits)%3 == 1
}

// byShape recognises the numbers whose form says what they are.
func (s *scanner) byShape(n number) int {
	if n.plus {
		return s.internationalPhone(n)
	}
	if end := s.ipv4(n); end > 0 || len(n.digits) < 9 {
		return end
	}
	if end := s.card(n); end > 0 {
		return end
	}
	if end := s.nationalNumber(n); end > 0 {
		return end
	}
	return s.northAmericanPhone(n)
}

// byLabel recognises numbers by what they are called, checksum or not: people
// mistype them.
func (s *scanner) byLabel(n number) int {
	l, size := s.labels.number, len(n.digits)
	distance := s.distance(l, n.start)
	if n.isDecimal() || distance > 0 && (n.isTimestamp() || s.isAttached(n) && s.codeStart(n.start) == n.start) {
		return 0
	}
	c := certain
	if distance > 0 {
		c = likely
	}
	switch l.cue {
	case cuePhone, cueCall:
		return s.labelledPhone(n, distance)
	case cueCard:
		if size >= 12 && size <= 19 {
			return s.addRoutine(testCards[string(n.digits)], n.start, n.end, Card, c, "a number labelled as a card")
		}
	case cueSSN:
		if size >= 8 && size <= 15 && distance <= 6 {
			return s.add(s.codeStart(n.start), s.codeEnd(n.end, false), SSN, c, "a number labelled as a social-security number")
		}
	}
	return s.labelledCode(n.start, n.end)
}

// byHabit recognises what is often personal, and sometimes anything else.
func (s *scanner) byHabit(n number) int {
	if len(n.digits) < 7 || n.groups > 6 || n.isDecimal() || n.isTimestamp() || !s.standsAlone(n) || s.labelled(cueOther, n.start, 1) {
		return 0
	}
	if end := s.nationalPhone(n); end > 0 {
		return end
	}
	switch size := len(n.digits); {
	case n.groups > 1 && size <= 13 && string(n.shape) != "3 4" && n.groups <= 5 && !bytes.ContainsAny(n.shape, "./") && string(n.shape) != "4-4":
		return s.add(n.start, n.end, Phone, possible, "the form of a phone number, near other personal data")
	case size >= 8 && size <= 19 && (n.groups == 1 || size >= 11):
		return s.add(n.start, n.end, ID, possible, "a long number near other personal data")
	}
	return 0
}
