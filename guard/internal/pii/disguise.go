package pii

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

var dotWords = set("dot punkt punto ponto")

// disguisedEmail reads an address such as "ana [at] okafor dot net" around its
// "at", and returns its end or 0.
func (s *scanner) disguisedEmail(at word) int {
	left, right := at.start, at.end
	bracketed := s.oneOf(left-1, "[({<_") && s.oneOf(right, "])}>_")
	if bracketed {
		left, right = left-1, right+1
	} else if s.at(left-1) != ' ' || s.at(right) != ' ' {
		return 0
	}
	right = s.skipUpTo(right, blank, 1)
	first := s.labelEnd(right)
	end, last, spelled := first, right, false
	for range 4 {
		next, written := s.dotAfter(end)
		if next == end || s.labelEnd(next) == next {
			break
		}
		last, end, spelled = next, s.labelEnd(next), spelled || written
	}
	if first == right || last == right || !isTLD(strings.ToLower(s.cut(last, end))) {
		return 0
	}
	left = s.back(left, blank, 1)
	start := s.mailboxStart(left)
	mailbox := s.wordAt(start)
	// "Look at okafor.net" and "find us at okafor dot net" name a site.
	provider := mailProviders[strings.ToLower(s.cut(right, first))]
	ordinary := mailbox.end == left && (mailbox.is(stop) || mailbox.is(common) && !mailbox.is(forename|surname))
	if start == left || !bracketed && (ordinary || !spelled && !provider && s.at(at.start) != '@') {
		return 0
	}
	for range 3 {
		w := s.wordBefore(start - 1)
		if s.oneOf(start-2, "])") {
			w = s.wordBefore(start - 2)
			w.start--
		}
		before := s.back(w.start, blank, 1)
		if next, written := s.dotAfter(before); !written || next != start || s.mailboxStart(before) == before {
			break
		}
		start = s.mailboxStart(before)
	}
	s.forgetNamesFrom(start)
	return s.add(start, end, Email, likely, "an e-mail address in disguise")
}

// dotAfter returns the end of the ".", " dot " or "[.]" at i, or i, and whether
// it is more than a plain dot.
func (s *scanner) dotAfter(i int) (end int, written bool) {
	if s.at(i) == '.' {
		return i + 1, false
	}
	end = s.skipUpTo(i, blank, 1)
	bracket := 0
	if s.oneOf(end, "[({<") {
		bracket = 1
	}
	end += bracket
	if s.at(end) == '.' {
		end++
	} else if next := s.skipUpTo(end, letter, 6); next-end >= 3 && dotWords[strings.ToLower(s.cut(end, next))] {
		end = next
	} else {
		return i, false
	}
	if bracket == 1 && !s.oneOf(end, "])}>") {
		return i, false
	}
	return s.skipUpTo(end+bracket, blank, 1), true
}

// spelled follows a run of digits that are written as words.
type spelled struct {
	start, end, digits int
	label              cue
}

// spelledDigit takes in a word such as "five", and adds the run that it ends if
// that is long enough for a phone number.
func (s *scanner) spelledDigit(w word) int {
	run := &s.spelled
	if run.digits == 0 || w.start-run.end > 3 || strings.Trim(s.cut(run.end, w.start), " ,-.") != "" {
		*run = spelled{start: w.start}
		if s.distance(s.labels.number, w.start) <= 4 {
			run.label = s.labels.number.cue
		}
	}
	run.end = w.end
	run.digits++
	if run.digits < 7 {
		return 0
	}
	next := w.end
	for next-w.end < 3 && s.oneOf(next, " ,-.") {
		next++
	}
	counting := strings.Contains(strings.ToLower(strings.ReplaceAll(s.cut(run.start, run.start+40), ",", "")), "one two three four five")
	if s.wordAt(next).is(digitWord) || counting && (run.label == noCue || run.label == cueOther) {
		return 0
	}
	typ := Phone
	switch run.label {
	case cueSSN:
		typ = SSN
	case cueCard:
		typ = Card
	case cueID, cueAccount, cueBank:
		typ = ID
	}
	return s.add(run.start, run.end, typ, plausible, "a long number spelled in words")
}

// longestEncoded bounds the Base64 that is decoded; anything longer is a file.
const longestEncoded = 512

// encoded returns the end of the Base64 at start if it hides a value, or else 0.
func (s *scanner) encoded(start int) int {
	if start < s.encodedEnd || s.oneOf(start-1, "+/") {
		return 0
	}
	end := s.skipUpTo(start, alnum|base64Mark, longestEncoded)
	s.encodedEnd = end
	if end-start < 12 || end-start == longestEncoded {
		return 0
	}
	written := strings.TrimRight(s.cut(start, end), "=")
	var head [6]byte
	if _, err := base64.RawStdEncoding.Decode(head[:], []byte(s.cut(start, start+8))); err != nil || !isPrintable(head[:]) {
		return 0
	}
	decoded, err := base64.RawStdEncoding.DecodeString(written)
	if err != nil || !utf8.Valid(decoded) {
		return 0
	}
	if found := Scan(string(decoded)); len(found) > 0 {
		return s.addRoutine(found[0].Routine, start, end, found[0].Type, likely, "a value encoded in Base64")
	}
	return 0
}

func isPrintable(data []byte) bool {
	for _, c := range data {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}
