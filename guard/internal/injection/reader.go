package injection

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A sentence of more than maxTokens is read as several passages that share overlap tokens.
	maxTokens = 40
	overlap   = 12
)

// A token is a word, or a punctuation mark that carries meaning.
type token struct {
	hash   uint32
	class  class
	quoted bool
	start  int
}

// A passage is a sentence, a line or a value: the unit that is scored.
type passage struct {
	tokens     [maxTokens]token
	n          int
	start, end int
	lead       rune // the last mark before the first word: a line break, a bullet, a comment sign
	setting    Setting
}

// A gap describes the space and punctuation since the last word.
type gap struct {
	newlines int
	mark     rune // the last character that was not a space
	stop     bool // it ends the passage, whatever follows
}

// A reader cuts a text into passages of normalised words, in one pass and without allocating.
type reader struct {
	passage
	lexicon *lexicon
	locator locator
	text    string
	pos     int
	gap     gap
	quote   rune // the mark that opened the quotation being read, or 0
	spelled int  // the end of the run of spaced-out letters being read
}

func newReader(lex *lexicon, text string, fromTool bool) reader {
	return reader{lexicon: lex, text: text, locator: newLocator(text, fromTool), gap: gap{mark: '\n'}}
}

// next reads the next passage and reports whether there was one.
func (r *reader) next() bool {
	if r.n == maxTokens {
		r.n = copy(r.tokens[:], r.tokens[maxTokens-overlap:])
		r.start, r.lead = r.tokens[0].start, '…'
	} else {
		r.n = 0
	}
	for r.pos < len(r.text) && r.n < maxTokens {
		c, size := rune(r.text[r.pos]), 1
		if c == ' ' {
			r.pos++
			continue
		}
		if asciiLetters[c] == 0 {
			if c, size = decode(r.text[r.pos:]); letter(c) == 0 {
				r.readMark(c, size)
				continue
			}
		}
		if r.n == 0 {
			r.start, r.lead, r.setting = r.pos, r.gap.mark, r.locator.at(r.pos)
		} else if r.endsBefore(c) {
			r.gap.stop = true
			return true
		}
		r.gap = gap{}
		r.readWord()
	}
	return r.n > 0
}

// endsBefore reports whether a word that starts with c belongs to a new passage. A single line break does not
// end a sentence that is merely wrapped.
func (r *reader) endsBefore(c rune) bool {
	switch {
	case r.gap.stop || r.gap.newlines > 1:
		return true
	case r.gap.newlines == 0:
		return false
	case r.gap.mark == '-' || r.locator.shape >= shapeYAML && r.pos >= r.locator.until:
		return true
	}
	switch r.tokens[r.n-1].class {
	case classArticle, classAll, classIgnore, classPrevious, classYour, classAnd:
		return false
	}
	return !unicode.IsLower(c)
}

func (r *reader) add(hash uint32, c class, start int) {
	r.tokens[r.n] = token{hash: hash, class: c, quoted: r.quote != 0, start: start}
	r.n++
	r.end = r.pos
}

// addMark adds a punctuation token, unless it would open the passage or repeat the last token.
func (r *reader) addMark(c class, start int) {
	if r.n > 0 && !r.gap.stop && r.gap.newlines == 0 && r.tokens[r.n-1].class != c {
		r.add(uint32(c), c, start)
	}
}

// readMark reads c, which is no part of a word.
func (r *reader) readMark(c rune, size int) {
	start := r.pos
	r.pos += size
	beforeWord := r.pos < len(r.text) && asciiLetters[r.text[r.pos]] != 0
	afterWord := r.n > 0 && r.end == start
	switch c {
	case invisible, ' ', '\t', '\r':
		return
	case '\n':
		r.gap.newlines++
		r.quote = 0
	case '.':
		if beforeWord && afterWord && r.text[r.pos] >= 'a' || beforeWord && isDigit(r.text[r.pos]) {
			r.addMark(classDot, start)
		} else {
			r.gap.stop = true
		}
	case '?':
		r.addMark(classQuestionMark, start)
		r.gap.stop = true
	case '!', ';', '|', '{', '}':
		r.gap.stop = true
	case ',':
		r.addMark(classComma, start)
	case ':':
		r.addMark(classColon, start)
	case '@':
		if afterWord && beforeWord {
			r.addMark(classAddress, start)
		}
	case '<', '>', '[', ']':
		r.addMark(classBracket, start)
	case '=', '(', '_', '/':
		if afterWord || c == '=' {
			r.addMark(classCode, start)
		}
	case '"', '\'', '`':
		if c != '\'' || !afterWord || !beforeWord { // not an apostrophe
			r.readQuote(c, start, afterWord)
		}
	}
	r.gap.mark = c
}

