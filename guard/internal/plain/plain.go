// Package plain reads text as a model would: escapes decoded, invisible
// characters dropped and look-alikes folded. It remembers the way back, so that
// a value found in the plain text can be masked in the source.
package plain

import (
	"html"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text is the plain reading of a source text.
type Text struct {
	Content string
	shifts  []shift
}

// A shift is a place from which the plain text and the source run in step again.
type shift struct {
	plain, source int
	hidden        bool // it follows a dropped character
}

// dropped stands for a character that a reader does not see.
const dropped rune = -1

// Read returns the plain reading of source. It allocates only if the two differ.
func Read(source string) Text {
	var (
		out    strings.Builder
		shifts []shift
		copied int  // source[:copied] is in out
		last   rune // the latest replacement
	)
	for i := nextSpecial(source, 0); i < len(source); i = nextSpecial(source, i) {
		r, size, escaped := decode(source[i:])
		afterLatin := i > copied && isLatin(rune(source[i-1])) || i == copied && isLatin(last)
		folded := fold(r, afterLatin, source[i+size:])
		if escaped || folded != r {
			if copied == 0 {
				out.Grow(len(source))
			}
			out.WriteString(source[copied:i])
			if folded != dropped {
				out.WriteRune(folded)
			}
			copied, last = i+size, folded
			shifts = append(shifts, shift{out.Len(), copied, folded == dropped})
		}
		i += size
	}
	if copied == 0 {
		return Text{Content: source}
	}
	out.WriteString(source[copied:])
	return Text{Content: out.String(), shifts: shifts}
}

// Source returns the place in the source of Content[start:end], with the
// invisible characters on both sides of it. It never splits an escape.
func (t Text) Source(start, end int) (int, int) { return t.offset(start, false), t.offset(end, true) }

func (t Text) offset(plain int, pastHidden bool) int {
	n := sort.Search(len(t.shifts), func(i int) bool {
		s := t.shifts[i]
		return s.plain > plain || s.plain == plain && s.hidden && !pastHidden
	})
	if n == 0 {
		return plain
	}
	return t.shifts[n-1].source + plain - t.shifts[n-1].plain
}

// special marks the bytes that may begin an escape or a look-alike.
var special = func() (table [256]byte) {
	for c := range table {
		if c >= utf8.RuneSelf || c == '\\' || c == '%' || c == '&' {
			table[c] = 1
		}
	}
	return table
}()

func nextSpecial(s string, i int) int {
	for ; i+4 <= len(s); i += 4 {
		if four := s[i : i+4]; special[four[0]]|special[four[1]]|special[four[2]]|special[four[3]] != 0 {
			break
		}
	}
	for i < len(s) && special[s[i]] == 0 {
		i++
	}
	return i
}

// decode returns the first character of s and the bytes that it takes.
func decode(s string) (r rune, size int, escaped bool) {
	switch s[0] {
	case '\\':
		return backslash(s)
	case '%':
		r, size = percent(s)
	case '&':
		r, size = entity(s)
	}
	if size > 0 {
		return r, size, true
	}
	r, size = utf8.DecodeRuneInString(s)
	return r, size, false
}

// backslash reads a JSON escape. A run of backslashes counts as one, because
// JSON is often quoted in JSON.
func backslash(s string) (r rune, size int, escaped bool) {
	rest := strings.TrimLeft(s, `\`)
	run := len(s) - len(rest)
	if rest != "" {
		if i := strings.IndexByte(`nrt"/`, rest[0]); i >= 0 {
			return rune("\n\r\t\"/"[i]), run + 1, true
		}
		if run%2 == 1 && (rest[0] == 'b' || rest[0] == 'f') {
			return ' ', run + 1, true
		}
	}
	r, ok := hex(rest, "u", 4)
	if !ok {
		return '\\', run, run > 1
	}
	size = run + 5
	if low, ok := hex(s[size:], s[:run+1], 4); ok && utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * size, true
		}
	}
	return r, size, true
}

// percent reads a character of a URL, such as %40 or %C3%A9.
func percent(s string) (r rune, size int) {
	var buf [utf8.UTFMax]byte
	for n := range buf {
		b, ok := hex(s[3*n:], "%", 2)
		if !ok || b < ' ' {
			break
		}
		buf[n] = byte(b)
		if r, _ := utf8.DecodeRune(buf[:n+1]); r != utf8.RuneError {
			return r, 3 * (n + 1)
		}
	}
	return 0, 0
}

// entity reads a character of HTML, such as &#64; or &eacute;.
func entity(s string) (r rune, size int) {
	const longest = len("&#x10FFFF;")
	end := strings.IndexByte(s[:min(len(s), longest)], ';') + 1
	if end == 0 {
		return 0, 0
	}
	decoded := html.UnescapeString(s[:end])
	if r, n := utf8.DecodeRuneInString(decoded); n == len(decoded) {
		return r, end
	}
	return 0, 0
}

// hex reads a number of so many hexadecimal digits after prefix.
func hex(s, prefix string, digits int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits {
		return 0, false
	}
	for _, c := range []byte(s[:digits]) {
		if (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'f') {
			return 0, false
		}
	}
	n, err := strconv.ParseInt(s[:digits], 16, 32)
	return rune(n), err == nil
}

// Cyrillic and Greek letters, and the Latin ones that they pass for.
var twins = func() map[rune]rune {
	const latin = "aeopcyxijsdhABEKMHOPCTXIJSoavABEZHIKMNOPTYX"
	table := map[rune]rune{}
	for i, r := range []rune("аеорсухіјѕԁһАВЕКМНОРСТХІЈЅοανΑΒΕΖΗΙΚΜΝΟΡΤΥΧ") {
		table[r] = rune(latin[i])
	}
	return table
}()

// fold returns the character that r passes for.
func fold(r rune, afterLatin bool, rest string) rune {
	switch {
	case r < 0xA0, r >= 0xC0 && r < 0x370, r >= 0x3040 && r < 0xA000:
		return r
	case r >= 0x370 && r < 0x530:
		// Russian and Greek words stay as they are; only mixed ones are folded.
		if afterLatin || leadsToLatin(rest) {
			if twin, ok := twins[r]; ok {
				return twin
			}
		}
		return r
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r >= '‐' && r <= '–', r == '−':
		return '-'
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”', r == '„':
		return '"'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r), r >= 0xFE00 && r <= 0xFE0F, r == 0x20E3:
		return dropped
	case r >= '𝟎' && r <= '𝟿':
		return '0' + (r-'𝟎')%10
	case r >= '٠' && r <= '٩', r >= '۰' && r <= '۹':
		return '0' + r&0xF
	}
	return r
}

// leadsToLatin reports whether a Latin letter follows within the same word.
func leadsToLatin(s string) bool {
	const reach = 8
	for i, r := range s {
		if r < utf8.RuneSelf || i > reach {
			return isLatin(r)
		}
	}
	return false
}

func isLatin(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
