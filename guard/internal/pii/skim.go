package pii

import "math/bits"

// skim passes over punctuation and ordinary words, which are most of any text,
// and returns the first place that needs a closer look. It does for these words
// just what scanner.word would, but reads eight letters at a time.
func (s *scanner) skim(i int) int {
	const longest = 16
	t := s.text
	for limit := min(len(t)-longest, s.table.next); i < limit; {
		c := classes[t[i]]
		if c&letter == 0 {
			if c&(digit|high|mark) != 0 {
				return i
			}
			i++
			continue
		}
		// The first letter may be a capital.
		chunk := load(t[i:]) | 0x20
		size := smallLetters(chunk)
		h := hash(0).then(chunk & (1<<(8*size) - 1))
		if size == 8 && classes[t[i+8]]&lower != 0 {
			chunk = load(t[i+8:])
			size += smallLetters(chunk)
			h = h.then(chunk & (1<<(8*size-64) - 1))
		}
		end := i + int(size)
		if next := t[end]; next != ' ' && (classes[next]&(lower|digit|high) != 0 || size == 1 || s.mayBeginKey(i)) {
			return i
		}
		m := s.lex.lookup(h)
		if m.is(endsPair) && s.previous != 0 && i-s.prevEnd <= 2 {
			m = s.pairUp(s.previous, h, m)
		}
		if !s.isOrdinary(m, c&upper != 0, end) {
			return i
		}
		s.previous, s.prevEnd = 0, end
		if m.is(beginsPair) {
			s.previous = h
		}
		if !m.is(filler) {
			s.words++
		}
		s.note(m.tone, i)
		if m.cue == cueOther {
			s.labels.number = label{cueOther, end, s.words}
		}
		i = end
		if t[i] == ' ' {
			i++
		}
	}
	return i
}

// isOrdinary reports whether the word that ends at end can neither announce a
// value nor be a part of one.
func (s *scanner) isOrdinary(m meaning, capitalised bool, end int) bool {
	notable := eventful&^way | title
	if capitalised {
		notable |= way | forename | surname
	}
	switch {
	case m.is(notable), m.cue != noCue && m.cue != cueOther, s.labels.name.words == s.words:
		return false
	case m.is(common | stop):
		return true
	}
	return !capitalised && !m.is(forename|surname) && !s.is(end+1, digit|blank) // "kerkstraat 12"
}

// load returns the first eight bytes of t, the first of them lowest.
func load(t text) uint64 {
	_ = t[7]
	return uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 |
		uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
}

// smallLetters counts the bytes from a to z that a chunk begins with. Adding to
// seven bits of each byte carries into the eighth if they are over a bound.
func smallLetters(chunk uint64) uint {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	low := chunk &^ tops
	small := (low + (0x80-'a')*ones) &^ (low + (0x7F-'z')*ones) &^ chunk
	return uint(bits.TrailingZeros64(^small&tops)) / 8
}
