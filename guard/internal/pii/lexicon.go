package pii

import (
	"embed"
	"math/bits"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A trait is something that a word can be.
type trait uint32

const (
	common trait = 1 << iota // an ordinary word
	proper                   // a well-known place, product or person
	forename
	surname
	famous
	stock     // "Alice", "Sydney"
	deed      // "said", "lives"
	stop      // never part of a name or an address
	filler    // may stand between a label and its value
	numbering // "ID", "number"
	title     // "Dr"
	particle  // "van"
	honour    // "Jr"
	organisation
	place   // "San", "Lake"
	street  // "12 Oak Street"
	way     // "12 Oak Hill", which has other meanings too
	rue     // "rue Pasteur"
	strasse // "Berliner Straße 12"
	box     // "PO Box 12"
	unit    // "Apt 12"
	month
	digitWord
	atWord     // "at", as in an e-mail address
	beginsPair // the first word of a pair in the lexicon
	endsPair

	// eventful words may be a part of a value.
	eventful = numbering | street | way | rue | strasse | box | unit | month | digitWord | atWord
)

// A meaning is what the lexicon knows of a word, or of a pair of words.
type meaning struct {
	traits trait
	cue    cue
	tone   tone
}

// is reports whether the word has any of the traits.
func (m meaning) is(traits trait) bool { return m.traits&traits != 0 }

// headings are those that the files under words/ may use.
var headings = map[string]meaning{
	"common": {traits: common}, "proper": {traits: proper}, "forename": {traits: forename},
	"surname": {traits: surname}, "famous": {traits: famous}, "stop": {traits: stop},
	"filler": {traits: filler}, "numbering": {traits: numbering}, "title": {traits: title},
	"particle": {traits: particle}, "honour": {traits: honour}, "organisation": {traits: organisation},
	"place": {traits: place}, "street": {traits: street}, "way": {traits: way}, "rue": {traits: rue},
	"strasse": {traits: strasse}, "box": {traits: box}, "unit": {traits: unit}, "month": {traits: month},
	"digit": {traits: digitWord}, "at": {traits: atWord}, "stock": {traits: stock}, "deed": {traits: deed},

	"phone": {cue: cuePhone}, "call": {cue: cueCall}, "card": {cue: cueCard}, "bank": {cue: cueBank},
	"ssn": {cue: cueSSN}, "id": {cue: cueID}, "account": {cue: cueAccount}, "pin": {cue: cuePIN},
	"ip": {cue: cueIP}, "other": {cue: cueOther}, "birth": {cue: cueBirth}, "born": {cue: cueBorn},
	"password": {cue: cuePassword}, "token": {cue: cueToken}, "key": {cue: cueKey},
	"address": {cue: cueAddress}, "named": {cue: cueNamed}, "field": {cue: cueField},
	"holder": {cue: cueHolder}, "role": {cue: cueRole}, "greeting": {cue: cueGreeting}, "author": {cue: cueAuthor},

	"personal": {tone: tonePersonal}, "service": {tone: toneService}, "public": {tone: tonePublic},
	"puzzle": {tone: tonePuzzle}, "question": {tone: toneQuestion}, "software": {tone: toneSoftware},
	"test": {tone: toneTest}, "german": {tone: toneGerman},
}

//go:embed words/*.txt
var wordFiles embed.FS

// A lexicon is a hash table that keeps a fingerprint in place of each word, so
// that a lookup touches one cache line and never needs a lower-case copy.
type lexicon struct {
	slots [1 << slotBits]struct {
		fingerprint uint32 // 0 in a free slot
		meaning
	}
	// bare holds the Latin letters without their accents.
	bare [0x250]rune
}

const slotBits = 16

// sharedLexicon is built on first use, and never changes afterwards.
var sharedLexicon = sync.OnceValue(func() *lexicon {
	lex := new(lexicon)
	for r := range lex.bare {
		lex.bare[r] = []rune(norm.NFD.String(string(unicode.ToLower(rune(r)))))[0]
	}
	lex.bare['ł'] = 'l'
	lex.bare['Ł'] = 'l'
	lex.bare['ø'] = 'o'
	lex.bare['Ø'] = 'o'
	lex.bare['ı'] = 'i'
	// The commonest words come first, so that their first slot is theirs.
	for _, name := range []string{"cues", "names", "derived"} {
		data, err := wordFiles.ReadFile("words/" + name + ".txt")
		if err != nil {
			panic(err) // embedded
		}
		lex.load(string(data))
	}
	return lex
})

func (lex *lexicon) load(file string) {
	var section []string
	for line := range strings.Lines(file) {
		switch line[0] {
		case '#':
		case '[':
			section = strings.Fields(strings.Trim(line, "[]\r\n"))
		default:
			for _, name := range section {
				m, ok := headings[name]
				if !ok {
					panic("pii: unknown heading in an embedded word list: " + name)
				}
				for entry := range strings.FieldsSeq(line) {
					lex.addEntry(entry, m)
				}
			}
		}
	}
}

func (lex *lexicon) addEntry(entry string, m meaning) {
	if !strings.Contains(entry, "+") {
		lex.add(lex.hash(strings.ReplaceAll(entry, "_", "")), m)
	}
	if i := strings.LastIndexAny(entry, "+_"); i >= 0 {
		first, second := lex.hash(entry[strings.LastIndexByte(entry[:i], '_')+1:i]), lex.hash(entry[i+1:])
		lex.add(first, meaning{traits: beginsPair})
		lex.add(second, meaning{traits: endsPair})
		lex.add(pair(first, second), m)
	}
}

func (lex *lexicon) add(h hash, m meaning) {
	i, fingerprint := h.place()
	for lex.slots[i].fingerprint != 0 && lex.slots[i].fingerprint != fingerprint {
		i++
	}
	slot := &lex.slots[i]
	slot.fingerprint = fingerprint
	slot.traits |= m.traits
	if m.cue != noCue {
		slot.cue = m.cue
	}
	if m.tone != noTone {
		slot.tone = m.tone
	}
}

func (lex *lexicon) lookup(h hash) meaning {
	i, fingerprint := h.place()
	for lex.slots[i].fingerprint != fingerprint && lex.slots[i].fingerprint != 0 {
		i++
	}
	return lex.slots[i].meaning
}

// A hash stands for a word without its case and accents.
type hash uint64

// then takes in up to eight bytes of a word, the first of them lowest.
func (h hash) then(chunk uint64) hash {
	high, low := bits.Mul64(uint64(h)^chunk, 0x9E3779B97F4A7C15)
	return hash(high ^ low)
}

// place returns the first slot to try; being 16 bits wide, it wraps by itself.
func (h hash) place() (slot uint16, fingerprint uint32) {
	return uint16(h >> (64 - slotBits)), uint32(h) | 1
}

func pair(first, second hash) hash { return first.then('+').then(uint64(second)) }

// A hasher hashes a word a letter at a time.
type hasher struct {
	hash  hash
	chunk uint64
	size  uint // bits in chunk
}

func (h hasher) with(letter rune) hasher {
	if letter >= utf8.RuneSelf {
		return hasher{hash: h.sum().then(uint64(letter))}
	}
	if h.size == 64 {
		h = hasher{hash: h.sum()}
	}
	return hasher{h.hash, h.chunk | uint64(letter)<<(h.size&63), h.size + 8}
}

func (h hasher) sum() hash { return h.hash.then(h.chunk) }

func (lex *lexicon) hash(word string) hash {
	var h hasher
	for _, r := range word {
		h = h.with(lex.fold(r))
	}
	return h.sum()
}

func (lex *lexicon) fold(r rune) rune {
	if int(r) < len(lex.bare) {
		return lex.bare[r]
	}
	return unicode.ToLower(r)
}
