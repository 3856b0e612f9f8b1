// Package match finds the lines of a text that hold a word, a literal or a regular expression.
//
// Package regexp reads some tens of megabytes a second, so it is shown only the
// lines that hold a literal, or one of a few characters, which every match must have.
package match

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Pattern is something to look for. It is safe for concurrent use.
type Pattern struct {
	// needles are literals of which a matching line holds at least one. With none, any line may match.
	needles []needle
	// Beyond that, a match starts a word, ends one or satisfies an expression.
	startsWord, endsWord bool
	expression           *regexp.Regexp
}

// Literal matches the text anywhere.
func Literal(text string, ignoreCase bool) *Pattern {
	return &Pattern{needles: needlesFor(text, ignoreCase)}
}

// Word matches, in any case, a whole word or else any word that starts so.
func Word(word string, whole bool) *Pattern {
	p := Literal(word, true)
	p.startsWord, p.endsWord = true, whole
	return p
}

// Regexp matches an expression in the syntax of package regexp against each line.
func Regexp(expression string, ignoreCase bool) (*Pattern, error) {
	if _, err := syntax.Parse(expression, syntax.Perl); err != nil {
		return nil, err // Before the flag is added, so that the error quotes only what the user wrote.
	}
	if ignoreCase {
		expression = "(?i)" + expression
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	literals := required(tree)
	p := &Pattern{expression: compiled}
	if literals == nil {
		if class := requiredClass(tree); class != nil {
			p.needles = []needle{{class: class}}
		}
	}
	for _, literal := range literals {
		p.needles = append(p.needles, needlesFor(string(literal.Rune), literal.Flags&syntax.FoldCase != 0)...)
	}
	return p, nil
}

// required returns literals of which every match holds one, or nil if it knows of none.
func required(re *syntax.Regexp) []*syntax.Regexp {
	var literals []*syntax.Regexp
	switch re.Op {
	case syntax.OpLiteral:
		return []*syntax.Regexp{re}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if these := required(part); shortest(these) > shortest(literals) {
				literals = these
			}
		}
	case syntax.OpAlternate:
		for _, branch := range re.Sub {
			these := required(branch)
			if these == nil {
				return nil
			}
			literals = append(literals, these...)
		}
	}
	return literals
}

// requiredClass returns the smallest class of ASCII characters of which every match holds one, or nil.
func requiredClass(re *syntax.Regexp) (smallest *class) {
	switch {
	case re.Op == syntax.OpCharClass && len(re.Rune) > 0 && slices.Max(re.Rune) < utf8.RuneSelf:
		smallest = &class{}
		for span := range slices.Chunk(re.Rune, 2) {
			for r := span[0]; r <= span[1]; r++ {
				smallest[r] = 1
			}
		}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		for _, part := range re.Sub {
			if c := requiredClass(part); c != nil && (smallest == nil || c.size() < smallest.size()) {
				smallest = c
			}
		}
	}
	return smallest
}

func shortest(literals []*syntax.Regexp) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
}

// A Match is the first match in a line. Its fields are offsets in the text.
type Match struct {
	LineStart, At, LineEnd int
}

// Lines yields a match for each line that has one.
func (p *Pattern) Lines(text []byte) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		next := slices.Repeat([]int{-1}, len(p.needles))
		for from := 0; from < len(text); {
			at := p.candidate(text, from, next)
			if at == len(text) {
				return
			}
			if p.startsWord && !p.isWord(text, at) {
				from = at + 1
				continue
			}
			m := Match{LineStart: bytes.LastIndexByte(text[:at], '\n') + 1, At: at, LineEnd: len(text)}
			if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
				m.LineEnd = at + n
			}
			from = m.LineEnd + 1
			if p.expression != nil {
				span := p.expression.FindIndex(text[m.LineStart:m.LineEnd])
				if span == nil {
					continue
				}
				m.At = m.LineStart + span[0]
			}
			if !yield(m) {
				return
			}
		}
	}
}

// candidate returns the first place at or after from where a needle stands, or
// the text's length. next remembers where each was last found.
func (p *Pattern) candidate(text []byte, from int, next []int) int {
	if len(p.needles) == 0 {
		return from
	}
	for i := range p.needles {
		if next[i] < from {
			next[i] = p.needles[i].index(text, from)
		}
	}
	return slices.Min(next)
}

func (p *Pattern) isWord(text []byte, at int) bool {
	before, _ := utf8.DecodeLastRune(text[:at])
	after, _ := utf8.DecodeRune(text[at+len(p.needles[0].text):])
	return !InWord(before) && (!p.endsWord || !InWord(after))
}

// InWord reports whether r continues a word of a script that puts spaces between words.
func InWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !Unspaced(r)
}

// Unspaced reports whether r belongs to a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}
