package relevance

import (
	"math"

	"osr/internal/embed"
)

// floor is the chance below which an entry does not fit.
const floor = 0.05

// A blend turns evidence into the log-odds that an entry fits.
type blend struct {
	// base, words and meaning weigh the likeness of the prompt to what the entry says of itself.
	base, words, meaning float64
	// taught and nothing weigh the scores from lessons: the entry's own, and that for no entry.
	taught, nothing float64
	// As examples of an entry accumulate, what it says of itself gives way to the log-odds settled.
	settled float64
}

// The blends come from logistic regression and cross-validation on training rows.
var (
	byWords   = blend{base: -4.7, words: 16, taught: 12, nothing: 11, settled: -4.5}
	byMeaning = blend{base: -6.3, words: 7, meaning: 10, taught: 10, nothing: 11, settled: -4.5}
)

// halfExamples is the number of examples at which an entry's own words count for half.
const halfExamples = 10

// chances returns each entry's chance of fitting the prompt, in the order of the entries.
// They need not sum to one: several entries may fit, or none.
func (ix *index) chances(p *Prompt, memory *Memory) []float64 {
	b, words := byWords, ix.byWords(p)
	meaning := make([]float32, len(ix.ids))
	if p.vector != nil && p.model == ix.model {
		b, meaning = byMeaning, embed.Similarities(meaning[:0], p.vector, ix.vectors)
	}
	recalled, nothing := memory.recall(p, ix.ids)

	chances := make([]float64, len(ix.ids))
	for i, r := range recalled {
		described := b.base + b.words*float64(words[i]) + b.meaning*float64(meaning[i])
		share := halfExamples / (halfExamples + float64(r.examples))
		odds := share*described + (1-share)*b.settled + b.taught*float64(r.score) - b.nothing*float64(max(nothing, 0))
		chances[i] = 1 / (1 + math.Exp(-odds))
	}
	return chances
}
