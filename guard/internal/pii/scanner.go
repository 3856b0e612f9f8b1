package pii

import (
	"cmp"
	"unicode/utf8"
)

// A scanner makes one pass over a text.
type scanner struct {
	text
	lex *lexicon

	words      int  // words and values so far, fillers aside
	previous   hash // of the latest word, if a pair may begin with it
	prevEnd    int
	labels     labels
	table      table
	nameEnd    int // no name begins before it
	spelled    spelled
	encodedEnd int // Base64 before it has been looked at

	blocks []block
	whole  mood

	candidates []candidate
	names      []name
	chain      chain // kept here to spare an allocation for each number
}

func newScanner(content string) *scanner {
	return &scanner{
		text:   text(content),
		lex:    sharedLexicon(),
		blocks: make([]block, len(content)/blockSize+1),
		table:  table{next: len(content)},
	}
}

func (s *scanner) run() {
	t := s.text
	for i := s.skim(0); i < len(t); i = s.skim(i) {
		switch c := classes[t[i]]; {
		case c&(alnum|high|mark) == 0:
			i++
		case i >= s.table.next:
			i = s.enterCell(i)
		case c&(letter|high) != 0:
			i = max(s.word(i), i+1)
		case c&digit != 0:
			i = max(s.number(i), i+1)
		default:
			i = max(s.mark(i), i+1)
		}
	}
}

// mark reads the punctuation at i, and returns where to read on.
func (s *scanner) mark(i int) int {
	switch s.at(i) {
	case '@':
		return s.email(i, i+1)
	case ':':
		if s.has(i, "://") {
			return s.urlWithPassword(i)
		}
		return s.ipv6(i)
	case '?':
		// A run of them at the start of a line is what a lost character leaves.
		if !s.is(i+1, alnum) && !s.oneOf(i-1, "?\n") && i > 0 {
			s.note(toneQuestion, i)
		}
	case '#':
		s.numbered(i)
	case '=':
		if s.at(i+1) == ' ' && s.oneOf(i-1, " :=!+<>") {
			s.note(toneSyntax, i)
		}
	case '(':
		if s.is(i-1, letter) && !s.is(i+1, digit) {
			s.note(toneSyntax, i)
		}
	case '\t':
		// Indentation, unless it is that of JSON.
		end := s.skip(i, blank)
		if (s.at(i-1) == '\n' || s.at(i+1) == '\t') && !s.oneOf(0, "{[") {
			s.note(toneSyntax, i)
		}
		return end
	case '\n':
		if s.has(i+1, "//") {
			s.note(toneSyntax, i)
		}
	}
	return i + 1
}

// piece reads a word, or one hump of a camelCase name.
func (s *scanner) piece(start int) word {
	t, i := s.text, start
	var h hasher
	for ; i < len(t) && t[i]-'A' < 26; i++ {
		if i > start && t.is(i+1, lower) && t.is(i+2, lower) { // "IPAddress"
			break
		}
		h = h.with(rune(t[i] | 0x20))
	}
	capitals := i - start
	for ; i < len(t) && t[i]-'a' < 26; i++ {
		h = h.with(rune(t[i]))
	}
	if t.at(i) >= utf8.RuneSelf {
		return s.wordAt(start)
	}
	return word{start, i, h.sum(), s.lex.lookup(h.sum()), style(min(capitals, int(upperCase))), int32(i - start)}
}

// pairUp returns the meaning that a word has after the previous one.
func (s *scanner) pairUp(previous, current hash, alone meaning) meaning {
	m := s.lex.lookup(pair(previous, current))
	return meaning{alone.traits | m.traits&box, cmp.Or(m.cue, alone.cue), cmp.Or(m.tone, alone.tone)}
}

// word reads the word at start, and returns where to read on.
func (s *scanner) word(start int) int {
	first := !s.is(start-1, alnum) // not the second hump of a name in code
	if first && s.mayBeginKey(start) {
		if end := s.key(start); end > start {
			return end
		}
	}
	w := s.piece(start)
	if w.end == start {
		_, size := utf8.DecodeRuneInString(string(s.text[start:]))
		return start + size
	}
	if w.is(endsPair) && s.previous != 0 && start-s.prevEnd <= 2 {
		w.meaning = s.pairUp(s.previous, w.hash, w.meaning)
	}
	s.previous, s.prevEnd = 0, w.end
	if w.is(beginsPair) {
		s.previous = w.hash
	}

	// Letters that run into digits are a code, unless they are its label.
	if s.is(w.end, digit) || w.style == upperCase && s.at(w.end) == '-' && s.is(w.end+1, digit) {
		numberedField := w.is(common) && !s.is(w.end+1, alnum) // "address1"
		switch {
		case first && w.style != mixedCase && !s.oneOf(start-1, "+/") && (w.cue == cueID || w.cue == cueHolder): // "MRN-1027523"
			s.announce(w.cue, w.start)
			return s.code(w.end)
		case !numberedField && (!first || w.cue == noCue || w.letters < 3):
			return s.code(w.end)
		}
	}
	if first && start >= s.nameEnd && s.mayBeginName(&w) {
		s.name(start, w.is(title))
	}
	if !w.is(filler) {
		s.words++
	}
	if w.tone != noTone && (w.tone != tonePersonal || w.style != upperCase) { // "US"
		s.note(w.tone, start)
	}
	if w.cue != noCue || w.is(eventful) || !w.is(common|stop) {
		return s.follow(w, first)
	}
	return w.end
}

// follow looks for the values that a word announces or is a part of.
func (s *scanner) follow(w word, first bool) int {
	if w.is(numbering) {
		s.numbered(w.start)
	}
	end := w.end
	if w.cue != noCue {
		s.findHeader(w)
		end = s.announce(w.cue, w.end)
	}
	if end > w.end || !first || s.is(w.end, letter) {
		return end
	}
	switch {
	case w.is(month):
		end = s.writtenDate(w)
	case w.is(digitWord):
		end = s.spelledDigit(w)
	case w.is(atWord):
		end = s.disguisedEmail(w)
	default:
		end = s.addressAround(w)
	}
	return max(end, w.end)
}
