// Package linear is Bayesian regression on hashed features: the one learner
// behind the built-in model and behind everything that outcomes teach.
//
// Every weight starts as a standard normal, so the scale of a term says how far
// it may move a prediction. The posterior keeps no covariances.
package linear

import (
	"math"
	"math/rand/v2"
)

// A Weight is a belief about one coefficient. The zero value is the prior.
type Weight struct {
	Mean    float32
	Settled float32 // the share of the prior's variance that evidence has removed
}

// Open is the share of the prior's variance that remains.
func (w Weight) Open() float64 { return 1 - float64(w.Settled) }

// Fade returns the belief that is left when a share of the evidence is dropped.
func (w Weight) Fade(share float64) Weight {
	kept := float32(min(1, (1-share)/(1-share*float64(w.Settled))))
	return Weight{Mean: kept * w.Mean, Settled: kept * w.Settled}
}

// A Table holds weights by feature id. Its length is a power of two, and ids wrap around.
type Table []Weight

// A Lane is one of several tables that are interleaved in a Table: the weight
// for an id is at id*Stride + Offset.
type Lane struct {
	Table          Table
	Stride, Offset int
}

// Whole returns the lane that is all of t.
func (t Table) Whole() Lane { return Lane{Table: t, Stride: 1} }

// At returns the weight for an id.
func (l Lane) At(id int) *Weight { return &l.Table[(id*l.Stride+l.Offset)&(len(l.Table)-1)] }

// Len returns the number of weights in the lane.
func (l Lane) Len() int { return len(l.Table) / max(l.Stride, 1) }

// Sum adds up the means of the weights for ids, and their remaining variances.
func (l Lane) Sum(ids []uint16) (mean, variance float64) {
	var means, settled float32
	table, stride, offset := l.Table, l.Stride, l.Offset
	for _, id := range ids {
		w := table[(int(id)*stride+offset)&(len(table)-1)]
		means += w.Mean
		settled += w.Settled
	}
	return float64(means), max(0, float64(len(ids))-float64(settled))
}

// A Term is a group of features that all have the value Scale.
type Term struct {
	Lane  Lane
	IDs   []uint16
	Scale float64
}

// One returns the term for the single weight t[i].
func (t Table) One(i int, scale float64) Term {
	return Term{Lane: t[i : i+1].Whole(), IDs: first, Scale: scale}
}

var first = []uint16{0}

const (
	// togetherness is 0 if the features of a term occur independently, and 1 if always together.
	togetherness = 0.7
	// lastStep is the length of the steps in Fit's last pass.
	lastStep = 0.01
	// MaxSettled keeps every weight able to move.
	MaxSettled = 0.9999
)

// A Row is one observation of Offset plus the sum of Terms.
type Row struct {
	Terms  []Term
	Offset float64
	Target float64
	// Noise is the variance of Target. If it is zero, the sum is the log-odds
	// of success and Target a score from 0 to 1.
	Noise float64
	Count float64 // how many observations the row is worth
}

// Predict returns the mean and variance of the row's sum.
func (r *Row) Predict() (mean, variance float64) {
	mean = r.Offset
	for i := range r.Terms {
		t := &r.Terms[i]
		m, v := t.Lane.Sum(t.IDs)
		mean += t.Scale * m
		variance += t.Scale * t.Scale * v
	}
	return mean, variance
}

// Learn takes in one row, and returns what was predicted before. Each weight
// that it touches first loses the share fade of its evidence.
func (r *Row) Learn(fade float64) float64 {
	mean, variance := r.Predict()
	pull := r.solve(mean, variance)
	r.move(pull)
	r.settle(mean+pull*variance/2, variance, fade)
	return mean
}

// Retract takes back the pull of a score that was learned earlier, and leaves its
// evidence. At the most probable weights, a score pulls by as much as it is missed.
func (r *Row) Retract() {
	mean, _ := r.Predict()
	r.move(r.Count * (Sigmoid(mean) - r.Target))
}

// Restate is Learn without adding evidence. Retract undoes it.
func (r *Row) Restate() { r.move(r.solve(r.Predict())) }

// Fit takes in rows together. It finds their most probable weights by dual
// coordinate ascent: Learn's step, with each row's earlier step taken back first.
func Fit(rows []Row, passes int) {
	pulls := make([]float64, len(rows))
	random := rand.New(rand.NewPCG(1, 1))
	for pass := range passes {
		// Steps shrink in the second half, or the last rows would have the last word.
		step := min(1, math.Pow(lastStep, float64(2*(pass+1)-passes)/float64(passes)))
		for _, i := range random.Perm(len(rows)) {
			mean, variance := rows[i].Predict()
			change := step * (rows[i].solve(mean-pulls[i]*variance, variance) - pulls[i])
			rows[i].move(change)
			pulls[i] += change
		}
	}
	for i := range rows {
		mean, variance := rows[i].Predict()
		rows[i].settle(mean, variance, 0)
	}
}

// solve returns the slope of the row's log-likelihood at the most probable
// sum, which is mean + pull*variance.
func (r *Row) solve(mean, variance float64) (pull float64) {
	if r.Noise > 0 {
		return (r.Target - mean) / (r.Noise/r.Count + variance)
	}
	// Newton's method can cycle on a sigmoid, so it is kept inside a bracket.
	low, high := r.Count*(r.Target-1), r.Count*r.Target
	for range 30 {
		p := Sigmoid(mean + pull*variance)
		miss := r.Count*(r.Target-p) - pull
		if math.Abs(miss) < 1e-5 {
			break
		}
		if miss > 0 {
			low = pull
		} else {
			high = pull
		}
		pull += miss / (1 + r.Count*p*(1-p)*variance)
		if pull <= low || pull >= high {
			pull = (low + high) / 2
		}
	}
	return pull
}

// move shifts the row's sum by pull times its variance. The least settled weights move most.
func (r *Row) move(pull float64) {
	for _, t := range r.Terms {
		step := float32(pull * t.Scale)
		for _, id := range t.IDs {
			w := t.Lane.At(int(id))
			w.Mean += step * (1 - w.Settled)
		}
	}
}

// settle adds the row's evidence to its weights.
func (r *Row) settle(mean, variance, fade float64) {
	noise := r.Noise
	if noise == 0 {
		p := Sigmoid(mean)
		noise = 1 / max(p*(1-p), 0.02)
	}
	keep := float32(1 - fade)
	for _, t := range r.Terms {
		// The words of a prompt tend to come together. Treated as independent,
		// each would settle too slowly and go on chasing the latest grade.
		together := 1.0
		if len(t.IDs) > 1 {
			together = math.Pow(float64(len(t.IDs)), togetherness)
		}
		gain := float32(together * t.Scale * t.Scale / (noise/r.Count + variance/2))
		for _, id := range t.IDs {
			w := t.Lane.At(int(id))
			// In terms of precision p = 1/(1-Settled): p = 1 + keep*(p-1) + gain.
			added := keep*w.Settled + gain*(1-w.Settled)
			w.Settled = added / (added + 1 - w.Settled)
			if w.Settled > MaxSettled {
				w.Settled = MaxSettled
			}
		}
	}
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Logit turns a probability into log-odds, treating 0 and 1 as nearly so.
func Logit(p float64) float64 {
	p = min(max(p, 0.01), 0.99)
	return math.Log(p / (1 - p))
}
