package match

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Text is what patterns are matched against. Using one for text after text saves memory.
type Text struct {
	plain, folded []byte
}

// Reset makes t stand for a text in UTF-8.
func (t *Text) Reset(text []byte) { t.plain, t.folded = text, t.folded[:0] }

// lower returns the text in lower case, with every character at the same offset.
func (t *Text) lower() []byte {
	if len(t.folded) != len(t.plain) {
		t.folded = slices.Grow(t.folded[:0], len(t.plain))[:len(t.plain)]
		fold(t.folded, t.plain)
	}
	return t.folded
}

// fold lowers ASCII eight bytes at a time. It leaves alone the few characters,
// such as the Kelvin sign, whose other case has another length.
func fold(to, from []byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for len(from) > 0 {
		for len(from) >= 8 && len(to) >= 8 {
			word := binary.LittleEndian.Uint64(from)
			if word&highs != 0 {
				break
			}
			capitals := (word + (0x80-'A')*ones) &^ (word + (0x7F-'Z')*ones) & highs
			binary.LittleEndian.PutUint64(to, word|capitals>>2)
			to, from = to[8:], from[8:]
		}
		r, size := utf8.DecodeRune(from)
		if lower := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(lower) == size {
			utf8.EncodeRune(to, lower)
		} else {
			copy(to, from[:size])
		}
		to, from = to[size:], from[size:]
	}
}

// A needle is a literal, found by its rarest byte: the search for one byte runs on vectors.
type needle struct {
	text   []byte
	rarest int
}

// commonBytes are those of English and code, from the least common to the most.
const commonBytes = "zqjx210_-/\")(,.kvbywgpfmucdlhrsnioate\xd0\xd1 "

func newNeedle(text string, folded bool) needle {
	n := needle{text: []byte(text)}
	if folded {
		fold(n.text, []byte(text))
	}
	for i, b := range n.text {
		if strings.IndexByte(commonBytes, b) < strings.IndexByte(commonBytes, n.text[n.rarest]) {
			n.rarest = i
		}
	}
	return n
}

// index returns the first place of the needle at or after from, or the text's length.
func (n needle) index(text []byte, from int) int {
	for len(n.text) > 0 && from+len(n.text) <= len(text) {
		i := bytes.IndexByte(text[from+n.rarest:], n.text[n.rarest])
		if i < 0 {
			break
		}
		from += i
		if bytes.HasPrefix(text[from:], n.text) {
			return from
		}
		from++
	}
	return len(text)
}
