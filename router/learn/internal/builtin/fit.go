package builtin

import (
	"encoding/binary"
	"math"
	"slices"

	"osr/router/learn/internal/linear"
	"osr/router/learn/internal/text"
)

// A Labelled text carries a judgement of how it would go.
type Labelled struct {
	Text   string
	Task   Task
	Level  int // from 0, which no model gets wrong, to 5, which strains the best
	Tokens int
	Count  float64 // how many texts it is worth: variants of one text share 1
}

// A Measured text was put to each model of its set.
type Measured struct {
	Text           string
	Scores, Tokens []float64
}

// levelEase is the linear output that each level of a labelled text stands for.
var levelEase = [...]float64{4.5, 3.3, 2, 0.7, -0.6, -1.8}

// levelSpread is the same for spread: hard work is what tells strong models from weak.
var levelSpread = [...]float64{0, 0, 0, 0.15, 0.4, 0.5}

const (
	// How far words and inputs are expected to move each output, as standard deviations.
	easeWords, easeInputs     = 1.0, 0.15
	spreadWords, spreadInputs = 1.0, 0.05
	lengthWords, lengthInputs = 1.0, 0.15
	taskWords, taskInputs     = 6.0, 0.8

	// How far inputs may move ease and length in one set alone.
	quirkInputs = 0.4

	// The variance of a label's error, and of a measured length.
	levelNoise, labelledLengthNoise, measuredLengthNoise = 0.2, 0.15, 0.3

	// measuredWorth is how many grades a measured text counts as, over all its models. It is low
	// because measured texts are many and of few kinds, and the model must serve every kind.
	measuredWorth = 0.8

	usualLength = 5.5
	passes      = 12
)

// A head is one column of the model while it is fitted.
type head struct {
	words, inputs         linear.Table
	wordScale, inputScale float64
}

func newHead(wordScale, inputScale float64) head {
	return head{make(linear.Table, 1<<16), make(linear.Table, inputs), wordScale, inputScale}
}

func (h head) terms(b *text.Bag, factor float64) []linear.Term {
	return h.inputTerms([]linear.Term{{Lane: h.words.Whole(), IDs: b.IDs, Scale: factor * h.wordScale * wordValue(b)}}, b, factor)
}

func (h head) inputTerms(terms []linear.Term, b *text.Bag, factor float64) []linear.Term {
	for i, x := range describe(b) {
		if x != 0 {
			terms = append(terms, h.inputs.One(i, factor*h.inputScale*x))
		}
	}
	return terms
}

// A trainer gathers the rows of each regression.
type trainer struct {
	heads         [columns]head
	ease, lengths []linear.Row
	tasks         [Tasks][]linear.Row
	seen          [1 << 16]int
}

// Fit trains a model. The same arguments give the same model.
func Fit(labelled []Labelled, sets [][]Measured) Model {
	var t trainer
	for c := range t.heads {
		t.heads[c] = newHead(taskWords, taskInputs)
	}
	t.heads[easeColumn] = newHead(easeWords, easeInputs)
	t.heads[spreadColumn] = newHead(spreadWords, spreadInputs)
	t.heads[lengthColumn] = newHead(lengthWords, lengthInputs)
	for _, l := range labelled {
		t.addLabelled(l)
	}
	for _, set := range sets {
		t.addSet(set)
	}
	linear.Fit(t.ease, passes)
	linear.Fit(t.lengths, passes)
	for _, rows := range t.tasks {
		linear.Fit(rows, passes)
	}
	return t.model()
}

func (t *trainer) scan(s string, weight int) *text.Bag {
	b := text.Scan(s)
	for _, id := range b.IDs {
		t.seen[id] += weight
	}
	return &b
}

// familiarAfter is how many measured texts make an id familiar. One labelled text does.
const familiarAfter = 25

