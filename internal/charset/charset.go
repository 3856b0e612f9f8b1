// Package charset turns text files, as editors and spreadsheets save them, into UTF-8.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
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
	} else if isWindows1252(data) {
		data, err = decodeWindows1252(data)
	} else if !utf8.Valid(data) {
		err = notUTF8(data)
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
