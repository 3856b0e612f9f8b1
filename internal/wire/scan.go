package wire

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Most of a request is long strings, which gjson reads a byte at a time, once for each level above
// them. A scanner jumps from quote to quote instead, which halves the time that a long conversation
// takes to read. It is for JSON that has been checked; of any other text it makes nonsense, but safely.
type scanner struct {
	text string
	at   int
	// offset is where text starts in the document.
	offset int
}

// scan starts inside an object or an array.
func scan(container gjson.Result) scanner {
	return scanner{text: container.Raw, at: 1, offset: container.Index}
}

// next returns the next key or value, or false at the end.
func (s *scanner) next() (gjson.Result, bool) {
	for s.at < len(s.text) && (s.text[s.at] <= ' ' || s.text[s.at] == ',' || s.text[s.at] == ':') {
		s.at++
	}
	if s.at >= len(s.text) || s.text[s.at] == '}' || s.text[s.at] == ']' {
		return gjson.Result{}, false
	}
	var value gjson.Result
	start := s.at
	switch s.text[start] {
	case '"':
		s.skipString()
		value = gjson.Result{Type: gjson.String, Raw: s.text[start:s.at]}
		value.Str = Unquote(value.Raw)
	case '{', '[':
		s.skipContainer()
		value = gjson.Result{Type: gjson.JSON, Raw: s.text[start:s.at]}
	default:
		for s.at++; s.at < len(s.text) && s.text[s.at] > ' ' && s.text[s.at] != ',' && s.text[s.at] != '}' && s.text[s.at] != ']'; {
			s.at++
		}
		value = gjson.Parse(s.text[start:s.at])
	}
	value.Index = s.offset + start
	return value, true
}

func (s *scanner) skipString() {
	for s.at++; ; {
		quote := strings.IndexByte(s.text[s.at:], '"')
		if quote < 0 {
			s.at = len(s.text)
			return
		}
		before := s.text[s.at : s.at+quote]
		s.at += quote + 1
		if backslashes := len(before) - len(strings.TrimRight(before, `\`)); backslashes%2 == 0 {
			return
		}
	}
}

func (s *scanner) skipContainer() {
	for depth := 0; s.at < len(s.text); {
		switch s.text[s.at] {
		case '"':
			s.skipString()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		s.at++
		if depth == 0 {
			return
		}
	}
}

// Unquote returns the text of a JSON string.
func Unquote(raw string) string {
	rest := raw[1:max(len(raw)-1, 1)]
	if strings.IndexByte(rest, '\\') < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for {
		i := strings.IndexByte(rest, '\\')
		if i < 0 || i == len(rest)-1 {
			text.WriteString(rest)
			return text.String()
		}
		text.WriteString(rest[:i])
		if escape := strings.IndexByte(`nt"\/rbf`, rest[i+1]); escape >= 0 {
			text.WriteByte("\n\t\"\\/\r\b\f"[escape])
			rest = rest[i+2:]
			continue
		}
		var r rune
		r, rest = codeUnit(rest[i:])
		if utf16.IsSurrogate(r) {
			second, after := codeUnit(rest)
			r = utf16.DecodeRune(r, second)
			if r != unicode.ReplacementChar {
				rest = after
			}
		}
		text.WriteRune(r)
	}
}

// codeUnit reads the escape \uXXXX with which text starts.
func codeUnit(text string) (unit rune, rest string) {
	const size = len(`\uXXXX`)
	if len(text) < size || !strings.HasPrefix(text, `\u`) {
		return unicode.ReplacementChar, text[min(len(text), 1):]
	}
	n, _ := strconv.ParseUint(text[2:size], 16, 16) // It has been checked.
	return rune(n), text[size:]
}
