package chat

import (
	"bytes"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// A pattern is what surrounds the text in a chunk that only adds text. Most
// chunks of a stream have the same, and so need no parsing.
type pattern struct {
	before, after []byte
	// padded says that after leads up to a last string, with which OpenAI hides the length of the text.
	padded bool
}

const padding = `,"obfuscation":"`

// patternOf takes the pattern of a valid chunk, given the string that is its text.
func patternOf(chunk []byte, text gjson.Result) pattern {
	chunk = bytes.Clone(chunk)
	p := pattern{before: chunk[:text.Index+1], after: chunk[text.Index+len(text.Raw)-1:]}
	if i := bytes.LastIndex(p.after, []byte(padding)); i >= 0 && isPadding(p.after[i+len(padding):]) {
		p.after, p.padded = p.after[:i+len(padding)], true
	}
	return p
}

// match returns the text of a chunk that has the pattern.
func (p *pattern) match(chunk []byte) (text string, ok bool) {
	rest, ok := bytes.CutPrefix(chunk, p.before)
	if !ok || p.before == nil {
		return "", false
	}
	size, ok := wire.ValidText(rest)
	if !ok {
		return "", false
	}
	end, ok := bytes.CutPrefix(rest[size:], p.after)
	if !ok || p.padded && !isPadding(end) || !p.padded && len(end) > 0 {
		return "", false
	}
	return wire.Unquote(string(chunk[len(p.before)-1 : len(p.before)+size+1])), true
}

// isPadding reports whether end is the rest of a string, and then the chunk's end.
func isPadding(end []byte) bool {
	size, ok := wire.ValidText(end)
	return ok && string(end[size:]) == `"}`
}
