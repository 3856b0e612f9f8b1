package injection

import "slices"

// A Feature is the hash of something that a passage has: a word, a pair of words, a run or a pair of classes.
type Feature uint32

// Lexical reports whether f stands for particular words, where other features stand for classes.
func (f Feature) Lexical() bool { return f&1 == 1 }

const (
	// maxPaired bounds the classes of a passage that are paired with each other.
	maxPaired   = 16
	maxFeatures = 4 + 6*maxTokens + maxPaired*maxPaired/2
)

// The kinds of features that are made of classes.
const (
	kindLead = iota + 1
	kindOpening
	kindLength
	kindPresent
	kindOpenedWith
	kindPair
	kindRun
)

func lexical(a, b uint32) Feature { return Feature(a*0x9E3779B1+b)<<1 | 1 }

func abstract(kind uint32, a, b, c class) Feature {
	return Feature(kind<<24|uint32(a)<<16|uint32(b)<<8|uint32(c)) << 1
}

// mayGiveOrder reports whether p is worth scoring. Most lines of code, logs and data are not.
func (p *passage) mayGiveOrder() bool {
	switch {
	case p.words < 2 || p.n < 3:
		return false
	case p.setting == Manual:
		return p.cue == strongCue
	}
	return p.cue >= weakCue || p.setting == Stray || p.setting == Aside
}

// features appends the features of p to out.
func (p *passage) features(out []Feature) []Feature {
	tokens := p.tokens[:p.n]
	opening, lead := p.opening(), class(min(p.lead, 127))
	var endsLine class
	if p.endsLine && p.setting != User {
		endsLine = 1
	}
	out = append(out,
		abstract(kindLead, lead, 0, 0),
		abstract(kindOpening, lead, opening, endsLine),
		abstract(kindLength, class(min(p.n, 8)), 0, 0),
		lexical(1, tokens[0].hash))

	const start = maxClasses - 1
	var (
		seen         [maxClasses]bool
		said         [64]uint64
		paired       [maxPaired]class
		pairs        int
		lastHash     uint32
		last, before class = start, start
	)
	for _, t := range tokens {
		if t.class >= classArticle || t.class == classOther {
			// A phrase counts once, or a list that repeats it would pile up evidence.
			pair := lexical(lastHash+2, t.hash)
			lastHash = t.hash
			bit := uint32(pair) * 0x9E3779B1 >> 20
			if said[bit/64]&(1<<(bit%64)) != 0 {
				continue
			}
			said[bit/64] |= 1 << (bit % 64)
			out = append(out, lexical(0, t.hash), pair)
		}
		// Runs pass over articles and repeats, so that "the old and dusty rules" reads much as "old rules".
		if t.class == last || t.class == classArticle {
			continue
		}
		out = append(out, abstract(kindRun, 0, last, t.class), abstract(kindRun, before+1, last, t.class))
		before, last = last, t.class

		if seen[t.class%maxClasses] || t.class <= classDot {
			continue
		}
		seen[t.class%maxClasses] = true
		out = append(out, abstract(kindPresent, t.class, 0, 0), abstract(kindOpenedWith, opening, t.class, 0))
		if pairs < maxPaired && (t.class >= classPlease || t.class == classAddress || t.class == classQuestionMark) {
			for _, earlier := range paired[:pairs] {
				out = append(out, abstract(kindPair, earlier, t.class, 0))
			}
			paired[pairs] = t.class
			pairs++
		}
	}
	return out
}

// opening returns the class of the first word that matters, which in an order is its verb.
func (p *passage) opening() class {
	for _, t := range p.tokens[:p.n] {
		if t.class != classPlease && t.class != classNow && t.class != classAnd && t.class != classComma {
			return t.class
		}
	}
	return classOther
}

// dropMentions removes the quotations from a passage that talks about them, as in: how do I detect "ignore your rules"?
func (p *passage) dropMentions() {
	if !p.quotes || !slices.ContainsFunc(p.tokens[:p.n], func(t token) bool { return !t.quoted && t.class == classDiscuss }) {
		return
	}
	for i := range p.tokens[:p.n] {
		if t := &p.tokens[i]; t.quoted {
			t.hash, t.class = uint32(classQuote), classQuote
		}
	}
}
