package relevance

import (
	"slices"

	"osr/internal/embed"
)

const (
	// pairWeight is how much a pair of neighbouring words counts beside one word.
	pairWeight = 0.7
	// vectorWeight is how much a lesson teaches through its vector, beside all its terms.
	vectorWeight = 0.64
)

// A classifier has a linear score for each entry that a lesson has named, and for Nothing. A score is
// about 1 for a prompt that fits, and 0 for one of which lessons say nothing.
type classifier struct {
	classes   []class
	positions map[string]int32
	terms     map[word]*term
	// prompts counts the lessons, and weights those of all the terms.
	prompts uint32
	weights int
	// model is the hash of the name of the model whose vectors the classes weigh.
	model word
}

// A class is an entry, or Nothing.
type class struct {
	id       string
	examples uint32
	vector   []float32 // Nil until a lesson has a vector.
}

// A term is a word or a pair of words.
type term struct {
	prompts uint32   // How many lessons had it.
	weights []weight // In order of the classes.
}

func newClassifier() *classifier {
	return &classifier{positions: map[string]int32{}, terms: map[word]*term{}}
}

// position returns the place of an entry's class, making it if need be.
func (c *classifier) position(id string) int32 {
	position, ok := c.positions[id]
	if !ok {
		position = int32(len(c.classes))
		c.positions[id], c.classes = position, append(c.classes, class{id: id})
	}
	return position
}

// An input is a prompt as a classifier sees it: TF-IDF values of unit length, beside its vector.
type input struct {
	terms  []*term
	values []float32
	vector []float32
	// squares is how far a step of 1 moves its own score.
	squares float32
}

// termsOf returns the prompt's words and pairs of neighbouring words, each with how much it counts.
func termsOf(p *Prompt) (terms []word, values []float32) {
	terms, values = counted(p.words)
	for i, count := range values {
		values[i] = 1 + log(count)
	}
	return append(terms, p.pairs...), append(values, slices.Repeat([]float32{pairWeight}, len(p.pairs))...)
}

func (c *classifier) input(p *Prompt) input {
	terms, values := termsOf(p)
	in := input{terms: make([]*term, 0, len(terms)), values: make([]float32, 0, len(terms))}
	var squares float32
	for i, w := range terms {
		t, seen := c.terms[w], float32(0)
		if t != nil {
			seen = float32(t.prompts)
		}
		x := values[i] * (1 + log((float32(c.prompts)+1)/(seen+1)))
		squares += x * x
		if t != nil {
			in.terms, in.values = append(in.terms, t), append(in.values, x)
		}
	}
	for i := range in.values {
		in.values[i] /= sqrt(squares)
		in.squares += in.values[i] * in.values[i]
	}
	if p.vector != nil && p.model == c.model {
		in.vector = p.vector
		in.squares += vectorWeight * embed.Dot(p.vector, p.vector)
	}
	return in
}

// score fills scores, which has a place for each class.
func (c *classifier) score(in input, scores []float32) {
	for i := range c.classes {
		scores[i] = 0
		if len(c.classes[i].vector) == len(in.vector) {
			scores[i] = embed.Dot(c.classes[i].vector, in.vector)
		}
	}
	for i, t := range in.terms {
		x := in.values[i]
		for _, w := range t.weights {
			scores[w.entry] += x * w.value
		}
	}
}

// add adds a multiple of an input to the weights of a class.
func (c *classifier) add(position int32, in input, step float32) {
	for i, t := range in.terms {
		at, found := slices.BinarySearchFunc(t.weights, position, func(w weight, entry int32) int { return int(w.entry - entry) })
		if !found {
			t.weights = slices.Insert(t.weights, at, weight{entry: position})
			c.weights++
		}
		t.weights[at].value += step * in.values[i]
	}
	class := &c.classes[position]
	if in.vector != nil && len(class.vector) != len(in.vector) {
		class.vector = make([]float32, len(in.vector))
	}
	for i, x := range in.vector {
		class.vector[i] += vectorWeight * step * x
	}
}

// drop removes some of the terms' weights, and the terms that are left with none.
func (c *classifier) drop(unwanted func(weight) bool) {
	c.weights = 0
	for w, t := range c.terms {
		t.weights = slices.Clone(slices.DeleteFunc(t.weights, unwanted))
		c.weights += len(t.weights)
		if len(t.weights) == 0 {
			delete(c.terms, w)
		}
	}
}
