package sse_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"osr/internal/sse"
)

// readAll returns the events as "name|data", and comments as ":text", with the error that ended them.
func readAll(stream io.Reader, limit int) (events []string, wire []byte, err error) {
	for reader := sse.NewReader(stream, limit); ; {
		event, err := reader.Next()
		switch {
		case err != nil:
			return events, wire, err
		case event.Comment:
			events = append(events, ":"+string(event.Data))
		default:
			events = append(events, event.Name+"|"+string(event.Data))
		}
		wire = event.Append(wire)
	}
}

var streams = map[string][]string{
	"data: a\n\ndata: b\n\n":                        {"|a", "|b"},
	"data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n":     {"|a\nb", "|c"},
	"data: a\rdata: b\r\rdata: c\n\r":               {"|a\nb", "|c"},
	"data:a\n\ndata:  b: c \n\n":                    {"|a", "| b: c "},
	"data\n\ndata\ndata\n\n":                        {"|", "|\n"},
	"event: x\ndata: a\n\ndata: b\n\n":              {"x|a", "|b"},
	"data: a\nevent: x\nevent: y\n\n":               {"y|a"},
	"event: x\n\ndata: a\n\n":                       {"|a"},
	"id: 1\nretry: 5\nData: no\ndata : no\n\n":      nil,
	": ping\n\ndata: a\n: within\ndata: b\n\n":      {":ping", "|a\nb"},
	"\uFEFFdata: é\u2028\n\n\uFEFFdata: second\n\n": {"|é\u2028"},
	"\n\n\ndata: a\n\n\n\n":                         {"|a"},
	"data: a\n\ndata: cut\n":                        {"|a"},
	"data: a\n\ndata: cu":                           {"|a"},
}

func TestTheStandardAtAnySplit(t *testing.T) {
	for stream, want := range streams {
		readers := map[string]io.Reader{"byte by byte": iotest.OneByteReader(strings.NewReader(stream))}
		for i := range len(stream) {
			readers[fmt.Sprint("split at ", i)] = iotest.DataErrReader(io.MultiReader(strings.NewReader(stream[:i]), strings.NewReader(stream[i:])))
		}
		for how, reader := range readers {
			if got, _, err := readAll(reader, 100); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
				t.Errorf("%q, %s, gives %q, %v; want %q", stream, how, got, err, want)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAWholeEventWaitsForNoFurtherByte(t *testing.T) {
	for _, end := range []string{"\n\n", "\r\r", "\r\n\r", "\r\n\r\n"} {
		further := readerFunc(func([]byte) (int, error) {
			t.Errorf("the reader went on past %q", end)
			return 0, io.EOF
		})
		if event, err := sse.NewReader(io.MultiReader(strings.NewReader("data: a"+end), further), 100).Next(); string(event.Data) != "a" {
			t.Errorf("Next = %+v, %v", event, err)
		}
	}
}

func TestABrokenStreamIsNotAnEndedOne(t *testing.T) {
	got, _, err := readAll(io.MultiReader(strings.NewReader("data: a\n\ndata: b\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100)
	if !slices.Equal(got, []string{"|a"}) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v; want the whole event and then the error", got, err)
	}
}

func TestTheLimitIsOnEachEvent(t *testing.T) {
	const limit = 100_000
	full := "data: " + strings.Repeat("x", limit)
	for name, tt := range map[string]struct {
		stream string
		want   error
	}{
		"several at the limit": {strings.Repeat(full+"\r\n\r\n", 3), io.EOF},
		"one byte more":        {full + "x\n\n", sse.ErrTooLarge},
		"many short lines":     {strings.Repeat("data: x\n", limit), sse.ErrTooLarge},
		"a line with no end":   {full + full, sse.ErrTooLarge},
	} {
		if _, _, err := readAll(strings.NewReader(tt.stream), limit); !errors.Is(err, tt.want) {
			t.Errorf("%s: the error is %v, want %v", name, err, tt.want)
		}
	}
}

// FuzzReader checks that neither the size of the reads nor writing the events out again changes them.
func FuzzReader(f *testing.F) {
	for stream := range streams {
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		limit := len(stream) + 10
		want, wire, _ := readAll(bytes.NewReader(stream), limit)
		for how, reader := range map[string]io.Reader{"byte by byte": iotest.OneByteReader(bytes.NewReader(stream)), "written again": bytes.NewReader(wire)} {
			if got, _, err := readAll(reader, limit); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
				t.Errorf("%s, got %q, %v; want %q", how, got, err, want)
			}
		}
	})
}
