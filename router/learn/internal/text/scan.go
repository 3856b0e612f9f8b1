// Package text reduces a text to hashed words and a few measures, in one pass
// and in bounded time.
package text

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
)

// A Measure is something counted in a text.
type Measure int

// Learned states refer to measures by number: add new ones at the end.
const (
	Bytes Measure = iota
	Words
	LongWords
	Numbers
	LongestNumber
	Decimals
	Lines
	Sentences
	Questions
	Commas
	Operators
	Brackets
	Nesting
	Formulas // the marks of TeX
	Syntax   // the marks of program code
	Capitals
	Foreign // bytes beyond ASCII
	Choices // lines such as "B. Paris"
	NumericChoices

	// The rest count the words of a group in cues.txt.
	Pleasantry
	Reference
	Complaint
	Editing
	Composing
	Lookup
	Explaining
	Brevity
	Depth
	Constraint
	Negation
	Arithmetic
	Mathematics
	Proof
	Programming
	Systems
	Fault
	Puzzle
	Simulation
	Specialist
	Judgement
	Action
	Everyday

	Measures int = iota
)

const (
	// maxIDs is the most word ids that a text yields.
	maxIDs = 128
	// window is how much is read at each end of a long text, where its instructions are.
	window = 1024
	// stem is how many letters of a word count, so that its forms share an id.
	stem = 6
)

// A Bag is what remains of a text.
type Bag struct {
	IDs    []uint16 // of words and pairs of words, ascending
	Counts [Measures]int
}

// Size returns a count on a logarithmic scale.
func (b *Bag) Size(m Measure) float64 {
	if b.Counts[m] == 0 {
		return 0
	}
	return math.Log(float64(1 + b.Counts[m]))
}

// Scan reads s. Beyond maxIDs it keeps the lowest ids, so that two texts
// with the same words keep the same ones.
func Scan(s string) Bag {
	var sc scanner
	if len(s) > 2*window {
		sc.scan(s[:window])
		sc.scan(s[len(s)-window:])
	} else {
		sc.scan(s)
	}
	sc.counts[Bytes] = len(s)
	ids := make([]uint16, 0, min(maxIDs, 2*sc.tokens))
	for i, set := range &sc.seen {
		for ; set != 0 && len(ids) < maxIDs; set &= set - 1 {
			ids = append(ids, uint16(i*64+bits.TrailingZeros64(set)))
		}
	}
	return Bag{IDs: ids, Counts: sc.counts}
}

type scanner struct {
	seen     [1 << 16 / 64]uint64
	counts   [Measures]int
	previous uint32
	tokens   int
	depth    int
}

func (sc *scanner) scan(s string) {
	for i := 0; i < len(s); {
		switch c := s[i]; {
		case c == ' ' || c == '\t' || c == '\r':
			i++
		case isLetter(c):
			i = sc.word(s, i)
		case isDigit(c):
			i = sc.number(s, i)
		case c >= utf8.RuneSelf:
			// Scripts without spaces, and symbols: a character is a word.
			r, size := utf8.DecodeRuneInString(s[i:])
			sc.counts[Foreign] += size
			sc.counts[Words]++
			sc.emit(uint32(r))
			i += size
		default:
			sc.mark(c, s[i+1:])
			i++
		}
	}
}

// isLetter also accepts the bytes of two-byte characters: accents, Greek, Cyrillic, Arabic.
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c-0xC3 < 0xE0-0xC3 }
func isDigit(c byte) bool  { return c-'0' < 10 }

func (sc *scanner) word(s string, start int) (end int) {
	for end = start; end < len(s) && isLetter(s[end]); end++ {
		if s[end] >= utf8.RuneSelf && end+1 < len(s) {
			sc.counts[Foreign] += 2
			end++
		}
	}
	sc.counts[Words]++
	if end-start >= 9 {
		sc.counts[LongWords]++
	}
	if s[start] <= 'Z' {
		sc.counts[Capitals]++
	}
	short, long := hash(s, start, end)
	if cue := cues.find(long); cue != 0 {
		sc.counts[cue]++
	}
	sc.emit(short)
	return end
}

