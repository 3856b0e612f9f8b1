package chat

import (
	"fmt"
	"reflect"
	"testing"

	"osr/internal/sse"
	"osr/internal/wire"
)

func chunk(text, end string) sse.Event {
	return sse.Event{Data: fmt.Appendf(nil, `{"id":"a","choices":[{"index":0,"delta":{"content":"%s"}}]%s`, text, end)}
}

func TestAChunkLikeTheLastNeedsNoParsing(t *testing.T) {
	for first, next := range map[string]string{"}": "}", `,"obfuscation":"a"}`: `,"obfuscation":"bcd"}`} {
		s := after(t, first)
		if text, ok := s.usual.match(chunk(`\"caf\u00e9\"`, next).Data); text != `"café"` || !ok {
			t.Errorf("after a chunk that ends in %s, the next has the text %q, %t", first, text, ok)
		}
	}
}

// after returns a stream that has had two chunks with that end.
func after(t *testing.T, end string) *stream {
	s := API{}.NewStream(&wire.Request{}, nil).(*stream)
	for range 2 {
		if _, err := s.Next(chunk("word ", end), nil); err != nil {
			t.Skip("no chunk ends so")
		}
	}
	return s
}

// FuzzPattern holds a stream that knows a pattern to one that parses every chunk.
func FuzzPattern(f *testing.F) {
	const padded = `,"obfuscation":"a"}`
	for _, seed := range [][3]string{
		{"}", `a\n\ud83d`, "}"}, {"}", `a","refusal":"no`, "}"}, {"}", `a\`, "}"}, {"}", "a", "}}"}, {"}", "a\x01", "}"},
		{padded, "", `,"obfuscation":""}`}, {padded, "a", `,"obfuscation":"b","error":"down"}`}, {padded, "a", `,"obfuscation":"b\"}`},
	} {
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, first, text, end string) {
		quick, slow := after(t, first), after(t, first)
		slow.usual = pattern{}
		got, gotErr := quick.Next(chunk(text, end), nil)
		want, wantErr := slow.Next(chunk(text, end), nil)
		if !reflect.DeepEqual([]any{got, gotErr, quick.Answer()}, []any{want, wantErr, slow.Answer()}) {
			t.Errorf("by the pattern: %v, %+v; parsed: %v, %+v", gotErr, quick.Answer(), wantErr, slow.Answer())
		}
	})
}
