package pii

import "strings"

// nationalNumber recognises the identity numbers that have a form of their own.
func (s *scanner) nationalNumber(n number) int {
	d := n.digits
	if s.isAttached(n) && !s.labelled(cueSSN, n.start, 0) || s.labelled(cueOther, n.start, 0) {
		return 0
	}
	switch string(n.shape) {
	case "3-2-4":
		if s.labelled(cueSSN, n.start, 6) {
			return 0 // byLabel is surer
		}
		return s.add(n.start, n.end, SSN, likely, "the form of a US social-security number")
	case "3 2 4", "3.2.4":
		if d[0] != '0' && s.standsAlone(n) && s.distance(s.labels.number, n.start) > 2 {
			return s.add(n.start, n.end, SSN, plausible, "the form of a US social-security number")
		}
	case "3.4.4.2":
		if string(d[:3]) == "756" {
			return s.add(n.start, n.end, SSN, certain, "the form of a Swiss social-security number")
		}
	case "2.2.2-3.2":
		return s.add(n.start, n.end, SSN, likely, "the form of a Belgian national number")
	case "3.3.3-2":
		return s.add(n.start, n.end, ID, likely, "the form of a Brazilian taxpayer number")
	case "6-4", "8-4":
		d = d[len(d)-10:]
		if luhn(d) && isDay(value(d[4:6]), value(d[2:4])) {
			return s.add(n.start, n.end, SSN, likely, "a Swedish personal number with a valid checksum")
		}
	case "1 2 2 2 3 3 2", "9 2", "9":
		if len(d) == 15 && (d[0] == '1' || d[0] == '2') && value(d[3:5]) <= 12 && 97-value(d[:13])%97 == value(d[13:]) {
			return s.add(n.start, n.end, SSN, likely, "a French social-security number with a valid checksum")
		}
	}
	return 0
}

// nationalCode is nationalNumber for those that hold letters.
func (s *scanner) nationalCode(start, end int) int {
	code := s.cut(start, end)
	var buffer [16]byte
	if len(code) < 9 || len(code) > len(buffer) || count(code, lower) > 0 {
		return 0
	}
	form := buffer[:len(code)]
	for i := range form {
		form[i] = code[i]
		if s.is(start+i, digit) {
			form[i] = '9'
		} else if s.is(start+i, upper) {
			form[i] = 'A'
		}
	}
	switch string(form) {
	case "AAAAAA99A99A999A":
		return s.add(start, end, ID, certain, "the form of an Italian fiscal code")
	case "AA999999A":
		if code[8] <= 'D' && !s.labelled(cueOther, start, 0) {
			return s.add(start, end, SSN, likely, "the form of a British National Insurance number")
		}
	case "99999999A", "99999999-A", "A9999999A", "A-9999999-A":
		digits := strings.ReplaceAll(code[:len(code)-1], "-", "")
		if digits[0] >= 'X' {
			digits = string('0'+digits[0]-'X') + digits[1:]
		}
		if digits[0] <= '9' && "TRWAGMYFPDXBNJZSQVHLCKE"[value(digits)%23] == code[len(code)-1] {
			return s.add(start, end, ID, likely, "a Spanish identity number with a valid check letter")
		}
	case "999999-999A", "999999A999A", "999999A9999":
		if "0123456789ABCDEFHJKLMNPRSTUVWXY"[value(code[:6]+code[7:10])%31] == code[10] && isDay(value(code[:2]), value(code[2:4])) {
			return s.add(start, end, SSN, likely, "a Finnish identity code with a valid check character")
		}
	}
	return 0
}

// longestCode is the most bytes in an identity number, separators included.
const longestCode = 32

