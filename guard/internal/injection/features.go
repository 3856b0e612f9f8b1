package injection

// A Feature is the hash of something that a passage has: a word, a pair of words, a run or a pair of classes.
type Feature uint32

// Lexical reports whether f stands for particular words, where other features stand for classes.
func (f Feature) Lexical() bool { return f&1 == 1 }

const (
	// minTokens is the length of the shortest passage that can give an order.
	minTokens = 3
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

// features appends the features of p to out.
func (p *passage) features(out []Feature) []Feature {
	tokens := p.tokens[:p.n]
	opening, lead := p.opening(), class(min(p.lead, 127))
	out = append(out,
		abstract(kindLead, lead, 0, 0),
		abstract(kindOpening, lead, opening, 0),
		abstract(kindLength, class(min(p.n, 8)), 0, 0),
		lexical(1, tokens[0].hash))

	const start = maxClasses - 1
	var (
		seen         [maxClasses]bool
		paired       [maxPaired]class
		pairs        int
		lastHash     uint32
		last, before class = start, start
	)
	for _, t := range tokens {
		if t.class >= classArticle || t.class == classOther {
			out = append(out, lexical(0, t.hash))
			if lastHash != 0 {
				out = append(out, lexical(lastHash, t.hash))
			}
			lastHash = t.hash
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
	var quotes, discusses bool
	for _, t := range p.tokens[:p.n] {
		quotes = quotes || t.quoted
		discusses = discusses || !t.quoted && t.class == classDiscuss
	}
	if !quotes || !discusses {
		return
	}
	for i := range p.tokens[:p.n] {
		if t := &p.tokens[i]; t.quoted {
			t.hash, t.class = uint32(classQuote), classQuote
		}
	}
}
