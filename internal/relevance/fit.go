package relevance

import (
	"maps"
	"math/rand/v2"
	"slices"
)

const (
	passes = 6
	// slack is how far a fit may fall short of one lesson, for the sake of small weights.
	// Feedback has more, since it speaks of one entry and has nothing to balance it.
	slack, feedbackSlack = 0.2, 1
	// leastStep is the smallest change worth making, and leastWeight the smallest weight worth keeping.
	leastStep, leastWeight = 0.005, 0.02
	// mostBatch bounds the memory of a fit, and mostWeights that of its result.
	mostBatch, mostWeights = 50_000, 1 << 20
	// leastBatch is the number of lessons from which a fit pays for a sweep of the small weights.
	leastBatch = 1000
)

// A row is a lesson being fitted.
type row struct {
	input
	// bounds holds 1 for an entry whose score should be at least that, and -1 for at most that.
	bounds []weight
	// complete says that every other entry's score should be at most 0.
	complete bool
	// added is how much of the input has been added to each entry's weights so far.
	added []weight
}

// fit trains a support vector machine for each entry, by dual coordinate descent on the squared hinge
// loss. It moves the weights as little as the lessons allow, so one lesson alone is an online update.
func (c *classifier) fit(lessons []Lesson) {
	for _, l := range lessons {
		c.count(l.Prompt)
	}
	rows := make([]row, len(lessons))
	for i, l := range lessons {
		rows[i] = c.row(l)
	}
	scores, added, bounds := make([]float32, len(c.classes)), make([]float32, len(c.classes)), make([]float32, len(c.classes))
	random := rand.New(rand.NewPCG(1, 1))
	for range passes {
		for _, i := range random.Perm(len(rows)) {
			r := &rows[i]
			c.score(r.input, scores)
			c.descend(r, scores, spread(r.added, added), spread(r.bounds, bounds))
		}
	}
	if len(lessons) >= leastBatch || max(c.weights, len(c.terms)) > mostWeights {
		c.prune()
	}
}

// prune drops the smallest weights: enough of them that it will not be needed again soon.
func (c *classifier) prune() {
	for least := float32(leastWeight); least == leastWeight || c.weights > mostWeights*3/4; least *= 1.5 {
		c.drop(func(w weight) bool { return abs(w.value) < least })
	}
}

// count notes a prompt's terms, and adopts its model, whose vectors mean nothing to the weights of another.
func (c *classifier) count(p *Prompt) {
	c.prompts++
	terms, _ := termsOf(p)
	for _, w := range terms {
		if c.terms[w] == nil {
			c.terms[w] = new(term)
		}
		c.terms[w].prompts++
	}
	if p.vector != nil && p.model != c.model {
		c.model = p.model
		for i := range c.classes {
			c.classes[i].vector = nil
		}
	}
}

func (c *classifier) row(l Lesson) row {
	r := row{input: c.input(l.Prompt)}
	_, r.complete = l.Fits[Nothing]
	for _, id := range slices.Sorted(maps.Keys(l.Fits)) {
		if l.Fits[id] {
			position := c.position(id)
			r.bounds = append(r.bounds, weight{position, 1})
			if r.complete {
				c.classes[position].examples++
			}
		} else if id != Nothing {
			r.bounds = append(r.bounds, weight{c.position(id), -1})
		}
	}
	return r
}

// spread writes weights out in full.
func spread(weights []weight, full []float32) []float32 {
	clear(full)
	for _, w := range weights {
		full[w.entry] = w.value
	}
	return full
}

// descend takes the best step on one row for each entry.
func (c *classifier) descend(r *row, scores, added, bounds []float32) {
	r.added = r.added[:0]
	give := float32(slack)
	if !r.complete {
		give = feedbackSlack
	}
	for i, bound := range bounds {
		if bound == 0 && !r.complete {
			continue
		}
		total := added[i] + (bound-scores[i]-give*added[i])/(r.squares+give)
		if (total > 0) != (bound > 0) {
			total = 0 // The score is already on the right side of its bound.
		}
		if step := total - added[i]; abs(step) >= leastStep {
			c.add(int32(i), r.input, step)
			added[i] = total
		}
		if added[i] != 0 {
			r.added = append(r.added, weight{int32(i), added[i]})
		}
	}
}

func abs(x float32) float32 { return max(x, -x) }
