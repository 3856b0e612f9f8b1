// Package relevance gives each tool, skill or agent its chance of fitting a prompt.
//
// A [Matcher] compares the prompt with what the entries say of themselves, by their words and, given
// an [Embedder], by their meaning. A [Memory] adds what labelled rows and feedback have taught.
// docs/relevance.md has the method and its figures.
package relevance

import (
	"maps"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
)

// Applies reports whether entries of a kind are chosen by relevance.
func Applies(kind catalogue.Kind) bool {
	return kind == catalogue.Tool || kind == catalogue.Skill || kind == catalogue.Agent
}

const (
	// How much a word counts in an entry's id and in its parameters, beside one in its description.
	idWeight, parameterWeight = 2, 0.3
	// unknownWeight is the rarity of a prompt's word that no entry has, as a share of the greatest.
	unknownWeight = 0.4
)

// An index holds entries of one kind. It does not change, and is safe for concurrent use.
type index struct {
	ids       []string
	positions map[string]int
	words     map[word]*posting
	// vectors holds the entries' packed vectors, under the model whose name has that hash. It may be empty.
	model   word
	vectors []byte
}

// A posting lists the entries that have a word.
type posting struct {
	rarity  float32
	weights []weight
}

// A weight belongs to the entry at a position.
type weight struct {
	entry int32
	value float32
}

// newIndex indexes the words of entries, as TF-IDF vectors of unit length.
func newIndex(entries []*catalogue.Entry) *index {
	ix := &index{positions: map[string]int{}, words: map[word]*posting{}}
	for i, e := range entries {
		ix.ids, ix.positions[e.ID] = append(ix.ids, e.ID), i
		for w, count := range countWords(e) {
			if ix.words[w] == nil {
				ix.words[w] = new(posting)
			}
			ix.words[w].weights = append(ix.words[w].weights, weight{int32(i), log(1 + count)})
		}
	}
	squares := make([]float32, len(entries))
	// In a fixed order, so that rounding is the same on every run.
	for _, w := range slices.Sorted(maps.Keys(ix.words)) {
		p := ix.words[w]
		p.rarity = ix.rarity(len(p.weights))
		for i := range p.weights {
			p.weights[i].value *= p.rarity
			squares[p.weights[i].entry] += p.weights[i].value * p.weights[i].value
		}
	}
	for _, p := range ix.words {
		for i := range p.weights {
			p.weights[i].value /= sqrt(squares[p.weights[i].entry])
		}
	}
	return ix
}

// rarity is the inverse frequency of a word that some entries have. A small catalogue is taken as
// part of a larger one, since a word that all of three tools share still tells them from nothing.
func (ix *index) rarity(entries int) float32 {
	const unseenEntries = 10
	return log(float32(len(ix.ids)+unseenEntries) / (float32(entries) + 0.5))
}

func countWords(e *catalogue.Entry) map[word]float32 {
	counts := map[word]float32{}
	add := func(text string, count float32) {
		for _, w := range words(text) {
			if !w.common() {
				counts[w] += count
			}
		}
	}
	add(e.ID, idWeight)
	add(e.Description, 1)
	for _, example := range e.Examples {
		add(example, 1)
	}
	for name, parameter := range gjson.GetBytes(e.InputSchema, "properties").ForEach {
		add(name.Str+" "+parameter.Get("description").Str, parameterWeight)
	}
	return counts
}

// byWords returns the cosine of the prompt's words with each entry's.
func (ix *index) byWords(p *Prompt) []float32 {
	scores := make([]float32, len(ix.ids))
	unknown := posting{rarity: unknownWeight * ix.rarity(0)}
	var squares float32
	distinct, counts := counted(p.words)
	for i, w := range distinct {
		if w.common() {
			continue
		}
		found := ix.words[w]
		if found == nil {
			found = &unknown
		}
		x := (1 + log(counts[i])) * found.rarity
		squares += x * x
		for _, w := range found.weights {
			scores[w.entry] += x * w.value
		}
	}
	if squares > 0 {
		for i := range scores {
			scores[i] /= sqrt(squares)
		}
	}
	return scores
}

func log(x float32) float32  { return float32(math.Log(float64(x))) }
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
