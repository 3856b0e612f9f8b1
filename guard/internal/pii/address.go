package pii

import "strings"

// streetEndings close the names of streets that are written as one word.
var streetEndings = newEndings(`straße strasse str weg gasse platz allee damm ufer steig straat laan gracht plein kade singel dijk dreef
	gatan vägen gränd torget vej gade stræde veien vegen gata katu tie kuja polku braut vegur`)

func (s *scanner) isCompoundStreet(w word) bool {
	return w.letters >= 6 && !w.is(common|forename|proper) && s.endsIn(w, streetEndings)
}

// addressAround returns the end of the address that w is the key word of, or 0.
func (s *scanner) addressAround(w word) int {
	after := w.end
	if s.at(after) == '.' && (w.letters <= 4 || s.has(after-3, "str")) {
		after++
	}
	number := s.skipUpTo(after, blank, 1)
	if s.at(number) == '#' {
		number++
	}
	numbered := s.houseNumberEnd(number) > number
	if !numbered && !w.is(street|way|rue) {
		return 0
	}
	if w.is(street | way) {
		if end := s.streetAfterNumber(w); end > 0 {
			return end
		}
	}
	if w.is(rue) {
		if end := s.streetBeforeName(w, after); end > 0 {
			return end
		}
	}
	if !numbered {
		return 0
	}
	start, c := w.start, plausible
	switch {
	case w.is(box):
		for _, post := range [...]string{"PO ", "P.O. ", "P.O.", "P. O. ", "Post "} {
			if strings.EqualFold(s.cut(w.start-len(post), w.start), post) {
				start = w.start - len(post)
			}
		}
	case s.isCompoundStreet(w):
		if w.style == lowerCase {
			c = possible
		}
		if s.at(start-1) == '-' { // Karl-Marx-Allee
			start = s.back(start, letter|joiner|high, 32)
		}
	case w.is(strasse | street):
		start = s.streetNameStart(w.start, 2)
		if start == w.start {
			return 0
		}
		if w.is(common|street) || w.letters == 1 && (after == w.end || s.wordAt(start).is(common)) {
			c = possible
		}
	case w.is(unit) && w.style != lowerCase:
		start = s.numbersStart(w.start)
		if start == w.start {
			start = s.streetNameStart(w.start, 3)
		} else {
			start = s.streetNameStart(start, 3)
		}
		start = s.numbersStart(start)
		before := s.cut(start, w.start)
		switch t := s.tailAfter(after, false); {
		case t.postcode:
		case !dwellings[s.cut(w.start, w.end)]:
			return 0
		case count(before, digit) == 0 || count(before, letter) <= 3:
			c = possible
		}
	default:
		return 0
	}
	return s.addAddress(s.numbersStart(start), s.tailAfter(after, w.style == lowerCase), c)
}

// dwellings are the units that are seldom anything but a part of an address.
var dwellings = set("Apt Apartment Suite Flat")

// streetAfterNumber reads an address such as "12 Old Oak Street, Leeds".
func (s *scanner) streetAfterNumber(w word) int {
	if w.style == lowerCase && !w.is(street) || s.at(w.start-1) != ' ' {
		return 0
	}
	named := s.streetNameStart(w.start, 4)
	plainly := named == w.start && w.style == lowerCase
	for i := 0; plainly && i < 2 && s.at(named-1) == ' '; i++ {
		before := s.wordBefore(named - 1)
		if before.letters < 3 || before.is(stop) || measures[s.cut(before.start, before.end)] {
			break
		}
		named = before.start
	}
	start := s.numbersStart(named)
	if named == w.start && !s.has(w.start, "Broadway") || start == named && (!w.is(street) || plainly) {
		return 0
	}
	t, c := s.tailAfter(w.end, plainly), plausible
	marked := w.is(street) || usualWays[s.cut(w.start, w.end)] || t.named && s.at(w.end) == ','
	if start == named || !t.numbered && (!marked || s.has(w.start, "drive")) {
		c = possible
	}
	return s.addAddress(start, t, c)
}

var (
	usualWays = set("Dr Way Ct Court Place Pl Close Circle Cir Square Trail Gardens Grove Mews Broadway")
	measures  = set("mile miles km hour hours minute minutes day days lane foot meter metre way wheel")
)

