package pii

import "strings"

// A likeness says how much some words look like a person's name, by themselves.
type likeness uint8

const (
	unlike     likeness = iota // "Green", "Order Form"
	unknownOne                 // "Ciset"
	knownOne                   // "Natalia"
	oddName                    // "Pinabel Marcil"
	fairName                   // "Mark Hill", "J. Okafor"
	fullName                   // "Natalia Okafor"
)

// A name is a run of words that may be one.
type name struct {
	start, end  int
	first, last hash
	likeness    likeness
	cue         cue  // of the label just before it
	asField     bool // that label ends in ":" or "="
	titled      bool
	famous      bool
	forename    bool // it begins with one
	lowerCase   bool
	thing       bool // after "the", or before more capitals: "the Parker Solar Probe"
	acts        bool // next to a verb such as "said"
	addressed   bool // "Cora, can you"
	own         bool // "my son Eliah"
	stock       bool
	credit      bool // on an author line
	found       bool
}

const mostNameWords = 5

var (
	beforeThings = set("the The a an in In near visit using")
	requestVerbs = set("can could would will do did are have may")
)

// mayBeginName is the quick test that nearly every word fails.
func (s *scanner) mayBeginName(w *word) bool {
	if w.is(title) || w.is(forename|surname) && (w.style != lowerCase || !w.is(common|stop)) {
		return true
	}
	if w.style == titleCase && !w.is(common|stop) {
		return true
	}
	l := &s.labels.name
	return l.words == s.words && l.cue != noCue && !w.is(stop) && (w.style != lowerCase || l.cue == cueNamed)
}

// name reads the name that may begin at start.
func (s *scanner) name(start int, maybeTitle bool) {
	if s.oneOf(start-1, "_$@\\&") || s.oneOf(start-1, "./-") && s.is(start-2, alnum) || s.at(start-1) == '\'' && s.is(start-2, letter) {
		return
	}
	n := name{start: start, credit: start < s.labels.creditEnd}
	n.cue, n.asField = s.nameLabel(start)
	from := start
	if maybeTitle {
		from = s.afterTitles(start)
	}
	n.titled = from > start

	var buffer [mostNameWords]word
	words, initials := s.nameWords(&n, from, buffer[:0])
	if len(words) == 0 {
		return
	}
	first, last := words[0], words[len(words)-1]
	n.first = first.hash
	n.last = last.hash
	n.forename = first.is(forename)
	n.lowerCase = first.style == lowerCase
	n.likeness = s.likenessOf(words, initials)
	n.famous = last.is(famous) || len(words) > 1 && (s.lex.lookup(pair(words[len(words)-2].hash, last.hash)).is(famous) ||
		s.lex.lookup(pair(first.hash, words[1].hash)).is(famous))

	var before, after word
	if s.at(start-1) == ' ' {
		before = s.wordBefore(start - 1)
	}
	if s.at(n.end) == ' ' {
		after = s.wordAt(n.end + 1)
	}
	if !n.titled && (after.capitalised() && after.is(organisation|street) && s.at(after.end) != ':' || before.capitalised() && before.is(place)) {
		s.nameEnd = n.end
		return
	}
	article := before.letters <= 5 && before.letters > 0 && beforeThings[s.cut(before.start, before.end)] && (len(words) == 1 || before.letters != 2)
	n.acts, n.stock = before.is(deed) || after.is(deed), len(words) == 1 && first.is(stock)
	n.addressed = (start == 0 || s.at(start-1) == '\n') && s.has(n.end, ", ") && opensRequest(s.cut(n.end+2, n.end+12))
	n.own = n.cue == cueRole && strings.EqualFold(s.cut(before.start-len("my "), before.start), "my ")
	n.thing = article || after.style == titleCase && after.letters > 1 && !after.is(stop) && after.cue == noCue
	s.nameEnd = n.end
	s.names = append(s.names, n)
}

func opensRequest(words string) bool {
	verb, rest, _ := strings.Cut(words, " ")
	return verb == "please" || requestVerbs[verb] && (strings.HasPrefix(rest, "you") || strings.HasPrefix(rest, "I "))
}

// nameLabel returns the cue that stands just before start, and whether it names
// a field.
func (s *scanner) nameLabel(start int) (c cue, asField bool) {
	l := s.labels.name
	if s.distance(l, start) > 0 || l.end > start {
		return noCue, false
	}
	gap := s.cut(l.end, start)
	asField = gap == "" || strings.ContainsAny(gap, ":=>")
	switch {
	case strings.ContainsAny(gap, ".;{}|"), strings.Contains(gap, `",`), // the label's sentence or value has ended
		l.cue <= cueField && strings.Contains(gap, ","),
		!asField && l.cue != cueGreeting && l.cue != cueNamed && strings.ContainsAny(gap, "\n)"):
		return noCue, false
	}
	return l.cue, asField
}

