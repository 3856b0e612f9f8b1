package pii

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	blank      // space or tab
	newline    // CR or LF
	quote      // " ' `
	high       // part of a character outside ASCII
	hexDigit   // 0-9 a-f A-F
	joiner     // - _
	base64Mark // + / =
	mark       // any other that the main loop stops at

	letter = lower | upper
	alnum  = letter | digit
	space  = blank | newline
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		blank: " \t", newline: "\r\n", quote: "\"'`", hexDigit: "0123456789abcdefABCDEF",
		joiner: "-_", base64Mark: "+/=", mark: "@:?=(\t\n#",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := utf8.RuneSelf; b < len(table); b++ {
		table[b] = high
	}
	return table
}()

// A text can be read past either end, where it holds zeros.
type text string

func (t text) at(i int) byte {
	if uint(i) < uint(len(t)) {
		return t[i]
	}
	return 0
}

func (t text) is(i int, c class) bool { return classes[t.at(i)]&c != 0 }

func (t text) oneOf(i int, set string) bool {
	c := t.at(i)
	for j := range len(set) {
		if set[j] == c {
			return true
		}
	}
	return false
}

func (t text) has(i int, prefix string) bool {
	return uint(i) <= uint(len(t)) && strings.HasPrefix(string(t[i:]), prefix)
}

func (t text) cut(start, end int) string {
	start, end = max(start, 0), min(end, len(t))
	if start < end {
		return string(t[start:end])
	}
	return ""
}

// skip returns the end of the run of bytes of class c that begins at i.
func (t text) skip(i int, c class) int { return t.skipUpTo(i, c, len(t)) }

// skipUpTo is skip for a place that may be looked at from many others: the
// limit keeps the scan linear.
func (t text) skipUpTo(i int, c class, limit int) int {
	for end := i + limit; i < end && t.is(i, c); {
		i++
	}
	return i
}

// back returns the start of the run of class c that ends at i, within a limit.
func (t text) back(i int, c class, limit int) int {
	for start := i - limit; i > start && t.is(i-1, c); {
		i--
	}
	return i
}

func count(s string, c class) (n int) {
	for i := range len(s) {
		if classes[s[i]]&c != 0 {
			n++
		}
	}
	return n
}

// A style is the way that a word is capitalised.
type style uint8

const (
	lowerCase style = iota
	titleCase       // also a single capital
	upperCase
	mixedCase
)

// A word is a run of letters, in any script that has capitals.
type word struct {
	start, end int
	hash       hash
	meaning
	style   style
	letters int32
}

func (w word) capitalised() bool { return w.style == titleCase || w.style == upperCase }

// longestWord is the most bytes that are read as one word.
const longestWord = 64

// wordAt reads the word that begins at start. It is empty if none does.
func (s *scanner) wordAt(start int) word {
	w := word{start: start, end: start}
	var (
		h        hasher
		capitals int32
	)
	for uint(w.end) < uint(len(s.text)) && w.end-start < longestWord {
		if c := s.text[w.end]; c-'a' < 26 {
			h, w.end, w.letters = h.with(rune(c)), w.end+1, w.letters+1
			continue
		}
		r, size := rune(s.at(w.end)), 1
		c := classes[r]
		if c == high {
			r, size = utf8.DecodeRuneInString(string(s.text[w.end:]))
			if w.letters > 0 && r >= 0x300 && r < 0x370 { // a combining accent
				w.end += size
				continue
			}
			c = classOf(r)
		}
		if c&letter == 0 {
			break
		}
		if c&upper != 0 {
			capitals++
			if w.letters == 0 {
				w.style = titleCase
			} else {
				w.style = mixedCase
			}
		}
		h, w.end, w.letters = h.with(s.lex.fold(r)), w.end+size, w.letters+1
	}
	if capitals > 1 && capitals == w.letters {
		w.style = upperCase
	}
	if w.letters > 0 {
		w.hash = h.sum()
		w.meaning = s.lex.lookup(w.hash)
	}
	return w
}

// wordBefore reads the word that ends at end. It is empty if none does.
func (s *scanner) wordBefore(end int) word {
	if start := s.back(end, letter|high, longestWord); start < end {
		if w := s.wordAt(start); w.end == end {
			return w
		}
	}
	return word{start: end, end: end}
}

func classOf(r rune) class {
	switch {
	case r >= 0x590 && r < 0x1E00, r >= 0x2000:
		return 0
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	}
	return 0
}

// endings holds the endings of words, by their last byte.
type endings [256][]string

func newEndings(list string) *endings {
	var e endings
	for ending := range strings.FieldsSeq(list) {
		last := ending[len(ending)-1]
		e[last] = append(e[last], ending)
	}
	return &e
}

// endsIn reports whether a word has one of the endings, and more before it.
func (t text) endsIn(w word, e *endings) bool {
	for _, ending := range e[t.at(w.end-1)] {
		if from := w.end - len(ending); from > w.start && t[from] == ending[0] && t.has(from, ending) {
			return true
		}
	}
	return false
}

// set makes a constant table of the words in list.
func set(list string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(list) {
		members[member] = true
	}
	return members
}