// streetBeforeName reads an address such as "12 rue de la Paix" or "Via Roma 12".
func (s *scanner) streetBeforeName(w word, after int) int {
	start := s.numbersStart(w.start)
	// "Via", "place" and "route" are English words too.
	english := w.is(common)
	if w.letters == 1 { // "C/" is short for "calle"
		after++
		if !s.has(w.start, "C/ ") {
			return 0
		}
		english = false
	}
	if s.at(after) != ' ' || english && w.style == lowerCase && start == w.start && s.distance(s.labels.address, w.start) > 4 {
		return 0
	}
	name, linked := s.wordAt(after+1), false
	for i := 0; name.is(particle) && i < 3; i++ {
		name, linked = s.wordAt(name.end+1), true
	}
	if !linked && !s.namesStreet(w, name, english) {
		return 0
	}
	t := s.tailAfter(after, true)
	if t.end <= name.start && name.letters > 0 {
		t.end = name.end
	}
	switch {
	case start < w.start || t.numbered:
		return s.addAddress(start, t, plausible)
	case name.capitalised() && !english:
		return s.addAddress(start, t, possible)
	}
	return 0
}

// namesStreet reports whether the word right after one such as "rue" can be a street's name. After an
// English word it must be a capitalised name that is nothing else, but for "Via Roma" and its like.
func (s *scanner) namesStreet(kind, name word, english bool) bool {
	if name.letters < 2 || !name.capitalised() && (english || name.is(stop)) {
		return false
	}
	return !english || !name.is(common|proper) || name.is(forename|surname) || s.has(kind.start, "Via R")
}

// addressAfter reads what follows a label such as "address:" or "lives at", when
// it has a number and a name, and returns where to read on.
func (s *scanner) addressAfter(end int) int {
	s.labels.address = label{cueAddress, end, s.words}
	i := s.skipUpTo(end, alnum|joiner, 8) // "address_1"
	// "Is at" and "sent to" lead to much else, and so do words between.
	weak := s.wordBefore(end).letters <= 2 && !strings.Contains(s.cut(end-12, end), "liv")
	for words := 0; i-end < 48; {
		if s.is(i, space|quote) || s.oneOf(i, ":=>?*,") {
			i++
			continue
		}
		w := s.wordAt(i)
		words++
		if words > 6 || w.letters == 0 || w.style != lowerCase && s.at(w.end) != ':' || w.is(rue) {
			break
		}
		i, weak = w.end, weak || !w.is(stop|particle)
	}
	if !s.is(i, digit|upper|high) || s.is(i-1, alnum) {
		return end
	}
	next := s.wordAt(s.skipUpTo(i, digit|blank, 12))
	t := s.tailAfter(i, next.style == lowerCase && !next.is(common|stop))
	switch corner := end - len("the corner of"); {
	case s.has(corner, "the corner of") && t.named && strings.Contains(s.cut(i, t.end), " and "):
		return s.addAddress(corner, t, plausible)
	case !t.numbered || !t.named && !t.postcode || t.dated:
		return end
	case weak && !t.postcode && (t.parts < 4 || !s.is(i, digit)):
		return max(end, s.addAddressIfNear(i, t))
	}
	return s.addAddress(i, t, plausible)
}

var states = set(`AL AK AZ AR CA CO CT DE DC FL GA HI IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR PA RI SC SD
	TN TX UT VT VA WA WV WI WY NSW VIC QLD TAS`)

// addressBefore reads an address whose street has no word that marks one, from
// its postcode: "4 Los Robles, Austin, TX 78701" or "Am Markt 4, 28195 Bremen".
func (s *scanner) addressBefore(postcode int) int {
	at := postcode
	if w := s.wordBefore(at - 1); w.style == upperCase && states[s.cut(w.start, w.end)] {
		at = s.streetNameStart(s.beforeComma(w.start), 3)
	} else if !s.oneOf(at-2, ",\r") && s.at(at-1) != '\n' {
		return 0
	} else if town := s.wordAt(s.skipUpTo(at, digit, 5) + 1); !town.capitalised() || town.is(common|stop|month) {
		return 0
	}
	at = s.beforeComma(at)
	number := s.numbersStart(at)
	named := s.streetNameStart(number, 4)
	start := s.numbersStart(named)
	if s.has(named-3, "Am ") || s.has(named-3, "Im ") {
		start = named - 3
	}
	if named == number || start == named && number == at {
		return 0
	}
	return s.addAddress(start, s.tailAfter(postcode, false), plausible)
}

