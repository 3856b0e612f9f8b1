package pii

import "strings"

// A cue is what a word announces. words/cues.txt has the words. Their order matters, since code tests for ranges of them.
type cue uint8

const (
	noCue cue = iota

	cuePhone
	cueCall // a verb, and so weaker than cuePhone
	cueCard
	cueBank
	cueSSN
	cueID
	cueAccount // weaker than cueID, until "number" or "ID" follows
	cuePIN
	cueIP
	cueOther // an order, a version: not personal

	cueBirth
	cueBorn // also said of Napoleon

	cuePassword
	cueToken
	cueKey

	cueAddress

	cueNamed
	cueField
	cueHolder // both cueRole and cueAccount
	cueRole
	cueGreeting
	cueAuthor
)

// A label is a cue in the text.
type label struct {
	cue   cue
	end   int
	words int // the scanner's count at the time
}

// labels holds the latest label for each kind of value.
type labels struct {
	number, birth, name, address label
	// Lines that give credit for software reach to here.
	creditEnd int
}

// labelReach is the most bytes between a label and its value.
const labelReach = 120

// distance returns the words between a label and a place, fillers aside.
func (s *scanner) distance(l label, at int) int {
	if l.cue == noCue || at-l.end > labelReach {
		return labelReach
	}
	return s.words - l.words
}

// labelled reports whether the latest label of a number is c, and within so many words.
func (s *scanner) labelled(c cue, at, words int) bool {
	return s.labels.number.cue == c && s.distance(s.labels.number, at) <= words
}

// announce acts on a cue that ends at end, and returns where to read on.
func (s *scanner) announce(c cue, end int) int {
	l := label{c, end, s.words}
	switch c {
	case cueBirth, cueBorn:
		s.labels.birth = l
	case cuePassword, cueToken, cueKey:
		return s.secretAfter(c, end)
	case cueAddress:
		return s.addressAfter(end)
	case cueAuthor:
		const longestLine = 200
		from := end
		if rest := strings.TrimLeft(s.cut(end, end+4), "]:\r"); strings.HasPrefix(rest, "\n") { // a heading
			from += 4
		}
		line, _, _ := strings.Cut(s.cut(from, from+longestLine), "\n")
		s.labels.creditEnd, s.labels.name = from+len(line), l
	case cueNamed, cueField, cueRole, cueGreeting:
		// "My name is called" and "first name" end in a weaker cue than they are.
		if s.labels.name.cue != cueNamed || s.distance(s.labels.name, end) > 1 {
			s.labels.name = l
		}
	case cueHolder:
		s.labels.name = l
		s.announceWeakly(label{cueAccount, end, s.words})
	case cueAccount, cueCall:
		s.announceWeakly(l)
	default:
		s.labels.number = l
	}
	return end
}

// announceWeakly leaves "the SSN of the customer" an SSN.
func (s *scanner) announceWeakly(l label) {
	switch latest := s.labels.number; latest.cue {
	case cuePhone, cueCard, cueBank, cueSSN, cueID:
		if s.distance(latest, l.end) <= 3 && !strings.ContainsAny(s.cut(latest.end, l.end), "0123456789\n") {
			s.labels.number.words = s.words
			return
		}
	}
	s.labels.number = l
}

// numbered acts on a word such as "ID" or "#": an account number is an ID.
func (s *scanner) numbered(at int) {
	if s.labelled(cueAccount, at, 0) {
		s.labels.number.cue = cueID
	}
}
