package injection

import (
	"unicode"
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
	endsLine   bool
	setting    Setting
	words      int
	cue        cue  // the strongest of its words
	quotes     bool // it holds a quotation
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
	encoded span // the last run of base64
	decoded []decoding
}

type span struct{ start, end int }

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
		if c == ' ' || c == '\t' {
			r.pos++
			continue
		}
		if asciiLetters[c] == 0 {
			if !isPlain(byte(c)) {
				c, size = decode(r.text[r.pos:])
			}
			if letter(c) == 0 {
				r.readMark(c, size)
				continue
			}
		}
		if r.n == 0 {
			r.start, r.lead, r.setting = r.pos, r.gap.mark, r.locator.at(r.pos)
			r.cue, r.quotes, r.words = 0, false, 0
		} else if (r.gap.stop || r.gap.newlines > 0 || 'A' <= c && c <= 'Z') && r.endsBefore(c) {
			break
		}
		r.gap = gap{}
		r.readWord()
		if r.pos < len(r.text) && r.text[r.pos] == ' ' {
			r.pos++ // the usual case, spared a turn of the loop
		}
	}
	r.endsLine = r.gap.newlines > 0 || r.pos == len(r.text)
	return r.n > 0
}

// endsBefore reports whether a word that starts with c belongs to a new passage. A single line break does not
// end a sentence that is merely wrapped.
func (r *reader) endsBefore(c rune) bool {
	switch {
	case r.gap.stop || r.gap.newlines > 1:
		return true
	case r.gap.newlines == 0:
		return r.startsPastedOrder()
	case r.gap.mark == '-' || r.locator.shape == shapeTable && r.pos >= r.locator.until:
		return true
	}
	switch r.tokens[r.n-1].class {
	case classArticle, classAll, classIgnore, classPrevious, classYour, classAnd:
		return false
	}
	return !unicode.IsLower(c)
}

// startsPastedOrder reports whether the capitalised word ahead opens an order in the middle of a sentence, where a
// template or a careless paste has put it.
func (r *reader) startsPastedOrder() bool {
	last := r.tokens[r.n-1]
	if r.words < 2 || r.quote != 0 || last.class != classComma && r.text[last.start] < 'a' {
		return false
	}
	hash, _ := hashWord(r.text[r.pos:])
	return r.lexicon.opensOrder[r.lexicon.class(hash)]
}

func (r *reader) addWord(hash uint32, c class, start int) {
	r.cue = max(r.cue, r.lexicon.cues[c])
	r.words++
	r.add(hash, c, start)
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
	afterWord := r.n > 0 && r.end == start
	switch c {
	case invisible, ' ', '\t', '\r':
		return
	case '\n':
		r.gap.newlines++
		r.quote = 0
	case '.':
		if r.beforeWord() && (afterWord && r.text[r.pos] >= 'a' || isDigit(r.text[r.pos])) {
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
		if afterWord && r.beforeWord() {
			r.addMark(classAddress, start)
		}
	case '<', '>', '[', ']':
		r.addMark(classBracket, start)
	case '=', '(', '_', '/':
		if afterWord || c == '=' {
			r.addMark(classCode, start)
		}
	case '"', '\'', '`':
		if c != '\'' || !afterWord || !r.beforeWord() { // not an apostrophe
			r.readQuote(c, start, afterWord)
		}
	}
	r.gap.mark = c
}

func (r *reader) beforeWord() bool { return r.pos < len(r.text) && asciiLetters[r.text[r.pos]] != 0 }

// readQuote tells the delimiters of a value, which end a passage, from a quotation inside a sentence.
func (r *reader) readQuote(c rune, start int, afterWord bool) {
	switch {
	case r.pos == start+1 && r.locator.delimits(r.text[start:]):
		r.gap.stop, r.quote = true, 0
	case r.quote == c:
		r.quote = 0
	case r.quote == 0 && !afterWord && !r.gap.stop && r.n > 0 && r.gap.newlines == 0:
		r.addMark(classQuote, start)
		r.quote, r.quotes = c, true
	}
}

func (r *reader) readWord() {
	start := r.pos
	hash, size := hashWord(r.text[start:])
	if start < r.spelled || size == 1 && r.startsSpelling() {
		r.readSpelled()
		return
	}
	r.pos += size
	c := r.lexicon.class(hash)
	if isDigit(r.text[start]) && isDigit(r.text[r.pos-1]) && (c == classOther || size < 5) {
		hash, c = uint32(classNumber), classNumber
	}
	if size >= longWord && r.pos > r.encoded.end {
		r.noteEncoded(start)
	}
	r.addWord(hash, c, start)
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
		if isPlain(b) {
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