// beforeComma returns the place from which to look further back than at, past a
// comma or a line break. It is one past the end of the word before.
func (s *scanner) beforeComma(at int) int {
	if s.oneOf(at-2, ",\r") {
		return at - 1
	}
	return at
}

// addAddressIfNear adds a possible address without passing over its words, which
// may yet show it to be a sure one.
func (s *scanner) addAddressIfNear(start int, t tail) int {
	s.add(start, t.end, Address, possible, "a place, near other personal data")
	return 0
}

func (s *scanner) addAddress(start int, t tail, c certainty) int {
	if c == possible {
		return s.addAddressIfNear(start, t)
	}
	if t.postcode {
		c = likely
	}
	s.forgetNamesFrom(start)
	s.words += t.parts
	return s.add(start, t.end, Address, c, "a street address")
}

// streetNameStart returns the start of the capitalised words and ordinals before at.
func (s *scanner) streetNameStart(at, most int) int {
	for first := at; most > 0 && (s.oneOf(at-1, " -") || at == first && s.oneOf(at-1, ",\r\n") && s.is(at, space|digit)); most-- {
		end := at - 1
		if s.at(end-1) == '.' && s.is(end-2, letter) && s.wordBefore(end-1).letters <= 2 { // "N. Main"
			end--
		} else if s.has(end-2, "'s") {
			end -= 2
		}
		w := s.wordBefore(end)
		switch {
		case w.letters == 2 && s.is(w.start-1, digit): // "5th"
			at = s.back(w.start, digit, 3)
		case w.letters > 0 && w.style != lowerCase && (!w.is(stop) || w.letters == 1) && (w.cue == noCue || w.is(forename|surname) || s.is(w.start-2, digit)):
			at = w.start
		default:
			return at
		}
	}
	return at
}

// numbersStart returns the start of the house and flat numbers before at, as in
// "Flat 2, 14b", or at.
func (s *scanner) numbersStart(at int) int {
	for range 3 {
		if !s.oneOf(at-1, " ,\n") || s.at(at-1) != ' ' && !s.is(at, space|digit) {
			break
		}
		end := at - 1
		if s.at(end-1) == ',' {
			end--
		} else if s.has(end-4, " bis") || s.has(end-4, " ter") {
			end -= 4
		}
		start := s.back(end, alnum, 7)
		if s.oneOf(start-1, "-/") && s.is(start-2, digit) {
			start = s.back(start-1, digit, 5)
		}
		if start == end || s.houseNumberEnd(start) != end || s.oneOf(start-1, "$-/:.") && s.is(start-2, alnum) || start < s.lastValueEnd() {
			break
		}
		at = start
		if w := s.wordBefore(s.back(at, blank, 1) - strings.Count(s.cut(at-2, at), ".")); w.is(unit) {
			at = w.start
		}
	}
	return at
}

func (s *scanner) lastValueEnd() int {
	if n := len(s.candidates); n > 0 && s.candidates[n-1].Type != Address {
		return s.candidates[n-1].End
	}
	return 0
}

// houseNumberEnd returns the end of a number such as 12, 12b, 12-14 or 62701-1234
// at i, or i.
func (s *scanner) houseNumberEnd(i int) int {
	end := s.skipUpTo(i, digit, 7)
	if end == i || end-i > 6 {
		return i
	}
	if s.is(end, letter) && !s.is(end+1, letter) {
		end++
	}
	if s.oneOf(end, "-/") && s.is(end+1, digit) {
		end = s.skipUpTo(end+1, digit, 4)
	}
	if s.is(end, alnum) || s.oneOf(end, "-/.:") && s.is(end+1, digit) || s.at(end) == '%' {
		return i
	}
	return end
}
