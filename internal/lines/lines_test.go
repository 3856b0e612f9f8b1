package lines_test

import (
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"osr/internal/lines"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	want := map[int]string{1: `{"a": "é😀"}`, 4: long, 5: "no end"}
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		file, got := transform.NewReader(strings.NewReader(want[1]+"\r\n\r\n \t\n"+long+"\nno end"), saved.NewEncoder()), map[int]string{}
		err := lines.Read("rows", file, func(number int, line []byte) error {
			got[number] = string(line)
			return nil
		})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%v gives %.20v, %v", saved, got, err)
		}
	}
}

func TestAnErrorNamesItsLineAndEndsTheReading(t *testing.T) {
	bad, visits := errors.New("bad row"), 0
	err := lines.Read("rows", strings.NewReader("\n\na\nb\n"), func(int, []byte) error {
		visits++
		return bad
	})
	if !errors.Is(err, bad) || err.Error() != "rows:3: bad row" || visits != 1 {
		t.Errorf("the error is %v, after %d lines", err, visits)
	}
}

func TestALineThatAFailedReadCutsShortIsNotHandedOn(t *testing.T) {
	var got []string
	err := lines.Read("rows", io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrClosedPipe)), func(_ int, line []byte) error {
		got = append(got, string(line))
		return nil
	})
	if !errors.Is(err, io.ErrClosedPipe) || len(got) != 1 {
		t.Errorf("got %q, %v; want one line and the error", got, err)
	}
}
