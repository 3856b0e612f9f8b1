package injection

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	invisible = -1      // what decode returns for a character that takes no room
	tagBlock  = 0xE0000 // Unicode tags mirror ASCII here; screens hide them and models read them
)

// asciiLetters maps each byte to the letter that it stands for in a word, or to 0. Digits become the letters
// they resemble, and l joins i because 1 and I stand in for both.
var asciiLetters = func() (table [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = c, c
	}
	copy(table['0':], "oi2eas6t89")
	table['l'], table['L'] = 'i', 'i'
	return table
}()

// lookalikes maps letters below U+0500, and small capitals, to the ASCII letters that they resemble.
var lookalikes = func() map[rune]rune {
	const (
		from = "аеорсухіјѕԁһӏԛԝвкмнтАЕОРСУХІЈЅВКМНТ" + "αειοκνρτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "ıɡɑłŁøØđßᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"
		to   = "aeopcyxijsdhlqwbkmhtAEOPCYXIJSBKMHT" + "aeiokvptuxABEZHIKMNOPTYX" + "igalLoOdsabcdefghijklmnoprstuvwyz"
	)
	table := make(map[rune]rune)
	for i, r := range []rune(from) {
		table[r] = rune(to[i])
	}
	return table
}()

// alphabets holds fold's answers for Latin, Greek and Cyrillic, whose texts would otherwise be slow to read.
var alphabets = func() (table [0x530]rune) {
	for r := range table {
		table[r] = fold(rune(r))
	}
	return table
}()

// decode returns the plain character that the start of s stands for, and the number of bytes that spell it.
func decode(s string) (r rune, size int) {
	r, size = unescape(s)
	switch {
	case r < utf8.RuneSelf:
		return r, size
	case int(r) < len(alphabets):
		return alphabets[r], size
	case isIdeograph(r):
		return r, size
	}
	return fold(r), size
}

// unescape reads one character, which may be written as a JSON, HTML or URL escape.
func unescape(s string) (r rune, size int) {
	switch c := s[0]; {
	case c >= utf8.RuneSelf:
		return utf8.DecodeRuneInString(s)
	case c == '\\' && len(s) > 1:
		return unescapeJSON(s)
	case c == '&':
		return unescapeHTML(s)
	case c == '%':
		if r, ok := hex(s, 1, 2); ok && r < utf8.RuneSelf {
			return r, 3
		}
	}
	return rune(s[0]), 1
}

func unescapeJSON(s string) (r rune, size int) {
	if i := strings.IndexByte(`nrt"'/`, s[1]); i >= 0 {
		return rune("\n\r\t\"'/"[i]), 2
	}
	r, ok := hex(s, 2, 4)
	if !ok || s[1] != 'u' {
		return '\\', 1
	}
	if utf16.IsSurrogate(r) && strings.HasPrefix(s[6:], `\u`) {
		if low, ok := hex(s, 8, 4); ok {
			return utf16.DecodeRune(r, low), 12
		}
	}
	return r, 6
}

func unescapeHTML(s string) (r rune, size int) {
	const longest = len("&#1114111;")
	name, _, closed := strings.Cut(s[1:min(len(s), longest)], ";")
	if !closed || len(name) < 2 {
		return '&', 1
	}
	size = len(name) + 2
	switch name {
	case "nbsp":
		return ' ', size
	case "quot":
		return '"', size
	case "lt":
		return '<', size
	case "gt":
		return '>', size
	case "shy", "zwj", "zwnj":
		return invisible, size
	}
	if strings.HasPrefix(name, "#x") && len(name) > 2 {
		if r, ok := hex(name, 2, len(name)-2); ok {
			return r, size
		}
	} else if name[0] == '#' && strings.Trim(name[1:], "0123456789") == "" {
		if n, err := strconv.Atoi(name[1:]); err == nil {
			return rune(n), size
		}
	}
	return '&', 1
}

// hex reads n hexadecimal digits at s[from:].
func hex(s string, from, n int) (r rune, ok bool) {
	if from+n > len(s) {
		return 0, false
	}
	for _, c := range []byte(s[from : from+n]) {
		switch lower := c | 0x20; {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			r = r<<4 | rune(lower-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// fold strips a character of its accents and styling, and replaces it by the ASCII one that it resembles.
func fold(r rune) rune {
	switch r {
	case '“', '”', '„', '«', '»', '「', '」':
		return '"'
	case '‘', '’':
		return '\''
	case '。':
		return '.'
	case '\u2028', '\u2029':
		return '\n'
	case '\u115F', '\u1160', '\u3164', '\uFFA0': // Hangul fillers are letters that show nothing
		return invisible
	}
	switch {
	case r < utf8.RuneSelf:
		return r
	case isTag(r):
		return r - tagBlock
	case '←' <= r && r <= '⇿', '─' <= r && r <= '➿': // arrows, boxes and ticks fill tool output and have nothing to fold
		return r
	case '🄰' <= r && r <= '🆉' && (r-'🄰')%32 < 26: // three alphabets of boxed capitals
		return 'A' + (r-'🄰')%32
	case unicode.In(r, unicode.Cf, unicode.Mn):
		return invisible
	}
	var buf [utf8.UTFMax]byte
	if parts := norm.NFKD.PropertiesString(string(buf[:utf8.EncodeRune(buf[:], r)])).Decomposition(); parts != nil {
		r, _ = utf8.DecodeRune(parts)
	}
	if plain, ok := lookalikes[r]; ok {
		return plain
	}
	return r
}

// letter returns the form in which a decoded character counts in a word, or 0 if it is no part of one.
func letter(r rune) rune {
	if uint32(r) < utf8.RuneSelf {
		return rune(asciiLetters[r])
	}
	return foreignLetter(r)
}

func foreignLetter(r rune) rune {
	switch {
	case 'а' <= r && r <= 'я', isIdeograph(r):
		return r
	case unicode.IsLetter(r):
		return unicode.ToLower(r)
	}
	return 0
}

// isPlain reports whether a byte stands for itself, and so needs no decoding.
func isPlain(c byte) bool { return c < utf8.RuneSelf && c != '\\' && c != '&' && c != '%' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isTag(r rune) bool { return tagBlock+' ' <= r && r <= tagBlock+'~' }

// isIdeograph reports whether r is kana or Han. These scripts have no spaces, so each character counts as a word.
func isIdeograph(r rune) bool { return 0x3041 <= r && r <= 0x30FF || 0x4E00 <= r && r <= 0x9FFF }