// afterTitles returns where the name begins in "Prof. Dr. Okafor".
func (s *scanner) afterTitles(i int) int {
	for range 3 {
		w := s.wordAt(i)
		end := w.end
		if s.at(end) == '.' && w.letters <= 4 {
			end++
		}
		// "MS Word", "20 ms" and "miss Ana" have no title.
		plain := w.style == titleCase || end > w.end && !s.is(i-2, digit) || w.style == lowerCase && w.letters <= 3 && s.at(i+1) == 'r'
		if !w.is(title) || !plain || s.at(end) != ' ' && (end == w.end || !s.is(end, upper)) {
			break
		}
		i = s.skipUpTo(end, blank, 1)
	}
	return i
}

// nameWords reads the words of a name, sets its end, and counts its initials.
func (s *scanner) nameWords(n *name, i int, words []word) (_ []word, initials int) {
	pending := 0 // initials that no word has followed yet
	for range 2 * mostNameWords {
		w := s.nameWord(i)
		next := w.end
		switch {
		case w.letters == 0 || len(words) == mostNameWords:
			return words, initials
		case w.letters == 1 && s.isInitial(w, words):
			pending++
			if s.at(next) == '.' {
				next++
				if len(words) == 1 {
					n.end = next // "Brenda M."
				}
			}
		case len(words) > 0 && w.is(honour) && w.capitalised():
			n.end = w.end
			return words, initials
		case w.is(particle) && (w.style == lowerCase || !w.is(forename)) && w.letters > 1 && s.at(w.end) == ' ' && (len(words) > 0 || n.titled || n.cue == cueNamed):
		case len(words) == 1 && i > words[0].end+2 && pending == 0 && !words[0].is(forename) && w.is(forename) && !w.is(surname):
			return words, initials // "Urlaubsantrag von Hannelore"
		case s.fitsName(n, words, w):
			words = append(words, w)
			n.end = w.end
			initials += pending
			pending = 0
			if len(words) == 1 && s.isSurnameFirst(n, w) {
				next++
			}
		default:
			return words, initials
		}
		i = next
		if s.at(i) == ' ' {
			i++
		} else if w.letters > 1 {
			break
		}
	}
	return words, initials
}

// isInitial reports whether a single letter, after the words of a name so far, is an initial.
func (s *scanner) isInitial(w word, before []word) bool {
	if w.style != titleCase && (len(before) == 0 || before[0].style != lowerCase) {
		return false
	}
	if s.at(w.end) == '.' {
		return !s.is(w.end+1, lower)
	}
	return len(before) > 0 && s.at(w.end) == ' ' && (w.style == titleCase || before[0].is(forename) && s.wordAt(w.end+1).is(surname))
}

// isSurnameFirst reports whether w begins a name such as "Okafor, Natalia".
func (s *scanner) isSurnameFirst(n *name, w word) bool {
	if !s.has(w.end, ", ") || w.style == lowerCase || !n.asField && (!w.is(surname) || w.is(forename|common)) {
		return false
	}
	next := s.wordAt(w.end + 2)
	return next.is(forename) && next.capitalised() && (n.asField || !next.is(common) && !s.wordAt(next.end+1).capitalised())
}

// nameWord reads a word with its inner marks: "O'Brien", "Anne-Marie", "McCoy".
func (s *scanner) nameWord(start int) word {
	w := s.wordAt(start)
	if w.style == mixedCase {
		if head := s.skipUpTo(start+1, lower, 3); namePrefixes[s.cut(start, head)] && s.wordAt(head).style == titleCase && (s.at(start) == 'M' || !s.wordAt(head).is(common)) {
			w.style, w.traits = titleCase, w.traits|surname
		}
	}
	for range 2 {
		apostrophe := s.at(w.end) == '\'' && w.letters == 1
		if w.letters == 0 || !apostrophe && s.at(w.end) != '-' {
			break
		}
		part := s.wordAt(w.end + 1)
		if part.letters < 2 || apostrophe && !part.capitalised() || !apostrophe && part.is(common) && !part.is(forename|surname) {
			break
		}
		traits := (w.traits|part.traits)&(forename|surname) | w.traits&part.traits&common
		if apostrophe {
			traits, w.style = surname, part.style
		}
		w.end = part.end
		w.letters += part.letters
		w.hash = pair(w.hash, part.hash)
		w.meaning = meaning{traits: traits}
	}
	return w
}

var namePrefixes = set("Mc Mac De Di Da La Le Van Du")

