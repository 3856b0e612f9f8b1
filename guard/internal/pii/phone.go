package pii

import (
	"bytes"
	"strings"
)

// longestPhone is the most digits that a phone number has, by ITU-T E.164.
const longestPhone = 15

func (s *scanner) internationalPhone(n number) int {
	size := len(n.digits)
	if size < 8 || size > longestPhone || n.digits[0] == '0' || n.isDecimal() && size < 11 {
		return 0
	}
	if n.digits[0] == '1' && size > 11 && n.groups > 1 && bytes.Contains(n.shape, []byte(" ")) {
		return 0 // a shorter reading ends where a North American number does
	}
	c := certain
	if n.groups <= 2 && !s.labelled(cuePhone, n.start, 4) {
		c = likely
		// Signed numbers and the lines of a diff begin with "+" too.
		if size < 10 || n.isDecimal() {
			c = possible
		}
	}
	return s.addPhone(n, c, "a phone number with a country code")
}

func (s *scanner) northAmericanPhone(n number) int {
	shape := string(n.shape)
	if len(shape) > 2 && (shape[0] == '1' && n.digits[0] == '1' || shape[0] == '3' && string(n.digits[:3]) == "001" && n.groups == 4) {
		shape = strings.TrimLeft(shape[1:], " -.")
	}
	switch shape {
	case "(3) 3-4", "(3)3-4", "(3) 3 4", "(3)-3-4", "(3) 3.4", "3-3-4", "3.3.4", "3 3-4":
	default:
		return 0
	}
	switch {
	case s.labelled(cuePhone, n.start, 4):
		return s.addPhone(n, certain, "a number labelled as a phone number")
	case s.isAttached(n), shape[0] != '(' && (s.labelled(cueOther, n.start, 0) || s.labelled(cueID, n.start, 0)):
		return 0
	}
	return s.addPhone(n, likely, "the form of a North American phone number")
}

func (s *scanner) labelledPhone(n number, distance int) int {
	size, verb := len(n.digits), s.labels.number.cue == cueCall
	switch {
	case size < 7 || size > longestPhone || distance > 5:
		return 0
	case n.groups == 1 && size < 9 && distance > 2, string(n.shape) == "4-4" && isYear(n.digits[:4]):
		return 0
	case verb && (n.groups > 6 || n.groups == 1 && (size < 9 || n.isTimestamp() || n.digits[0] == n.digits[1] && n.digits[1] == n.digits[2])):
		return 0
	case verb || distance > 0:
		return s.addPhone(n, plausible, "a number to call")
	}
	return s.addPhone(n, certain, "a number labelled as a phone number")
}

// nationalPhone recognises numbers as they are dialled at home: most of Europe
// begins them with 0, and many countries bracket the area code.
func (s *scanner) nationalPhone(n number) int {
	size := len(n.digits)
	if size > longestPhone {
		return 0
	}
	if after := s.wordAt(s.skipUpTo(n.end, blank|joiner, 2)); n.groups > 1 && after.cue == cuePhone && s.at(after.end) != ':' ||
		s.has(n.end, " (") && s.wordAt(n.end+2).cue == cuePhone {
		return s.addPhone(n, likely, "a number labelled as a phone number")
	}
	trunk := n.digits[0] == '0' && n.digits[1] != '0' && size >= 9 && size <= 12
	abroad := n.digits[0] == '0' && n.digits[1] == '0' && n.digits[2] != '0' && size >= 11
	switch {
	case n.shape[0] == '(' && size >= 8 && size <= 12 && n.shape[1] > '1' && (n.digits[0] == '0' || n.shape[1] < '4'):
		return s.addPhone(n, plausible, "a phone number with an area code in brackets")
	case (trunk || abroad) && n.groups > 1 && n.groups <= 6 && n.shape[0] > '1' && n.shape[0] <= '5' && n.shape[len(n.shape)-1] > '1':
		return s.addPhone(n, plausible, "the form of a European phone number")
	case string(n.shape) == "3 3 4" && n.digits[0] > '1':
		return s.addPhone(n, plausible, "the form of a North American phone number")
	case trunk && n.groups == 1:
		return s.addPhone(n, possible, "the form of a phone number, near other personal data")
	}
	return 0
}

func (s *scanner) addPhone(n number, c certainty, reason string) int {
	end := n.end
	for _, extension := range [...]string{"x", " x", " ext. ", " ext ", " ext.", ", ext. "} {
		if s.has(n.end, extension) && s.is(n.end+len(extension), digit) {
			end = s.skipUpTo(n.end+len(extension), digit, 6)
		}
	}
	// 555 is the exchange, and 1234567 the number, of examples.
	size := len(n.digits)
	example := size >= 7 && bytes.HasPrefix(n.digits[size-7:], []byte("555")) ||
		bytes.Contains(n.digits, []byte("1234567")) || bytes.Contains(n.digits, []byte("5555"))
	if example && c == certain {
		c = likely
	}
	return s.add(n.start, end, Phone, c, reason)
}
