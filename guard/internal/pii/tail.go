package pii

// A tail is the run of numbers and names that continues an address: flat, town,
// region, postcode and country, in whatever order the country has them.
type tail struct {
	end      int
	parts    int
	numbered bool
	named    bool
	postcode bool
	dated    bool // it names a month, and so may be no address
}

const mostTailParts = 18

var ordinalEndings = set("st nd rd th")

// tailAfter reads the tail that begins at i. Small words count only on the way
// to a capital or a number; anyCase lets that be any word but a stop word.
func (s *scanner) tailAfter(i int, anyCase bool) tail {
	kept := tail{end: i}
	t, lineStart := kept, kept // lineStart is the tail before its latest line break
	small, afterPostcode, broken := 0, 0, false
	for t.parts < mostTailParts {
		start, breaks := s.tailGap(i, t.parts == 0)
		if breaks > 0 {
			listItem := s.is(start, digit) && s.oneOf(s.skipUpTo(start, digit, 2), ".)")
			if small > 1 || breaks > 1 || listItem || t.postcode && s.is(start, digit) {
				return kept
			}
			lineStart, broken = kept, true
		}
		end, isSmall := s.tailPart(&t, start, anyCase)
		if t.postcode {
			afterPostcode++
		}
		small++
		if !isSmall {
			small = 0
		}
		if end == start || small > 3 || afterPostcode > 6 {
			// A line that goes on in prose was no part of the address.
			if broken && s.is(start, letter) && (!kept.postcode || lineStart.postcode) {
				return lineStart
			}
			return kept
		}
		t.parts++
		t.end, i = end, end
		if !isSmall {
			kept = t
		}
	}
	return kept
}

// tailGap returns the end of the commas, spaces and line breaks at i.
func (s *scanner) tailGap(i int, first bool) (end, breaks int) {
	end = i
	if s.at(end) == '.' && (s.is(end-1, digit) && s.wordAt(end+2).is(unit) || s.isAbbreviation(s.wordBefore(end), end)) {
		end++
	}
	for ; end-i < 12 && (s.is(end, space) || s.oneOf(end, ",#") || s.has(end, "> ") && breaks > 0); end++ {
		if s.at(end) == '\n' {
			breaks++
		}
	}
	if end == i && !first && !s.oneOf(i, "-'") || breaks == 0 && end-i > 3 {
		return len(s.text), 0
	}
	if end == i && !first || s.has(end, "- ") && s.is(end+2, digit) {
		end = s.skipUpTo(end+1, blank, 1)
	}
	return end, breaks
}

// isAbbreviation reports whether the dot after w leaves the sentence open.
func (s *scanner) isAbbreviation(w word, dot int) bool {
	if w.letters == 0 || w.letters > 4 && !s.has(dot-3, "str") {
		return false
	}
	next := s.wordAt(dot + 2)
	return w.letters == 1 || w.is(unit|rue|strasse|numbering) && !w.is(street) || s.at(dot+1) == ',' || s.is(dot+2, digit) ||
		w.is(street|way|place) && next.letters > 0 && (next.is(unit) || !next.is(common|stop|forename))
}

// tailPart returns the end of the part of an address at start, or start.
func (s *scanner) tailPart(t *tail, start int, anyCase bool) (end int, small bool) {
	end = s.houseNumberEnd(start)
	if end > start {
		// A phone number may follow an address, and so may "12 people".
		next := s.wordAt(end + 1)
		if t.postcode && end-start < 4 && !s.wordBefore(start-1).is(unit) || s.at(start) == '0' && s.is(end+1, digit) && t.numbered ||
			t.numbered && end-start < 3 && s.at(start-2) == ',' && next.style == lowerCase && next.is(common) {
			return start, false
		}
		t.postcode = t.postcode || end-start >= 5 && (t.named || t.numbered && next.capitalised())
		t.numbered = true
		if s.has(end, "º") || s.has(end, "°") || s.has(end, "ª") { // a floor
			end += len("º")
		}
		return end, false
	}
	// Postcodes with letters, and ordinals: "SW1A 1AA", "5th".
	end = s.skipUpTo(start, alnum, 8)
	if end-start <= 6 && count(s.cut(start, end), digit) > 0 {
		part := s.cut(start, end)
		ordinal := s.is(start, digit) && count(part, lower) == 2 && ordinalEndings[part[len(part)-2:]]
		if !ordinal && (count(part, lower) > 0 || count(part, upper) == 0) || s.oneOf(end, "-:.") && s.is(end+1, alnum) {
			return start, false
		}
		t.postcode = t.postcode || len(part) == 3 && count(part, upper) == 2 && s.is(start, digit)
		return end, false
	}
	w := s.wordAt(start)
	switch {
	case w.letters == 0, s.oneOf(w.end, ":@(=_") && !w.is(unit), s.at(w.end) == '.' && s.is(w.end+1, lower), s.is(w.end, digit):
		return start, false
	case w.style == lowerCase:
		if w.is(particle|unit|street|strasse|numbering) || s.joinsCorner(start) || !w.is(stop|common) && (anyCase || !t.postcode) || anyCase && !w.is(stop) {
			return w.end, !w.is(street) || t.parts == 0
		}
		return start, false
	case w.is(stop) && (w.style != upperCase || w.letters > 2) && s.at(start) != 'S' && !s.is(w.end+1, digit), w.is(title) && !w.is(way) && w.style == titleCase,
		w.cue != noCue && w.cue < cueOther && w.letters > 2 && !w.is(unit), w.cue == cueBirth, w.cue == cueGreeting && w.letters > 2:
		return start, false
	}
	t.named, t.dated = t.named || w.letters > 2, t.dated || w.is(month)
	return w.end, false
}

// joinsCorner reports whether the "and" of "the corner of Oak and Main" is at i.
func (s *scanner) joinsCorner(i int) bool {
	label := s.labels.address.end
	return s.has(i, "and ") && s.has(label-len("corner of"), "corner of") && i-label < 48
}
