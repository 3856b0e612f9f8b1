package wire

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// skeleton returns JSON without the text of its long values, which is valid if and only if the whole is.
// Those are most of a request, and can be checked eight bytes at a time, where a parser takes one.
func skeleton(document []byte) []byte {
	const long = 64
	var out []byte
	copied := 0
	for at := 0; ; {
		quote := bytes.IndexByte(document[at:], '"')
		if quote < 0 {
			break
		}
		start := at + quote + 1
		size, ok := ValidText(document[start:])
		if !ok {
			break
		}
		at = start + size + 1
		// A key stays, since it may be given twice.
		if size >= long && !bytes.HasPrefix(bytes.TrimLeft(document[at:], " \t\r\n"), []byte(":")) {
			out, copied = append(out, document[copied:start]...), at-1
		}
	}
	if out == nil {
		return document
	}
	return append(out, document[copied:]...)
}

// ValidText returns the size of a string's text, up to its closing quote, unless JSON forbids something in it.
func ValidText(text []byte) (size int, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < len(text); i++ {
		for ; i+8 < len(text); i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			quotes, backslashes := word^ones*'"', word^ones*'\\'
			// Subtracting sets the high bit of a byte that was lower than what is taken away.
			if ((word-ones*' ')|(quotes-ones)|(backslashes-ones))&^word&highs != 0 {
				break
			}
		}
		for i+1 < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
			i++
		}
		switch rest := text[i+1:]; {
		case text[i] == '"':
			return i, true
		case text[i] != '\\' || len(rest) == 0:
			return 0, false
		case strings.IndexByte(`nt"\/rbf`, rest[0]) >= 0:
			i++
		case rest[0] == 'u' && len(rest) > 4 && len(bytes.TrimLeft(rest[1:5], "0123456789abcdefABCDEF")) == 0:
			i += 5
		default:
			return 0, false
		}
	}
	return 0, false
}