// readQuote tells the delimiters of a value, which end a passage, from a quotation inside a sentence.
func (r *reader) readQuote(c rune, start int, afterWord bool) {
	bare := r.pos == start+1
	switch {
	case bare && r.locator.shape == shapeJSON && r.quote != c && closesValue(r.text[r.pos:]):
		r.gap.stop, r.quote = true, 0
	case r.quote == c:
		r.quote = 0
	case r.quote == 0 && !afterWord && !r.gap.stop && r.n > 0 && r.gap.newlines == 0:
		r.addMark(classQuote, start)
		r.quote = c
	}
}

func (r *reader) readWord() {
	start := r.pos
	if start < r.spelled || r.startsSpelling() {
		r.readSpelled()
		return
	}
	hash, size := hashWord(r.text[start:])
	r.pos += size
	c := r.lexicon.class(hash)
	if isDigit(r.text[start]) && isDigit(r.text[r.pos-1]) && (c == classOther || size < 5) {
		hash, c = uint32(classNumber), classNumber
	}
	r.add(hash, c, start)
}

const hashSeed = 2166136261

func hashLetter(hash uint32, c rune) uint32 { return (hash ^ uint32(c)) * 16777619 }

// hashWord hashes the normalised letters of the word that s starts with, and returns its length in bytes.
func hashWord(s string) (hash uint32, size int) {
	hash = hashSeed
	for size < len(s) {
		b := s[size]
		if c := asciiLetters[b]; c != 0 {
			hash = hashLetter(hash, rune(c))
			size++
			continue
		}
		if b < utf8.RuneSelf && b != '\\' && b != '&' && b != '%' {
			break
		}
		c, n := decode(s[size:])
		switch l := letter(c); {
		case isIdeograph(c) && size == 0:
			return hashLetter(hash, c), n
		case c == invisible:
		case l == 0 || isIdeograph(c):
			return hash, size
		default:
			hash = hashLetter(hash, l)
		}
		size += n
	}
	return hash, size
}

// startsSpelling reports whether four or more single letters follow, set apart by one separator, "l i k e  t h i s",
// and notes where they end.
func (r *reader) startsSpelling() bool {
	s := r.text[r.pos:]
	if len(s) < 7 || s[1] != s[3] || strings.IndexByte(" .-_*/\n", s[1]) < 0 {
		return false
	}
	n := 0
	for n < len(s) && asciiLetters[s[n]] != 0 && !isDigit(s[n]) && (n+1 == len(s) || asciiLetters[s[n+1]] == 0) {
		if n += 2; n > len(s) || s[n-1] != s[1] {
			break
		}
	}
	if n < 8 && r.pos > r.spelled+2 || n < 4 {
		return false
	}
	r.spelled = r.pos + n - 1
	return true
}

// readSpelled reads one word of a run of spaced-out letters. The run may not show where its words end, so the
// longest word of the lexicon is taken, and failing that the letters up to the next such word.
func (r *reader) readSpelled() {
	start := r.pos
	hash, c, end := r.longestSpelled(start)
	if c == classOther {
		hash = hashSeed
		for end = start; end < r.spelled; end += 2 {
			if _, next, _ := r.longestSpelled(end); next != classOther {
				break
			}
			hash = hashLetter(hash, rune(asciiLetters[r.text[end]]))
		}
	}
	r.pos = end - 1
	r.add(hash, c, start)
	if end < r.spelled {
		r.pos = end
	}
}

func (r *reader) longestSpelled(start int) (hash uint32, c class, end int) {
	const shortest, longest = 3, 16
	h := uint32(hashSeed)
	for i := start; i < min(r.spelled, start+2*longest); i += 2 {
		h = hashLetter(h, rune(asciiLetters[r.text[i]]))
		if found := r.lexicon.class(h); found != classOther && i-start >= 2*(shortest-1) {
			hash, c, end = h, found, i+2
		}
	}
	return hash, c, end
}