// number keeps only how long a number is.
func (sc *scanner) number(s string, start int) (end int) {
	for end = start; end < len(s) && isDigit(s[end]); {
		end++
	}
	sc.counts[Numbers]++
	sc.counts[LongestNumber] = max(sc.counts[LongestNumber], end-start)
	sc.emit('0' + uint32(min(end-start, 9)))
	return end
}

func (sc *scanner) mark(c byte, rest string) {
	sc.emit(uint32(c))
	switch c {
	case '\n':
		sc.counts[Lines]++
		sc.choice(rest)
	case '.':
		if rest != "" && isDigit(rest[0]) {
			sc.counts[Decimals]++
		} else if rest == "" || rest[0] <= ' ' {
			sc.counts[Sentences]++
		}
	case '?':
		sc.counts[Questions]++
	case ',':
		sc.counts[Commas]++
	case '+', '*', '/', '=', '<', '>', '%':
		sc.counts[Operators]++
	case '(', '[', '{':
		sc.counts[Brackets]++
		sc.depth++
		sc.counts[Nesting] = max(sc.counts[Nesting], sc.depth)
	case ')', ']', '}':
		sc.depth = max(0, sc.depth-1)
	case '\\', '^':
		sc.counts[Formulas]++
	case '$':
		if rest == "" || !isDigit(rest[0]) {
			sc.counts[Formulas]++
		}
	case '_', '`', ';', '&', '|', '#':
		sc.counts[Syntax]++
	}
}

// choice counts a line that begins like "B. ", "b) " or "(B) ".
func (sc *scanner) choice(line string) {
	if line != "" && line[0] == '(' {
		line = line[1:]
	}
	if len(line) < 4 || (line[0]|0x20)-'a' >= 10 || line[1] != '.' && line[1] != ')' || line[2] != ' ' {
		return
	}
	sc.counts[Choices]++
	if c := line[3]; isDigit(c) || c == '-' || c == '$' || c == '\\' {
		sc.counts[NumericChoices]++
	}
}

func (sc *scanner) emit(token uint32) {
	sc.add(ID(token, 0))
	sc.add(ID(token, sc.previous+1))
	sc.previous = token
	sc.tokens++
}

func (sc *scanner) add(id uint16) { sc.seen[id/64] |= 1 << (id % 64) }

// ID hashes two numbers to a feature id. Stored features and states depend on it.
func ID(a, b uint32) uint16 {
	h := (uint64(a)<<32 | uint64(b)) * 0x9E3779B97F4A7C15
	return uint16((h ^ h>>32) * 0xD6E8FEB86659FD93 >> 48)
}

// hash returns hashes of the stem of s[start:end] and of its first eight bytes,
// without case or a plural s. It has no loop, whose end the CPU would mispredict.
func hash(s string, start, end int) (short, long uint32) {
	n := end - start
	if n > 3 && s[end-1] == 's' {
		n--
	}
	var first [8]byte
	if start+len(first) <= len(s) {
		first = [8]byte([]byte(s[start : start+len(first)]))
	} else {
		copy(first[:], s[start:])
	}
	letters := binary.LittleEndian.Uint64(first[:]) | 0x2020202020202020
	mix := func(bytes int) uint32 {
		x := (letters & (math.MaxUint64 >> (64 - 8*min(n, bytes)))) * 0x9E3779B97F4A7C15
		return uint32((x ^ x>>32) * 0xD6E8FEB86659FD93 >> 32)
	}
	if first[0] >= utf8.RuneSelf {
		return mix(len(first)), mix(len(first)) // Each letter takes two bytes.
	}
	return mix(stem), mix(len(first))
}