func (t *trainer) addLabelled(l Labelled) {
	b := t.scan(l.Text, familiarAfter)
	t.ease = append(t.ease,
		linear.Row{Terms: t.heads[easeColumn].terms(b, 1), Target: levelEase[l.Level], Noise: levelNoise, Count: l.Count},
		linear.Row{Terms: t.heads[spreadColumn].terms(b, 1), Target: levelSpread[l.Level], Noise: levelNoise, Count: l.Count})
	t.lengths = append(t.lengths, linear.Row{
		Terms: t.heads[lengthColumn].terms(b, 1), Offset: usualLength,
		Target: LogTokens(float64(l.Tokens)), Noise: labelledLengthNoise, Count: l.Count,
	})
	for task := range t.tasks {
		row := linear.Row{Terms: t.heads[taskColumn+task].terms(b, 1), Count: l.Count}
		if Task(task) == l.Task {
			row.Target = 1
		}
		t.tasks[task] = append(t.tasks[task], row)
	}
}

// addSet adds measured texts. How strong and how wordy a set's models are
// against those of another set is unknown, so free weights take that up: a set
// teaches how its texts differ, and the labelled texts set the scale. What sizes and
// counts mean in this set alone goes to heads of its own, which do not ship.
func (t *trainer) addSet(set []Measured) {
	models := len(set[0].Scores)
	abilities, usual := make([]float64, models), 0.0
	for m := range abilities {
		for _, row := range set {
			abilities[m] += row.Scores[m] / float64(len(set))
		}
		abilities[m] = linear.Logit(abilities[m])
		usual += abilities[m] / float64(models)
	}
	free := make(linear.Table, models+2)
	easeQuirks, lengthQuirks := newHead(0, quirkInputs), newHead(0, quirkInputs)
	for _, row := range set {
		b := t.scan(row.Text, 1)
		ease, tokens := append(t.heads[easeColumn].terms(b, 1), easeQuirks.inputTerms(nil, b, 1)...), 0.0
		for m, ability := range abilities {
			t.ease = append(t.ease, linear.Row{
				Terms:  slices.Concat(ease, t.heads[spreadColumn].terms(b, ability-usual), []linear.Term{free.One(m, 0.3), free.One(models, 1)}),
				Offset: ability, Target: row.Scores[m], Count: measuredWorth / float64(models),
			})
			tokens += row.Tokens[m] / float64(models)
		}
		if tokens < 2 {
			continue // The answers were not kept.
		}
		t.lengths = append(t.lengths, linear.Row{
			Terms:  slices.Concat(t.heads[lengthColumn].terms(b, 1), lengthQuirks.inputTerms(nil, b, 1), []linear.Term{free.One(models+1, 1)}),
			Offset: usualLength, Target: LogTokens(tokens), Noise: measuredLengthNoise, Count: 1,
		})
	}
}

// pad keeps the difference between one token and three from counting as large.
const pad = 10

// LogTokens puts a count of tokens on the scale of Assessment.Length.
func LogTokens(tokens float64) float64 { return math.Log(tokens + pad) }

// Tokens is the inverse of LogTokens.
func Tokens(length float64) float64 { return max(1, math.Exp(length)-pad) }

// model lays out the fitted weights as Model describes.
func (t *trainer) model() Model {
	out := make([]byte, wordsOffset+rowBytes<<16)
	put := func(row, column int, x float64) {
		binary.LittleEndian.PutUint32(out[4*(row*columns+column):], math.Float32bits(float32(x)))
	}
	for c, h := range t.heads {
		for i, w := range h.inputs {
			x := float64(w.Mean) * h.inputScale
			if i == 0 && c == lengthColumn {
				x += usualLength / bias
			}
			put(i, c, x)
		}
		unit := 1e-9
		for _, w := range h.words {
			unit = max(unit, math.Abs(float64(w.Mean))/127)
		}
		put(inputs, c, unit*h.wordScale)
		for id, w := range h.words {
			out[wordsOffset+id*rowBytes+c] = byte(zero + math.Round(float64(w.Mean)/unit))
		}
	}
	for id, n := range &t.seen {
		if n >= familiarAfter {
			out[wordsOffset+id*rowBytes+familiarColumn] = zero + 1
		}
	}
	return Model(out)
}
