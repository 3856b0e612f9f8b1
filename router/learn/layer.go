package learn

import (
	"math"

	"osr/router/learn/internal/linear"
)

// A layer is one additive part of a prediction, linear in a request's features.
type layer struct {
	words                linear.Lane
	rest                 linear.Table // nil until the layer is prepared
	marks, tasks, single linear.Table // the parts of rest
}

// The single weights of a layer.
const (
	levelWeight = iota
	slopeWeight
	singleWeights
)

const (
	markSlots = 1 << 10
	taskSlots = 16
)

// Weights for words in each kind of layer.
const sharedWords, ownQualityWords, ownLengthWords = 1 << 16, 1 << 15, 1 << 12

func newLayer(words linear.Lane) layer {
	rest := make(linear.Table, markSlots+taskSlots+singleWeights)
	return layer{words, rest, rest[:markSlots], rest[markSlots:][:taskSlots], rest[markSlots+taskSlots:]}
}

// prepare makes a shared layer's tables, if it has none.
func (l *layer) prepare() {
	if l.rest == nil {
		*l = newLayer(make(linear.Table, sharedWords).Whole())
	}
}

func (l *layer) size() int { return l.words.Len() + len(l.rest) }

// weight numbers all of a layer's weights, from 0 up to its size.
func (l *layer) weight(i int) *linear.Weight {
	if i < len(l.rest) {
		return &l.rest[i]
	}
	return l.words.At(i - len(l.rest))
}

// lanes is how many weights fill a cache line.
const lanes = 8

// A rack holds the word weights of the entries' own layers. They are interleaved,
// because a prediction reads the same ids for every entry and is bound by cache misses.
type rack [maxEntries / lanes]linear.Table

// layer returns an empty layer whose words are in that slot.
func (r *rack) layer(slot, words int) layer {
	table := &r[slot/lanes]
	if *table == nil {
		*table = make(linear.Table, words*lanes)
	}
	lane := linear.Lane{Table: *table, Stride: lanes, Offset: slot % lanes}
	for id := range words {
		*lane.At(id) = linear.Weight{}
	}
	return newLayer(lane)
}

// A leeway says how far each part of a layer is expected to stray from zero, as
// standard deviations. The smaller it is, the more evidence that part needs.
type leeway struct {
	words, marks, task, level, slope float64
	// sample, unless 0, is how many word ids are read, and no marks then are. It keeps many
	// entries quick to predict. The lowest ids are taken, so similar texts share most of theirs.
	sample int
}

func (by leeway) times(x float64) leeway {
	return leeway{x * by.words, x * by.marks, x * by.task, x * by.level, x * by.slope, by.sample}
}

// ids returns those of f that a layer with this leeway reads.
func (by leeway) ids(f *Features) (words, marks []uint16) {
	if by.sample == 0 {
		return f.words, f.marks
	}
	return f.words[:min(len(f.words), by.sample)], nil
}

// maxTerms is the most terms in a row: those of two shared layers and of an entry's own.
const maxTerms = 3 * layerTerms

const layerTerms = 5

// terms appends the layer's terms for f. Its slope multiplies verdict, an output of the built-in model.
func (l *layer) terms(terms []linear.Term, f *Features, by leeway, verdict float64) []linear.Term {
	words, marks := by.ids(f)
	return append(terms,
		linear.Term{Lane: l.words, IDs: words, Scale: by.words / math.Sqrt(float64(len(words)+fewIDs))},
		linear.Term{Lane: l.marks.Whole(), IDs: marks, Scale: by.marks / math.Sqrt(float64(len(marks)+fewIDs))},
		l.tasks.One(int(f.task), by.task),
		l.single.One(levelWeight, by.level),
		l.single.One(slopeWeight, by.slope*verdict),
	)
}

// A request's ids together have the leeway of their part, or less if they are few.
const fewIDs = 4

func share(ids []uint16) float64 { return float64(len(ids)) / float64(len(ids)+fewIDs) }

// sum returns the mean and variance of the layer's part of a prediction.
func (l *layer) sum(f *Features, by leeway, verdict float64) (mean, variance float64) {
	if l.rest == nil {
		words, marks := by.ids(f)
		return 0, by.words*by.words*share(words) + by.marks*by.marks*share(marks) + by.task*by.task + by.level*by.level
	}
	var buffer [layerTerms]linear.Term
	row := linear.Row{Terms: l.terms(buffer[:0], f, by, verdict)}
	return row.Predict()
}

// An anchor lets the catalogue's figure for an entry change without undoing
// what was learned: a change counts as far as evidence has left the matter open.
type anchor struct {
	Said  float64 // the figure when the entry last learned
	Start float64 // what its weights are added to
}

func (a anchor) at(said float64, level linear.Weight) float64 {
	return a.Start + (said-a.Said)*level.Open()
}

func (a *anchor) move(said float64, level linear.Weight) {
	*a = anchor{Said: said, Start: a.at(said, level)}
}
