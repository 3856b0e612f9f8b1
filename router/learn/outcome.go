package learn

import (
	"math"
	"time"
)

// A Prior is what the catalogue says of an entry now.
type Prior struct {
	Entry     string
	Quality   float64       // the share of requests it is expected to get right
	Latency   time.Duration // for a short answer; 0 if unknown
	Reasoning bool          // whether it thinks in billed tokens before it answers
}

// alike reports whether two priors differ in their entries alone.
func (p Prior) alike(other Prior) bool {
	p.Entry = other.Entry
	return p == other
}

// A Prediction is what one entry is expected to do with one request.
type Prediction struct {
	Quality      float64 // the chance of a good answer, counting a failed call as a bad one
	Uncertainty  float64 // the standard deviation of Quality
	OutputTokens float64
	Seconds      float64
	Evidence     float64 // the entry's grades, old ones counting for less
}

// An Outcome is what became of one request on one entry: a call, a grade or both.
type Outcome struct {
	Features *Features
	Prior    Prior
	Time     time.Time

	// Graded says that Score, from 0 to 1, is meaningful. It comes from
	// feedback, a judge or a training row. A defect is not a grade: with no
	// good grades beside them, rare defects would wear any entry down to zero.
	Graded bool
	Score  float64

	// Observed says that a call was seen, and the fields below are meaningful.
	// A clean call is no evidence of quality.
	Observed     bool
	Failed       bool          // an error or a time-out
	Defective    bool          // answered, but empty or against its schema
	OutputTokens int           // 0 if unknown or cut short
	Latency      time.Duration // 0 if unknown
}

func (o *Outcome) isCall() bool { return o.Observed && o.Features != nil }
func (o *Outcome) isGrade() bool {
	return o.Graded && o.Features != nil && o.Features.seeks() == nil && !math.IsNaN(o.Score)
}
func (o *Outcome) hasLength() bool {
	return o.isCall() && !o.Failed && !o.Defective && o.OutputTokens > 0
}
func (o *Outcome) score() float64  { return min(max(o.Score, 0), 1) }
func (o *Outcome) tokens() float64 { return float64(min(o.OutputTokens, maxTokens)) }
