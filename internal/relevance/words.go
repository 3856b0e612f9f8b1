package relevance

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// longestWord is the length in bytes above which a run of letters is data, not a word.
const longestWord = 40

// A word is the hash of a stem. Its lowest bit is set if the word is too common to name a subject.
type word uint32

func (w word) common() bool { return w&1 == 1 }

// commonWords holds the words of grammar and of asking.
var commonWords = func() map[string]bool {
	set := map[string]bool{}
	for text := range strings.FieldsSeq(`
		a an the this that these those some any all both other such same own no nor not more most only very too so just also
		i me my we us our you your he him his she her it its they them their who whom which what when where why how here there
		am is are was were be been being do does did doing have has had having can could should will would s t m d ll re ve don
		and but or if as than then because while until once again about above after at before between by for from in into of
		off on out over through to under up with please help want need like`) {
		set[text] = true
	}
	return set
}()

// words returns a text's words in order. A name such as getWeather counts whole and in its parts,
// and a script without spaces gives each pair of neighbouring characters.
func words(text string) []word {
	var all []word
	stemmer := snowballstem.NewEnv("")
	add := func(text string) {
		text = strings.ToLower(text)
		if commonWords[text] {
			all = append(all, hash(text)|1)
			return
		}
		stemmer.SetCurrent(text)
		english.Stem(stemmer)
		all = append(all, hash(stemmer.Current())&^1)
	}
	for run := range runs(text) {
		if first, size := utf8.DecodeRuneInString(run); unspaced(first) && size < len(run) {
			letters := []rune(run)
			for i := range letters[1:] {
				all = append(all, hash(string(letters[i:i+2]))&^1)
			}
		} else if len(run) <= longestWord {
			parts := humps(run)
			for _, part := range parts {
				add(part)
			}
			if len(parts) > 1 {
				add(run)
			}
		}
	}
	return all
}

// runs yields the stretches of letters and digits, which end also where spaced and unspaced scripts meet.
func runs(text string) iter.Seq[string] {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
	return func(yield func(string) bool) {
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
			for field != "" {
				first, _ := utf8.DecodeRuneInString(field)
				rest := strings.TrimLeftFunc(field, func(r rune) bool { return unspaced(r) == unspaced(first) })
				if !yield(field[:len(field)-len(rest)]) {
					return
				}
				field = rest
			}
		}
	}
}

func unspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// humps splits a name such as readPDFFile before each new word, but leaves a plural such as URLs whole.
func humps(name string) []string {
	upper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	lower := func(i int) bool { return i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	var parts []string
	start := 0
	for i := 1; i < len(name); i++ {
		if upper(i) && (lower(i-1) || upper(i-1) && lower(i+1) && lower(i+2)) {
			parts, start = append(parts, name[start:i]), i
		}
	}
	return append(parts, name[start:])
}

// spell writes an id as the words that it is made of.
func spell(id string) string {
	var parts []string
	for run := range runs(id) {
		parts = append(parts, humps(run)...)
	}
	return strings.Join(parts, " ")
}

// hash is 32-bit FNV-1a. Stored prompts and lessons depend on it.
func hash(text string) word {
	h := word(2166136261)
	for i := range len(text) {
		h = (h ^ word(text[i])) * 16777619
	}
	return h
}