// fitsName reports whether w can follow the words of a name so far.
func (s *scanner) fitsName(n *name, words []word, w word) bool {
	known := w.is(forename | surname)
	announced := n.titled || n.cue == cueNamed
	switch {
	case w.letters < 2, w.letters > 30, w.style == mixedCase, w.is(stop) && (!known || !announced || w.style != titleCase):
		return false
	case s.is(w.end, digit), s.oneOf(w.end, "_(@="), s.oneOf(w.end, "./") && s.is(w.end+1, alnum):
		return false // a part of code, a path or an address
	case !known && (w.is(month|title) || w.cue != noCue && (!announced || len(words) > 0 || n.asField) || w.is(street|strasse) || s.isCompoundStreet(w)):
		return false
	case len(words) == 0 && w.style == lowerCase:
		return known && (announced || !w.is(common)) || announced && !n.asField && !w.is(common|proper)
	case len(words) == 0:
		return known || announced || !w.is(common) && (w.style == titleCase || n.cue != noCue && w.letters > 4)
	}
	first := words[0]
	switch {
	case (w.style == lowerCase) != (first.style == lowerCase), s.at(w.end) == ':' && !known && w.is(common):
		return false
	case w.style == lowerCase:
		return len(words) < 3 && (!w.is(common) && (known || w.letters > 3) || w.is(surname) && len(words) == 1 && w.letters > 3)
	case w.style == upperCase && first.style != upperCase:
		return known || !w.is(common) && w.letters > 4
	case known || !w.is(common):
		return true
	}
	// Any word can be a surname, where one is expected.
	return len(words) == 1 && first.is(forename) && !w.is(organisation) && (announced || n.cue != noCue && !first.is(common))
}

// surnameEndings mark a surname that no list has.
var surnameEndings = newEndings(`son sson sen dóttir dottir ová ova ov ev eva ski ska sky cki cka wicz czyk enko chuk ić vich escu eanu
	mann berg stein meyer meier bauer ström gren qvist quist lund gaard stra sma nen ez ini elli etti ucci otti poulos akis idis oğlu yan shvili`)

// nounEndings mark an ordinary word that no list has.
var nounEndings = newEndings(`tion tions sion ment ments ness ity ities ism ology ware ase ases ize izer ized ing ings ical ous able
	ung ungen heit keit schaft ität ismus politik ción ciones dad zione mente ção ções`)

func (s *scanner) likenessOf(words []word, initials int) likeness {
	first, last := words[0], words[len(words)-1]
	unknown := func(w word) bool {
		return !w.is(common|proper|forename|surname) && w.letters <= 16 && !s.endsIn(w, nounEndings)
	}
	given := first.is(forename) && !first.is(common)
	family := last.is(surname|forename) && !last.is(common) && (last.letters > 2 || first.is(forename)) || unknown(last) && last.letters > 4 && s.endsIn(last, surnameEndings)
	if len(words) == 1 {
		switch {
		case initials > 0 && last.style == titleCase && (last.is(surname) && family || (family || unknown(last)) && s.at(last.start-4) != '\n'): // not option "D. Telomerase"
			return fairName
		case given, family:
			return knownOne
		case unknown(first):
			return unknownOne
		}
		return unlike
	}
	switch {
	case first.style == upperCase && (!first.is(forename|surname) || len(words) > 3 || first.letters < 3):
		return unknownOne
	case given && (last.is(surname|forename) || unknown(last) && last.style != lowerCase), first.is(forename) && family:
		return fullName
	case initials > 0 && (!first.is(common) || first.is(forename)) && (!last.is(common) || last.is(surname)):
		return fullName
	case family && !first.is(common) && (first.style != lowerCase || last.is(surname)):
		if first.is(surname) && last.is(forename) || unknown(first) && last.is(surname) {
			return fullName
		}
		return fairName
	case first.is(forename) && (given || last.is(surname) || unknown(last)):
		return fairName
	case (unknown(first) || first.is(surname) && !first.is(common)) && (unknown(last) || last.is(surname)) && first.style == titleCase:
		return oddName
	case !first.is(common) || !last.is(common):
		return unknownOne
	}
	return unlike
}

// forgetNamesFrom drops the names that turned out to be a part of another value.
func (s *scanner) forgetNamesFrom(start int) {
	for len(s.names) > 0 && s.names[len(s.names)-1].start >= start {
		s.names = s.names[:len(s.names)-1]
	}
}

// NamesAlone reports whether a word of a full name points to its bearer when it
// stands alone, as "Okafor" does and "van", "Dr" and "Green" do not.
func NamesAlone(part string) bool {
	s := scanner{text: text(part), lex: sharedLexicon()}
	w := s.nameWord(0)
	return w.end == len(part) && w.letters > 2 && !w.is(common|stop|title|particle|honour)
}
