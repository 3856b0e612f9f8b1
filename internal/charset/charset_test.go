package charset

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func encode(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	data, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryEncodingAndLineEndGivesTheSameText(t *testing.T) {
	const want = "prompt\nGrüße, l’été coûte 5 € – ça va?\n"
	for name, as := range map[string]encoding.Encoding{
		"UTF-8":                    unicode.UTF8,
		"UTF-8 with a mark":        unicode.UTF8BOM,
		"UTF-16 LE":                unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":                unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 LE without a mark": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16 BE without a mark": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32 LE":                utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32 BE":                utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		"Windows-1252":             charmap.Windows1252,
	} {
		for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			got, err := Decode([]byte(encode(t, as, strings.ReplaceAll(want, "\n", end))))
			if string(got) != want || err != nil {
				t.Errorf("%s with %q = %q, %v; want %q", name, end, got, err, want)
			}
		}
	}
}

func TestWhatWouldBeAGuessIsRefusedWithItsLine(t *testing.T) {
	utf16 := encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "a\nb")
	tests := []struct {
		name, data string
		line       int
		want       string
	}{
		{"a workbook", "PK\x03\x04\x14\x00", 1, "save it as CSV"},
		{"two encodings", "café\nthé\ncaf\xE9\n", 3, "not UTF-8"},
		{"a mark before Windows-1252", "\uFEFFa\r\ncaf\xE9\n", 2, "not UTF-8"},
		{"Cyrillic", encode(t, charmap.Windows1251, "a\nпривет\n"), 2, "neither UTF-8 nor Windows-1252"},
		{"Japanese", encode(t, japanese.ShiftJIS, "a\nb\nこんにちは\n"), 3, "save the file as UTF-8"},
		{"Mac Roman", encode(t, charmap.Macintosh, "a\nmétier\n"), 2, "0x8E"},
		{"DOS", encode(t, charmap.CodePage850, "a\nschön\n"), 2, "0x94"},
		{"UTF-16 cut short", utf16[:len(utf16)-1], 2, "cut short"},
		{"binary", "abc\n\x00\x01", 2, "zero byte"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := Decode([]byte(tt.data))
			var e *Error
			if !errors.As(err, &e) || e.Line != tt.line || !strings.Contains(e.Error(), tt.want) {
				t.Errorf("Decode = %q, %#v; want an error on line %d with %q", got, err, tt.line, tt.want)
			}
		})
	}
}

func TestUTF8AndWindows1252AreToldApart(t *testing.T) {
	reads := func(data, want string) {
		t.Helper()
		if got, err := Decode([]byte(data)); string(got) != want || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want %q", data, got, err, want)
		}
		if got := Mend([]byte(data)); string(got) != want {
			t.Errorf("Mend(%q) = %q, want %q", data, got, want)
		}
	}
	for _, text := range []string{
		"„Viel Spaß“ übersetzen", "Ich weiß…", "Traduis «\u00A0café\u00A0»", "«\u00A0à\u00A0»", "¿Él dijo “AQUÍ”?", "Dimmi “perché”…",
		"CAFÉ… now", "NESTLÉ’s", "“O que É”", "“MAÇÃ”", "»Gruß«",
	} {
		reads(encode(t, charmap.Windows1252, text), text)
		reads(text, text)
	}
	for _, text := range []string{"iPhone锅", "用Go写", "مرحبا", "5 PMم", "ok😀", "TΔS", "hɒt", "ɒ", "Są", "ACME®", "CÔTE", "HELLО", "ߒߞߏ", "cafe\u0301"} {
		reads(text, text)
	}
	for _, text := range []string{"用Go写", "مرحبا", "ok😀", "są", "café", "ACME®"} {
		mixed := text + "\nth\xE9"
		if got, err := Decode([]byte(mixed)); err == nil {
			t.Errorf("Decode(%q) = %q, want an error", mixed, got)
		}
		if got := Mend([]byte(mixed)); string(got) != text+"\nthé" {
			t.Errorf("Mend(%q) = %q", mixed, got)
		}
	}
}
