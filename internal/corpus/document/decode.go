// Package document reads the bytes of one file: its text, its date and its sections.
// It touches no disk.
package document

import (
	"bytes"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"osr/internal/charset"
)

// SniffSize is how much of a file's start IsText needs.
const SniffSize = 8 << 10

// combiningStart is the first byte of the accents that macOS, among others, writes apart from their letters.
const combiningStart = 0xCC

// colourCode would join the word that follows it in a log.
var colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)

// IsText reports whether a file that starts with head holds text.
func IsText(head []byte) bool {
	head = head[:min(len(head), SniffSize)]
	if wide := utf16Of(head); wide != nil {
		head, _ = wide.NewDecoder().Bytes(head) // The decoder replaces what it cannot read.
	}
	return bytes.IndexByte(head, 0) < 0 && !bytes.HasPrefix(head, []byte("%PDF-"))
}

// Decode returns a file's text as UTF-8 with \n for line ends, or false for a
// binary file. The text may share memory with raw.
func Decode(raw []byte) (text []byte, ok bool) {
	if !IsText(raw) {
		return nil, false
	}
	if wide := utf16Of(raw); wide != nil {
		text, _ = wide.NewDecoder().Bytes(raw)
	} else {
		text = charset.Mend(raw)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if bytes.IndexByte(text, combiningStart) >= 0 {
		text = norm.NFC.Bytes(text)
	}
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colourCode.ReplaceAll(text, nil)
	}
	if bytes.IndexByte(text, '\r') < 0 {
		return text, true
	}
	if bytes.IndexByte(text, '\n') < 0 {
		return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), true
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), true
}

// utf16Of recognises UTF-16 by its byte-order mark or, without one, by a start in ASCII.
func utf16Of(raw []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(raw, []byte{0xFF, 0xFE}) || startsWide(raw, 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte{0xFE, 0xFF}) || startsWide(raw, 1):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// startsWide reports whether most of the first pairs of bytes hold a printable
// character at the given side and zero at the other.
func startsWide(raw []byte, side int) bool {
	pairs, printable := min(len(raw)/2, 32), 0
	for i := range pairs {
		if c := raw[2*i+side]; raw[2*i+1-side] == 0 && (c >= ' ' || c == '\n' || c == '\r' || c == '\t') {
			printable++
		}
	}
	return pairs >= 2 && 4*printable >= 3*pairs
}
