package match

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A needle is a literal, found by one of its bytes: the search for one byte runs on vectors.
type needle struct {
	text       []byte
	ignoreCase bool
	// anchor is the byte to look for, and offset its place in the text.
	anchor byte
	offset int
	// other is the place of a second byte, if paired: then the two are looked for together, in any case.
	other  int
	paired bool
	// class stands in for all that, if it is not nil.
	class *class
}

// commonCharacters are those of English and code, from the least common to the most.
const commonCharacters = "zqjx210_-/\")(,.kvbywgpfmucdlhrsnioate "

// needlesFor returns a needle for each case of the text's rarest character. The few
// characters whose other case has another length, such as the Kelvin sign, match only themselves.
func needlesFor(text string, ignoreCase bool) []needle {
	var rarest rune
	end, least := 0, len(commonCharacters)
	for i, r := range text {
		seen := r
		if ignoreCase {
			seen = unicode.ToLower(r)
		}
		if rank := strings.IndexRune(commonCharacters, seen); rank < least {
			_, size := utf8.DecodeRuneInString(text[i:])
			rarest, end, least = r, i+size, rank
		}
	}
	if end == 0 {
		return []needle{{class: &class{}}} // An empty text is found nowhere.
	}
	needles := []needle{{text: []byte(text), ignoreCase: ignoreCase, anchor: text[end-1], offset: end - 1}}
	if n := &needles[0]; least >= strings.IndexByte(commonCharacters, 'k') && len(text) > 1 {
		// Every character is common, and so in ASCII. The search for one would stop every few bytes.
		if n.paired = true; n.offset < len(text)/2 {
			n.other = len(text) - 1
		}
		return needles
	}
	for r := unicode.SimpleFold(rarest); ignoreCase && r != rarest; r = unicode.SimpleFold(r) {
		if other, spelt := needles[0], string(r); len(spelt) == utf8.RuneLen(rarest) {
			other.anchor = spelt[len(spelt)-1]
			needles = append(needles, other)
		}
	}
	return needles
}

// index returns the first place of the needle at or after from, or the text's length.
func (n *needle) index(text []byte, from int) int {
	if n.class != nil {
		return n.class.index(text, from)
	}
	for last := len(text) - len(n.text); from <= last; from++ {
		var i int
		if n.paired {
			i = indexPair(text[from+n.offset:last+n.offset+1], text[from+n.other:], n.anchor, n.text[n.other])
		} else {
			i = bytes.IndexByte(text[from+n.offset:last+n.offset+1], n.anchor)
		}
		if i < 0 {
			break
		}
		from += i
		// Most places differ in their first or last letter, which takes no call to see.
		here, end := text[from:][:len(n.text)], len(n.text)-1
		if differ(here[0], n.text[0]) || differ(here[end], n.text[end]) {
			continue
		}
		if n.ignoreCase && bytes.EqualFold(here, n.text) || bytes.Equal(here, n.text) {
			return from
		}
	}
	return len(text)
}

// indexPair returns the first i at which first[i] is a and second[i] is b, but for
// the bit of their case, or -1. It rules out sixteen places at a time.
func indexPair(first, second []byte, a, b byte) int {
	const ones, highs, lower = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	as, bs := uint64(a)*ones|lower, uint64(b)*ones|lower
	second = second[:len(first)]
	i, order := 0, binary.LittleEndian
	for ; i+16 <= len(first); i += 16 {
		f, s := (*[16]byte)(first[i:]), (*[16]byte)(second[i:])
		x := ((order.Uint64(f[:8]) | lower) ^ as) | ((order.Uint64(s[:8]) | lower) ^ bs)
		y := ((order.Uint64(f[8:]) | lower) ^ as) | ((order.Uint64(s[8:]) | lower) ^ bs)
		if ((x-ones)&^x|(y-ones)&^y)&highs != 0 { // A byte of x or y is zero.
			break
		}
	}
	for ; i < len(first); i++ {
		if !differ(first[i], a) && !differ(second[i], b) {
			return i
		}
	}
	return -1
}

// differ reports bytes that are not one character in any case.
func differ(a, b byte) bool { return b < utf8.RuneSelf && (a^b)&^('a'-'A') != 0 }

// A class has 1 for each of its bytes.
type class [256]byte

func (c *class) size() int { return bytes.Count(c[:], []byte{1}) }

func (c *class) index(text []byte, from int) int {
	rest := text[from:]
	for len(rest) >= 8 && c[rest[0]]|c[rest[1]]|c[rest[2]]|c[rest[3]]|c[rest[4]]|c[rest[5]]|c[rest[6]]|c[rest[7]] == 0 {
		rest = rest[8:]
	}
	for len(rest) > 0 && c[rest[0]] == 0 {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}