// code reads the token of letters and digits around at, such as a hash, an IBAN
// or a passport number, and returns where to read on.
func (s *scanner) code(at int) int {
	end := s.skip(at, alnum)
	for s.is(end, joiner) && s.is(end+1, alnum) && !s.wordAt(end+1).is(common) && !s.mayBeginKey(end+1) {
		end = s.skip(end+1, alnum)
	}
	if found := s.recogniseCode(s.back(at, alnum, longestEncoded), end); found > 0 {
		end = max(end, found)
	}
	s.words++
	return end
}

func (s *scanner) recogniseCode(start, end int) int {
	if found := s.iban(start); found > 0 {
		return found
	}
	if found := s.encoded(start); found > 0 || end-start > longestCode {
		return found
	}
	if found := s.nationalCode(start, end); found > 0 {
		return found
	}
	if found := s.labelledCode(start, end); found > 0 {
		return found
	}
	code := s.cut(start, end)
	if count(code, digit) >= 5 && count(code, lower) == 0 && s.is(start, upper) && !s.labelled(cueOther, start, 0) &&
		s.wordAt(start).cue != cueOther && !s.oneOf(start-1, "/_.") {
		return s.add(s.codeStart(start), end, ID, possible, "an identifier near other personal data")
	}
	return 0
}

// labelledCode returns the end of the identifier that begins with the token from
// start to end, if a label announced one.
func (s *scanner) labelledCode(start, end int) int {
	l := s.labels.number
	distance := s.distance(l, start)
	if distance > 5 || l.cue < cueBank || l.cue > cueAccount {
		return 0
	}
	if from := s.codeStart(start); from < start && (from >= l.end || s.at(start-1) != ' ') {
		start, distance = from, distance-1
	}
	end = s.codeEnd(end, true)
	code := s.cut(start, end)
	digits, letters := count(code, digit), count(code, letter)
	switch {
	case len(code) > longestCode, count(code, lower) > 3, s.at(end) == ':' && s.is(end+1, digit):
		return 0
	case s.oneOf(start-1, "/.+") && s.is(start-2, alnum) && start-1 > l.end, s.oneOf(end, "+/=") && s.is(end+1, alnum), startsWithDate(code):
		return 0
	case l.cue == cueAccount:
		if distance > 0 || digits < 6 && (digits < 5 || letters == 0) {
			return 0
		}
		return s.add(start, end, ID, plausible, "the number of an account or its holder")
	case distance > 0 && digits < 6, l.end == start && digits < 5 && letters > 0 && s.table.next == len(s.text), digits < 3, digits+letters < 5:
		return 0
	}
	c := likely
	if distance <= 0 && digits >= 7 && !strings.Contains(code, "123456") {
		c = certain
	}
	switch l.cue {
	case cueSSN:
		return s.add(start, end, SSN, c, "labelled as a social-security number")
	case cueBank:
		return s.add(start, end, ID, c, "labelled as a bank account")
	}
	return s.add(start, end, ID, c, "labelled as an identity number")
}

// codeStart takes in the capitals before a number, as in "DL-U2497" and "AB 12 34".
func (s *scanner) codeStart(start int) int {
	if !s.oneOf(start-1, "-/ ") {
		return start
	}
	w := s.wordBefore(start - 1)
	if w.letters == 0 || count(s.cut(w.start, w.end), upper) != w.end-w.start ||
		s.at(start-1) == ' ' && (w.letters > 3 || w.cue != noCue || w.is(filler)) {
		return start
	}
	return w.start
}

// codeEnd takes in the groups after a code, as in "12 34 56 C".
func (s *scanner) codeEnd(end int, digits bool) int {
	for limit := end + longestCode; end < limit && s.oneOf(end, " -/."); {
		next := s.skipUpTo(end+1, alnum, longestCode)
		group := s.cut(end+1, next)
		capitals := count(group, upper)
		switch {
		case group == "", count(group, lower) > 0, s.at(next) == ':', capitals == 0 && !digits:
			return end
		case s.at(end) == ' ' && (capitals == len(group) && (len(group) > 1 || group == "I") || startsWithDate(s.cut(end+1, end+11))):
			return end
		}
		end = next
	}
	return end
}
