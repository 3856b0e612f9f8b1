package charset

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// In Windows-1252, an accented letter and the punctuation after it can form a
// sequence that is also UTF-8: "ß…" is a digit of the N'Ko script. This file tells the two apart.

const (
	// marks are … ‹ ‘ ’ “ ” – — › « ® » and the no-break space.
	marks = "\x85\x8B\x91\x92\x93\x94\x96\x97\x9B\xAB\xAE\xBB\xA0"
	// oddCapitals are É Í Ò Ó Ö Ú Ü. In UTF-8 they start phonetic signs, and letters of scripts that do not join Latin words.
	oddCapitals = "\xC9\xCD\xD2\xD3\xD6\xDA\xDC"
	sharpS      = 0xDF
	// signStart starts such signs as ® and » in UTF-8, which may follow any word.
	signStart = 0xC2
)

// Mend returns UTF-8 for text in UTF-8, Windows-1252 or a mix of the two, and refuses nothing. It may return data itself.
func Mend(data []byte) []byte {
	western := isWindows1252(data)
	if !western && utf8.Valid(data) {
		return data
	}
	text := make([]byte, 0, len(data)+len(data)/8)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if western || size == 1 {
			r, size = charmap.Windows1252.DecodeByte(data[0]), 1
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	return text
}

// isWindows1252 reports whether data goes beyond ASCII, and nothing in it is plausible as UTF-8.
func isWindows1252(data []byte) bool {
	broken, doubtful, absurd := false, false, false
	for i := skipASCII(data, 0); i < len(data); i = skipASCII(data, i) {
		_, size := utf8.DecodeRune(data[i:])
		switch before, sequence := data[:i], data[i:i+size]; {
		case size == 1:
			broken = true
		case !couldEndWord(before, sequence):
			return false
		case sequence[0] == sharpS || among(oddCapitals, sequence[0]) && endsInCapitals(before):
			absurd = true
		default:
			doubtful = true
		}
		i += size
	}
	// Where all is valid UTF-8, that has the benefit of any doubt.
	return broken || absurd && !doubtful
}

// couldEndWord reports whether a sequence of UTF-8 also reads as the last letter of a Western word, with punctuation.
func couldEndWord(before, sequence []byte) bool {
	for _, b := range sequence[1:] {
		if !among(marks, b) {
			return false
		}
	}
	var last byte
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	switch letter := sequence[0]; {
	case letter >= sharpS: // The small letters.
		return isSmall(last) || isCapital(last) || last >= utf8.RuneSelf
	case among(oddCapitals, letter):
		return !isSmall(last)
	default:
		return letter != signStart && endsInCapitals(before)
	}
}

func among(set string, b byte) bool { return strings.IndexByte(set, b) >= 0 }

func isSmall(b byte) bool { return 'a' <= b && b <= 'z' }

func isCapital(b byte) bool { return 'A' <= b && b <= 'Z' || 0xC0 <= b && b < sharpS }

func endsInCapitals(text []byte) bool {
	n := len(text)
	return n >= 2 && isCapital(text[n-1]) && isCapital(text[n-2])
}

// skipASCII returns the first index from i on whose byte is not ASCII. It takes eight at a time, since grep reads every file through it.
func skipASCII(data []byte, i int) int {
	for i+8 <= len(data) && binary.LittleEndian.Uint64(data[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(data) && data[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// decodeWindows1252 refuses what looks more like another encoding, since almost any bytes can be read as this one.
func decodeWindows1252(data []byte) ([]byte, error) {
	const (
		undefined = "\x81\x8D\x8F\x90\x9D"
		// These are letters in the code pages of DOS and the old Mac, and here would not stand within a word.
		neverInWords = "\x82\x83\x84\x86\x87\x88\x89\x8A\x8B\x8C\x8E\x93\x94\x98\x9B\x9F"
		// Other scripts come as long runs of bytes beyond ASCII. Western European words do not.
		longestRun = 4
	)
	run := 0
	for i, b := range data {
		if b < utf8.RuneSelf {
			run = 0
			continue
		}
		if !among(marks, b) {
			run++
		}
		inWord := i > 0 && i+1 < len(data) && isSmall(data[i-1]) && isSmall(data[i+1])
		if run > longestRun || among(undefined, b) || inWord && among(neverInWords, b) {
			return nil, unreadable(data[:i], fmt.Sprintf("the byte 0x%02X here fits neither UTF-8 nor Windows-1252", b))
		}
	}
	return charmap.Windows1252.NewDecoder().Bytes(data)
}

// notUTF8 is the error for data that has both UTF-8 and other bytes.
func notUTF8(data []byte) error {
	_, valid, _ := encoding.UTF8Validator.Transform(make([]byte, len(data)), data, true) // The error only says that it stopped.
	return unreadable(data[:valid], "this line is not UTF-8, though other text in the file is")
}
