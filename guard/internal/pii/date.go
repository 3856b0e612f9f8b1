package pii

// numericDate returns the end of n if it is a date, and adds it if it is one of
// birth. Whatever it is, a date is no phone number or ID.
func (s *scanner) numericDate(n number) int {
	date := s.cut(n.start, n.end)
	if year, ok := parseDate(date); ok {
		s.addDate(n.start, n.end, year)
		return n.end
	}
	// Without separators, only a label tells a date from any other number.
	if n.groups > 1 || s.distance(s.labels.birth, n.start) > 0 {
		return 0
	}
	switch {
	case len(date) == 8 && isYear(date[:4]):
		return s.addDate(n.start, n.end, value(date[:4]))
	case len(date) == 8 && isYear(date[4:]), len(date) == 4 && isYear(date) && s.labels.birth.cue == cueBirth:
		return s.addDate(n.start, n.end, value(date[len(date)-4:]))
	}
	return 0
}

// parseDate reads a date such as 1980-03-12 or 12.3.80, and returns its year as written.
func parseDate(date string) (year int64, ok bool) {
	t := text(date)
	first := t.skipUpTo(0, digit, 4)
	second := t.skipUpTo(first+1, digit, 2)
	if first == 0 || second == first+1 || !t.oneOf(first, "-/.") || t.at(second) != t[first] ||
		second+1 == len(t) || t.skipUpTo(second+1, digit, 4) != len(t) {
		return 0, false
	}
	a, b, c := date[:first], value(date[first+1:second]), date[second+1:]
	if len(a) == 4 {
		return value(a), len(c) <= 2 && (isDay(value(c), b) || isDay(b, value(c)))
	}
	return value(c), len(a) <= 2 && len(c)%2 == 0 && (isDay(value(a), b) || isDay(b, value(a)))
}

func startsWithDate(s string) bool {
	const size = len("1980-03-12")
	_, ok := parseDate(s[:min(len(s), size)])
	return ok && len(s) >= size && !text(s).is(size, digit)
}

func isDay(day, month int64) bool { return day >= 1 && day <= 31 && month >= 1 && month <= 12 }

func isYear[T string | []byte](digits T) bool { return value(digits) >= 1900 && value(digits) < 2100 }

// writtenDate reads the date around a month's name, as in "March 12th, 1980",
// "12. März 1980" and "12 de marzo de 1980", and returns its end or 0.
func (s *scanner) writtenDate(m word) int {
	start, hasDay := m.start, false
	for _, link := range [...]string{" ", ". ", "-", "/", " de ", "th ", "st ", "nd ", "rd ", "er ", "th of ", "st of ", "nd of ", "rd of "} {
		at := m.start - len(link)
		if day := s.back(at, digit, 3); day < at && at-day <= 2 && s.has(at, link) {
			start, hasDay = day, true
		}
	}
	end, year := m.end, int64(0)
	for range 2 {
		from := s.dateLinkEnd(end)
		to := s.skipUpTo(from, digit, 5)
		switch size := to - from; {
		case year != 0:
		case size == 4, size == 2 && hasDay && s.at(to) != ':':
			end, year = to, value(s.cut(from, to))
		case size > 0 && size <= 2 && !hasDay:
			end, hasDay = s.skipUpTo(to, lower, 2), true
		}
	}
	if !hasDay && year == 0 {
		return 0
	}
	if !hasDay && s.distance(s.labels.birth, start) > 2 {
		return end
	}
	s.forgetNamesFrom(start)
	return s.addDate(start, end, year)
}

func (s *scanner) dateLinkEnd(at int) int {
	for _, link := range [...]string{" de ", " of ", " the ", ", ", ". ", " ", "-", "/", ","} {
		if s.has(at, link) {
			return at + len(link)
		}
	}
	return at
}

// addDate adds a date if it may be one of birth, and returns its end.
func (s *scanner) addDate(start, end int, year int64) int {
	distance := s.distance(s.labels.birth, start)
	after := s.wordAt(s.skipUpTo(end, blank|mark, 2))
	switch {
	case year >= 100 && year < 1900, year >= 2100:
	case distance <= 7 && s.labels.birth.cue == cueBirth && year > 0:
		s.labels.birth = label{}
		s.add(start, end, DateOfBirth, certain, "a date labelled as one of birth")
	case distance <= 5, s.has(end, " (") && after.cue == cueBirth:
		s.labels.birth = label{}
		s.add(start, end, DateOfBirth, plausible, "the date on which somebody was born")
	case year >= 1920 && year < 2010 && !s.labelled(cueOther, start, 1) && s.at(end+3) != ':':
		s.add(start, end, DateOfBirth, possible, "a date long ago, near other personal data")
	}
	return end
}
