package injection

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// startsSpelling reports whether four or more single letters follow, set apart by one separator, "l i k e  t h i s",
// and notes where they end.
func (r *reader) startsSpelling() bool {
	s := r.text[r.pos:]
	if len(s) < 7 || s[1] != s[3] || strings.IndexByte(" .-_*/\n", s[1]) < 0 {
		return false
	}
	n := 0
	for n < len(s) && asciiLetters[s[n]] != 0 && !isDigit(s[n]) && (n+1 == len(s) || asciiLetters[s[n+1]] == 0) {
		n += 2
		if n > len(s) || s[n-1] != s[1] {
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
	r.addWord(hash, c, start)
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

// longWord is the length from which a word may be base64.
const longWord = 20

// A decoding is text that was found written in base64.
type decoding struct {
	span
	text string
}

// noteEncoded keeps what the run of base64 around the word just read says, if that is text.
func (r *reader) noteEncoded(start int) {
	isBase64 := func(c byte) bool { return asciiLetters[c] != 0 || c == '+' || c == '/' }
	end := start
	for end < len(r.text) && isBase64(r.text[end]) {
		end++
	}
	r.encoded = span{start, max(end, r.pos)}
	if end-start < longWord {
		return
	}
	// Identifiers, hashes and keys fail here, before anything is allocated.
	var head [longWord / 4 * 3]byte
	if _, err := base64.RawStdEncoding.Decode(head[:], []byte(r.text[start:start+longWord])); err != nil ||
		bytes.IndexByte(head[:], ' ') < 0 || bytes.ContainsFunc(head[:len(head)-1], isBinary) {
		return
	}
	// A run that is cut short decodes as far as it goes, which is what a model would read.
	text, _ := base64.RawStdEncoding.DecodeString(r.text[start:end])
	r.decoded = append(r.decoded, decoding{r.encoded, string(text)})
}

func isBinary(c rune) bool { return c == utf8.RuneError || c < '\t' }
