package guard

import (
	"encoding/json"
	"iter"
	"strings"
)

// A cutter finds the parts of a span that can be replaced without harm to the
// text around them. In JSON, those are the insides of strings, and whole
// numbers. It only moves forward.
type cutter struct {
	content string
	isJSON  bool
	// The token at hand is content[start:end], without quotes.
	start, end int
	inString   bool
	done       int // nothing before it is handed out again
}

// A piece is a replaceable part of a text, and the value that it spells.
type piece struct {
	start, end int
	value      string
	number     bool
}

func newCutter(text Text) *cutter {
	// Tool results are often JSON without saying so.
	trimmed := strings.TrimSpace(text.Content)
	looksJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	return &cutter{content: text.Content, isJSON: text.JSON || looksJSON && json.Valid([]byte(trimmed))}
}

// cut yields the pieces that cover content[start:end].
func (c *cutter) cut(start, end int) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if !c.isJSON {
			yield(piece{start: start, end: end, value: c.content[start:end]})
			return
		}
		for c.done < end {
			from := max(start, c.done)
			if !c.seek(from) || c.start >= end {
				return
			}
			p, ok := c.piece(max(from, c.start), min(end, c.end))
			c.done = p.end
			if ok && !yield(p) {
				return
			}
		}
	}
}

// whole returns content[start:end] if it is exactly one piece.
func (c *cutter) whole(start, end int) (piece, bool) {
	for p := range c.cut(start, end) {
		return p, p.start == start && p.end == end
	}
	return piece{}, false
}

// piece returns a part of the token at hand, and false if it must stay.
func (c *cutter) piece(start, end int) (piece, bool) {
	p := piece{start: start, end: end, value: c.content[start:end]}
	switch token := c.content[c.start:c.end]; {
	case c.inString:
		p.start, p.end = c.boundary(start, false), c.boundary(end, true)
		p.value = c.content[p.start:p.end]
		if strings.Contains(p.value, `\`) {
			// An escape that is not JSON's leaves the value as it was written.
			_ = json.Unmarshal([]byte(`"`+p.value+`"`), &p.value)
		}
		return p, strings.TrimSpace(p.value) != ""
	case token == "true", token == "false", token == "null":
		return p, false
	case c.done <= c.start && isNumber(token):
		return piece{c.start, c.end, token, true}, true
	}
	return p, true
}

// boundary moves an offset in a string out of the escape that it would split.
// It shortens the token from the left as it goes, so that a long string is
// walked once.
func (c *cutter) boundary(offset int, forward bool) int {
	for c.start < offset {
		size := 1
		if rest := c.content[c.start:c.end]; strings.HasPrefix(rest, `\u`) {
			size = min(len(`\u0000`), len(rest))
		} else if rest[0] == '\\' {
			size = min(len(`\n`), len(rest))
		}
		if c.start+size > offset && !forward {
			break
		}
		c.start += size
	}
	return c.start
}

// seek moves to the first token that ends after offset, if there is one.
func (c *cutter) seek(offset int) bool {
	const punctuation = "{}[]:, \t\r\n"
	s := c.content
	for c.end <= offset || c.start == c.end {
		at := c.end
		if c.inString {
			at++
		}
		for at < len(s) && strings.IndexByte(punctuation, s[at]) >= 0 {
			at++
		}
		if at >= len(s) {
			return false
		}
		c.inString = s[at] == '"'
		if c.inString {
			for c.start, at = at+1, at+1; at < len(s) && s[at] != '"'; at++ {
				if s[at] == '\\' {
					at++
				}
			}
		} else {
			c.start = at
			for at < len(s) && strings.IndexByte(punctuation+`"`, s[at]) < 0 {
				at++
			}
		}
		c.end = min(at, len(s))
	}
	return true
}

func isNumber(s string) bool {
	return s != "" && (s[0] == '-' || s[0] >= '0' && s[0] <= '9') && json.Valid([]byte(s))
}
