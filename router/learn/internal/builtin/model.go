// Package builtin is the model that ships with osr. It tells a text's task, how
// easy it is and how long its answer will be, for no entry in particular.
package builtin

import (
	_ "embed"
	"encoding/binary"
	"math"

	"osr/router/learn/internal/text"
)

// weights is written by ../train.
//
//go:embed weights.bin
var weights string

// Shipped returns the model in this binary.
func Shipped() Model { return Model(weights) }

// A Task is a kind of work. Stored features and states refer to tasks by number.
type Task uint8

// The tasks.
const (
	Chat Task = iota
	Edit
	Write
	Knowledge
	Analysis
	Math
	Logic
	Code
	Debug
	Agent
	Tasks int = iota
)

func (t Task) String() string {
	return [Tasks]string{"chat", "edit", "write", "knowledge", "analysis", "math", "logic", "code", "debug", "agent"}[t]
}

// An Assessment is the model's view of one text.
type Assessment struct {
	Task Task
	// Ease is added to an entry's log-odds of a good answer. It is 0 for a
	// request on which entries do as well as their catalogue quality says.
	Ease float64
	// Spread is how much more than usual a strong entry gains over a weak one.
	Spread float64
	// Length is the logarithm of the answer's tokens.
	Length float64
}

// The model is linear, with one output in each column.
const (
	easeColumn = iota
	spreadColumn
	lengthColumn
	familiarColumn // 1 for an id that training saw often
	taskColumn
	columns = taskColumn + Tasks
)

// inputs is the number of values that describe a text beside its words.
const inputs = 1 + 2*text.Measures

// A Model is a table of weights, used in place: a row of float32 for each
// input, a row of float32 units, and a row of bytes in those units for each id.
type Model string

const (
	wordsOffset = 4 * columns * (inputs + 1)
	rowBytes    = 16  // at least columns
	zero        = 128 // the byte that stands for 0
)

func (m Model) float(row, column int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(m[4*(row*columns+column):][:4]))))
}

// bias is the value of the input that every text has.
const bias = 3

// describe returns a constant, then the size of each measure and its density.
func describe(b *text.Bag) (x [inputs]float64) {
	x[0] = bias
	for m, count := range b.Counts {
		x[1+m] = b.Size(text.Measure(m))
		if m > int(text.Words) {
			x[1+text.Measures+m] = 3 * min(1, float64(count)/float64(b.Counts[text.Words]+2))
		}
	}
	return x
}

// wordValue gives the ids of every text the same weight in all.
func wordValue(b *text.Bag) float64 { return 1 / math.Sqrt(float64(len(b.IDs)+4)) }

// longest keeps a pile of technical words from pricing the strong entries out. It is about 800 tokens.
const longest = 6.7

// The shape of ease.
const (
	hardest        = 2.0
	knee           = 2.0
	stretch        = 1.2
	easiest        = 9.0
	familiarEnough = 0.3
)

// sum adds up the rows of at most 257 ids. Four columns share a word, in 16
// bits each, which makes the loop short enough for its cache misses to overlap.
func (m Model) sum(ids []uint16) (sums [rowBytes]int) {
	const everyOther = 0x00FF00FF00FF00FF
	var even0, odd0, even1, odd1 uint64
	for _, id := range ids {
		row := m[wordsOffset+int(id)*rowBytes:][:rowBytes]
		low, high := binary.LittleEndian.Uint64([]byte(row[:8])), binary.LittleEndian.Uint64([]byte(row[8:]))
		even0, odd0 = even0+low&everyOther, odd0+low>>8&everyOther
		even1, odd1 = even1+high&everyOther, odd1+high>>8&everyOther
	}
	lanes := [2][2]uint64{{even0, odd0}, {even1, odd1}}
	for c := range sums {
		sums[c] = int(uint16(lanes[c/8][c%2]>>(c%8/2*16))) - zero*len(ids)
	}
	return sums
}

// Assess applies the model to a text.
func (m Model) Assess(b *text.Bag) Assessment {
	sums := m.sum(b.IDs)
	var out [columns]float64
	value := wordValue(b)
	for c := range out {
		out[c] = float64(sums[c]) * m.float(inputs, c) * value
	}
	for i, x := range describe(b) {
		for c := 0; c < columns && x != 0; c++ {
			out[c] += x * m.float(i, c)
		}
	}
	a := Assessment{
		Spread: min(max(out[spreadColumn], -0.8), 2),
		Length: min(max(out[lengthColumn], 1), longest),
	}
	for t := range Task(Tasks) {
		if out[taskColumn+int(t)] > out[taskColumn+int(a.Task)] {
			a.Task = t
		}
	}
	a.Ease = ease(out[easeColumn], float64(sums[familiarColumn])/float64(max(1, len(b.IDs))))
	return a
}

// ease bends the linear output. The easy end is stretched, since a greeting is
// worth sending cheap only if failure is all but ruled out. The hard end is
// flattened: a prompt that looks hopeless for everyone still deserves the
// strong entry. Unfamiliar text, such as another language, is never called easy.
func ease(x, familiar float64) float64 {
	if x < 0 {
		return hardest * math.Tanh(x/hardest)
	}
	x *= min(1, familiar/familiarEnough)
	return min(x+stretch*max(0, x-knee), easiest)
}
