// Package charset turns text files, as editors and spreadsheets save them, into UTF-8.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// An Error is a place in a file whose text could only be guessed at.
type Error struct {
	Line      int
	What, Fix string
}

func (e *Error) Error() string { return e.What + "; " + e.Fix }

// Decode reads UTF-8, UTF-16, UTF-32 or Windows-1252. It returns UTF-8 with no
// byte-order mark, in which every line ends in \n alone. Its error is an *Error.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) || bytes.HasPrefix(data, []byte("\x1F\x8B")) {
		return nil, &Error{1, "the file is a workbook or an archive, and not text", "save it as CSV UTF-8, or unpack it"}
	}
	var err error
	if wide := wideEncoding(data); wide != nil {
		data, err = decodeWide(data, wide)
	} else if !utf8.Valid(data) {
		data, err = decodeWindows1252(data)
	}
	if err != nil {
		return nil, err
	}
	if i := bytes.IndexByte(data, 0); i >= 0 {
		return nil, unreadable(data[:i], "a zero byte is not text")
	}
	return plainLines(bytes.TrimPrefix(data, []byte(byteOrderMark))), nil
}

// DecodeFile is Decode with an error that reads "name:line: cause".
func DecodeFile(name string, data []byte) ([]byte, error) {
	text, err := Decode(data)
	if unreadable, ok := errors.AsType[*Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, unreadable.Line, err)
	}
	return text, err
}

func plainLines(text []byte) []byte {
	if !bytes.Contains(text, []byte("\r")) {
		return text
	}
	// The first comes of writing CRLF to a file that Windows has opened for text.
	return []byte(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(text)))
}

func unreadable(before []byte, what string) error {
	return &Error{1 + bytes.Count(plainLines(before), []byte("\n")), what, "save the file as UTF-8"}
}

// wideEncoding knows UTF-16 and UTF-32 by their mark, or UTF-16 by the zero in a first letter from ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case starts("\xFF\xFE\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xFE\xFF"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xFF\xFE"), len(data) > 1 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xFE\xFF"), starts("\x00"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

func decodeWide(data []byte, wide encoding.Encoding) ([]byte, error) {
	text, err := wide.NewDecoder().Bytes(data)
	// The decoder replaces what is broken, which shows when the text is encoded again.
	if again, _ := wide.NewEncoder().Bytes(text); err != nil || !bytes.Equal(again, data) {
		before, _, _ := bytes.Cut(text, []byte(string(utf8.RuneError)))
		return nil, unreadable(before, "a character is broken or cut short")
	}
	return text, nil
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
	isLower := func(i int) bool { return i >= 0 && i < len(data) && 'a' <= data[i] && data[i] <= 'z' }
	run := 0
	for i, b := range data {
		if run++; b < utf8.RuneSelf {
			run = 0
			continue
		}
		if _, size := utf8.DecodeRune(data[i:]); size > 1 {
			return nil, unreadable(data[:validPrefix(data)], "this line is not UTF-8, though other text in the file is")
		}
		inWord := isLower(i-1) && isLower(i+1)
		if run > longestRun || strings.IndexByte(undefined, b) >= 0 || inWord && strings.IndexByte(neverInWords, b) >= 0 {
			return nil, unreadable(data[:i], fmt.Sprintf("the byte 0x%02X here fits neither UTF-8 nor Windows-1252", b))
		}
	}
	return charmap.Windows1252.NewDecoder().Bytes(data)
}

// validPrefix returns how many bytes at the start are UTF-8.
func validPrefix(data []byte) int {
	_, valid, _ := encoding.UTF8Validator.Transform(make([]byte, len(data)), data, true) // The error only says that it stopped.
	return valid
}
