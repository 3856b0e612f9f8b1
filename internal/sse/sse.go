// Package sse reads and writes server-sent events as the HTML standard defines them.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// ErrTooLarge means that an event exceeded the reader's limit.
var ErrTooLarge = errors.New("an event is larger than the limit")

// An Event is a message, or a comment that keeps a connection alive.
type Event struct {
	Name    string
	Data    []byte
	Comment bool
}

// KeepAlive returns a comment of osr's own. A provider's may hold anything.
func KeepAlive() Event { return Event{Comment: true, Data: []byte("keep-alive")} }

// IsKeepAlive reports whether the event only keeps a connection alive, as a comment or Anthropic's ping does.
func (e Event) IsKeepAlive() bool {
	return e.Comment || e.Name == "ping" || len(bytes.TrimSpace(e.Data)) == 0
}

// Append appends the event in its wire form.
func (e Event) Append(to []byte) []byte {
	prefix := "data: "
	if e.Comment {
		prefix = ": "
	} else if e.Name != "" {
		to = append(append(append(to, "event: "...), e.Name...), '\n')
	}
	for line := range bytes.SplitSeq(e.Data, []byte("\n")) {
		to = append(append(append(to, prefix...), line...), '\n')
	}
	return append(to, '\n')
}

// A Reader returns each event of a stream as soon as it is whole.
type Reader struct {
	lines   *bufio.Scanner
	limit   int
	started bool
	afterCR bool
	scanned int // How much of the pending line is known to hold no line end.
}

// NewReader returns a reader of events of at most limit bytes each.
func NewReader(stream io.Reader, limit int) *Reader {
	r := &Reader{lines: bufio.NewScanner(stream), limit: limit}
	r.lines.Buffer(nil, limit+len("data: \r\n"))
	r.lines.Split(r.splitLine)
	return r
}

// splitLine ends a line at LF, CR or CRLF, without waiting to see what follows a CR.
func (r *Reader) splitLine(data []byte, _ bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, r.scanned)
	i := lineEnd(data[from:])
	if i < 0 {
		r.scanned = len(data)
		return 0, nil, nil
	}
	end := from + i
	r.afterCR, r.scanned = data[end] == '\r', 0
	return end + 1, data[start:end], nil
}

// lineEnd is bytes.IndexAny for CR and LF, but quicker.
func lineEnd(data []byte) int {
	const step = 512 // Bounds the search for the one that the stream does not use.
	for from := 0; from < len(data); from += step {
		part := data[from:min(from+step, len(data))]
		line, _, hasLF := bytes.Cut(part, []byte("\n"))
		if line, _, hasCR := bytes.Cut(line, []byte("\r")); hasLF || hasCR {
			return from + len(line)
		}
	}
	return -1
}

// Next returns the next event, or io.EOF. An event that the stream's end cuts short is dropped.
func (r *Reader) Next() (Event, error) {
	var event Event
	for r.lines.Scan() {
		line := r.lines.Bytes()
		if !r.started {
			line, r.started = bytes.TrimPrefix(line, []byte("\uFEFF")), true
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0 && event.Data != nil:
			event.Data = event.Data[:len(event.Data)-1]
			return event, nil
		case len(line) == 0:
			event.Name = ""
		case len(field) == 0 && event.Data == nil && event.Name == "":
			return Event{Comment: true, Data: bytes.Clone(value)}, nil
		case string(field) == "event":
			event.Name = string(value)
		case string(field) == "data":
			if len(event.Data)+len(value) > r.limit {
				return Event{}, ErrTooLarge
			}
			event.Data = append(append(slices.Grow(event.Data, len(value)+1), value...), '\n')
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Event{}, ErrTooLarge
	case err != nil:
		return Event{}, err
	}
	return Event{}, io.EOF
}
