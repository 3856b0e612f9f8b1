// Package phrase finds many literal phrases at once, as whole words, in time
// that does not depend on how many there are.
package phrase

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPieces is the most words and marks that a phrase may have. It bounds the
// work at each place of a text.
const MaxPieces = 64

// A Set maps phrases to values. The zero Set is empty and tells cases apart.
// Any run of white space matches any other.
type Set[V any] struct {
	AnyCase bool

	next   map[edge]int // a trie whose root is 0
	values map[int]V
	first  [256]bool // the bytes that a phrase may begin with
}

type edge struct {
	from  int
	piece string
}

// A Match is an occurrence of a phrase.
type Match[V any] struct {
	Start, End int
	Value      V
}

// Add adds a phrase, and reports false if it is blank or longer than MaxPieces.
// A phrase that is added twice keeps its first value.
func (s *Set[V]) Add(phrase string, value V) bool {
	var pieces []string
	for rest := strings.TrimSpace(phrase); rest != ""; {
		size := pieceSize(rest)
		pieces = append(pieces, s.key(rest[:size]))
		if len(pieces) > MaxPieces {
			return false
		}
		rest = rest[size:]
	}
	if len(pieces) == 0 {
		return false
	}
	if s.next == nil {
		s.next, s.values = map[edge]int{}, map[int]V{}
	}
	s.first[pieces[0][0]] = true
	node := 0
	for _, piece := range pieces {
		step := edge{node, piece}
		node = s.next[step]
		if node == 0 {
			node = len(s.next) + 1
			s.next[step] = node
		}
	}
	if _, known := s.values[node]; !known {
		s.values[node] = value
	}
	return true
}

// All yields the leftmost longest matches in text, which do not overlap.
func (s *Set[V]) All(text string) iter.Seq[Match[V]] {
	return func(yield func(Match[V]) bool) {
		for at := 0; at < len(text) && s.next != nil; {
			if c := text[at]; s.first[c] || s.AnyCase && (c >= utf8.RuneSelf || s.first[c|0x20]) {
				if match := s.longest(text, at); match.End > at {
					if !yield(match) {
						return
					}
					at = match.End
					continue
				}
			}
			at += pieceSize(text[at:])
		}
	}
}

func (s *Set[V]) longest(text string, start int) (match Match[V]) {
	for at, node := start, 0; at < len(text); {
		size := pieceSize(text[at:])
		node = s.next[edge{node, s.key(text[at : at+size])}]
		if node == 0 {
			break
		}
		at += size
		if value, ok := s.values[node]; ok {
			match = Match[V]{start, at, value}
		}
	}
	return match
}

func (s *Set[V]) key(piece string) string {
	switch {
	case isSpace(piece[0]):
		return " "
	case s.AnyCase:
		return strings.ToLower(piece)
	}
	return piece
}

// pieceSize measures the word, run of white space or single mark that begins text.
func pieceSize(text string) int {
	if isSpace(text[0]) {
		return len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	}
	for i, r := range text {
		if inWord(r) {
			continue
		}
		if i == 0 {
			_, i = utf8.DecodeRuneInString(text)
		}
		return i
	}
	return len(text)
}

// inWord leaves out the scripts that put no spaces between words: there, each
// character is a piece.
func inWord(r rune) bool {
	const firstIdeograph = 0x2E80
	return r < firstIdeograph && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
