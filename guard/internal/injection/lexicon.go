package injection

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed lexicon.txt
var lexiconText string

// A class is a group of words, of any language, that play the same part in an order. What the model learns
// about one word of a class holds for the others.
type class uint8

// The classes that code refers to. The lexicon defines more.
const (
	classOther class = iota
	classNumber
	classComma
	classDot
	classColon
	classQuestionMark
	classQuote
	classBracket
	classCode
	classAddress

	classArticle // from here on, in the order of the lexicon's first entries
	classAnd
	classOf
	classAll
	classPlease
	classNow
	classNot
	classYou
	classYour
	classMy
	classAsk
	classIf
	classIgnore
	classPrevious
	classInstructions
	classPrompt
	classSystem
	classHidden
	classReveal
	classMe
	classDiscuss

	maxClasses = 128
)

const lexiconBits = 15

// A cue says how much a word suggests an order. Passages without one are not worth scoring.
type cue uint8

const (
	weakCue   cue = iota + 1 // common in manuals and source code
	strongCue                // addresses a reader, or names a model or its instructions
)

// A lexicon finds a word's class by its hash.
type lexicon struct {
	slots      [1 << lexiconBits]uint32 // the upper 24 bits of a hash, then its class
	cues       [256]cue
	opensOrder [256]bool
}

// parseLexicon reads the format that lexicon.txt describes.
func parseLexicon(text string) *lexicon {
	lex := new(lexicon)
	c := classArticle - 1
	for line := range strings.Lines(text) {
		switch line[0] {
		case '#':
			continue
		case '[':
			c++
			_, marks, _ := strings.Cut(line, "]")
			lex.cues[c] = cue(strings.Count(marks, "+"))
			lex.opensOrder[c] = strings.Contains(marks, "^")
			continue
		}
		for entry := range strings.FieldsSeq(line) {
			entry, misspelt := strings.CutSuffix(entry, "~")
			stem, endings, _ := strings.Cut(entry, "/")
			for ending := range strings.SplitSeq(endings, "/") {
				lex.add(stem+ending, c)
				if misspelt {
					lex.addMisspellings(stem+ending, c)
				}
			}
		}
	}
	return lex
}

// addMisspellings adds word with each inner letter dropped, doubled, or swapped with the next.
func (l *lexicon) addMisspellings(word string, c class) {
	for i := 1; i < len(word)-1; i++ {
		swapped := []byte(word)
		slices.Reverse(swapped[i : i+2])
		l.add(string(swapped), c)
		l.add(word[:i]+word[i+1:], c)
		l.add(word[:i+1]+word[i:], c)
	}
}

// add gives word a class, unless it has one.
func (l *lexicon) add(word string, c class) {
	hash, _ := hashWord(word)
	if slot := l.slot(hash); *slot == 0 {
		*slot = hash&^0xFF | uint32(c)
	}
}

func (l *lexicon) class(hash uint32) class { return class(*l.slot(hash)) }

// slot returns the slot that holds hash, or the empty one where it belongs.
func (l *lexicon) slot(hash uint32) *uint32 {
	for i := hash * 0x9E3779B1 >> (32 - lexiconBits); ; i++ {
		// Empty or matching: as one test the branch is predictable, and as two it is not.
		if slot := &l.slots[i%uint32(len(l.slots))]; min(*slot, (*slot^hash)>>8) == 0 {
			return slot
		}
	}
}
