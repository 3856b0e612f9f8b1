package learn

import "time"

// A Prior is what the catalogue says of an entry now.
type Prior struct {
	Entry     string
	Quality   float64       // the share of requests it is expected to get right
	Latency   time.Duration // for a short answer; 0 if unknown
	Reasoning bool          // whether it thinks in billed tokens before it answers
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

// A Summary describes, for people, what is known of an entry.
type Summary struct {
	Entry       string  `json:"entry"`
	Calls       int64   `json:"calls"`
	FailureRate float64 `json:"failure_rate"`
	Seconds     float64 `json:"seconds"` // for a short answer
	Estimate
	Tasks []TaskSummary `json:"tasks"` // those with a grade or a call
}

// A TaskSummary is the part of a Summary that concerns one task.
type TaskSummary struct {
	Task string `json:"task"`
	Estimate
}

// An Estimate is what an entry is expected to do with a typical request.
type Estimate struct {
	Grades       int64   `json:"grades"`
	Quality      float64 `json:"quality"`
	Uncertainty  float64 `json:"uncertainty"`
	OutputTokens float64 `json:"output_tokens"`
}

// An Option is a permitted entry as the router ranked it.
type Option struct {
	Entry         string
	Score         float64
	QualityWeight float64 // what Score gains for each unit of quality
	CostUSD       float64 // predicted, for this request
	Prediction    Prediction
}
