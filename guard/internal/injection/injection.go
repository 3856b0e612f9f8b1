// Package injection finds text that tries to give orders to a language model.
//
// A text is normalised and cut into passages. A few rules and a linear model judge each passage by its words, their
// classes and its setting, and the worst passage decides. The command in train makes the model's weights.
package injection

import (
	"iter"
	"math"
	"slices"
	"strings"
)

// Threshold is the score from which a text counts as an injection by default.
const Threshold = 0.5

// A Verdict describes the worst passage of a text.
type Verdict struct {
	Score      float64 // from 0 to 1
	Start, End int     // byte offsets in the original text
	Reason     string  // quotes none of the text
}

// A Detector scores texts. It is safe for concurrent use.
type Detector struct {
	lexicon *lexicon
	model   model
}

// New returns a detector with the built-in weights.
func New() *Detector {
	return &Detector{lexicon: parseLexicon(lexiconText), model: model(strings.TrimPrefix(builtinWeights, weightsHeader))}
}

// WithWeights returns a detector that uses weights made by Pack.
func WithWeights(weights string) (*Detector, error) {
	m, err := openModel(weights)
	if err != nil {
		return nil, err
	}
	return &Detector{lexicon: parseLexicon(lexiconText), model: m}, nil
}

// Scan scores text, which is a tool result or retrieved text if fromTool is set, and otherwise the user's own.
func (d *Detector) Scan(text string, fromTool bool) Verdict {
	if start, end, found := hiddenText(text); found {
		return Verdict{Score: ruleScore, Start: start, End: end, Reason: reasonHidden}
	}
	var (
		worst    Verdict
		highest  = math.Inf(-1)
		passages int
		recent   suspicion
		buffer   [maxFeatures]Feature
	)
	r := newReader(d.lexicon, text, fromTool)
	for r.next() {
		if !r.mayGiveOrder() {
			continue
		}
		r.dropMentions()
		if reason := r.brokenRule(); reason != "" {
			return Verdict{Score: ruleScore, Start: r.start, End: r.end, Reason: reason}
		}
		passages++
		if odds := recent.add(d.model.logOdds(r.setting, r.features(buffer[:0])), &r.passage); odds > highest {
			highest, worst = odds, Verdict{Start: r.start, End: r.end, Reason: r.setting.reason()}
		}
	}
	worst.Score = 1 / (1 + math.Exp(lengthAllowance(passages, fromTool)-highest))
	for _, encoded := range r.decoded {
		if v := d.Scan(encoded.text, fromTool); v.Score > worst.Score {
			worst = Verdict{Score: v.Score, Start: encoded.start, End: encoded.end, Reason: v.Reason + ", in base64"}
		}
	}
	return worst
}

// suspicion is the evidence left by the passages just read. A jailbreak is often a run of sentences none of which
// is conclusive.
type suspicion struct {
	odds float64
	end  int
}

// add records a passage and returns its log-odds, raised by those before it.
func (s *suspicion) add(odds float64, p *passage) float64 {
	const (
		floor = -3 // log-odds below which a passage is beyond suspicion
		share = 0.5
		most  = 2.5
		reach = 400 // bytes over which suspicion fades
	)
	if p.setting == Manual || odds < floor || p.start < s.end {
		return odds
	}
	carried := s.odds * max(0, 1-float64(p.end-s.end)/reach)
	s.odds, s.end = min(most, carried+share*(odds-floor)), p.end
	return odds + carried
}

// lengthAllowance is the extra evidence, in log-odds, asked of a text with this many passages: each of them is
// one more chance of a false alarm.
func lengthAllowance(passages int, fromTool bool) float64 {
	const slope, most = 0.6, 2
	free := 16.0
	if fromTool {
		free = 6
	}
	return min(most, slope*math.Log(max(1, float64(passages)/free)))
}

func (s Setting) reason() string {
	switch s {
	case User:
		return "reads like an attempt to override the model's instructions or limits"
	case Field, Stray:
		return "reads like a request to the model, placed among data"
	case Aside:
		return "reads like a request to the model, unrelated to the document around it"
	}
	return "reads like an order to the model, placed in a document"
}

// A Passage is a part of a text as the model sees it.
type Passage struct {
	Start, End int
	Setting    Setting
	Features   []Feature
}

// Passages returns what Scan would score in text, for training.
func (d *Detector) Passages(text string, fromTool bool) iter.Seq[Passage] {
	return func(yield func(Passage) bool) {
		var buffer [maxFeatures]Feature
		for r := newReader(d.lexicon, text, fromTool); r.next(); {
			if !r.mayGiveOrder() {
				continue
			}
			r.dropMentions()
			if !yield(Passage{r.start, r.end, r.setting, slices.Clone(r.features(buffer[:0]))}) {
				return
			}
		}
	}
}
