package search

import (
	"encoding/json"
	"fmt"

	"osr/internal/habit"
)

const traceVersion = 1

// A Trace is what a search's row keeps so that a grade can teach later. It holds none of the query.
type Trace struct {
	Version int `json:"version"`
	// Method is the entry for the query's shape, and Delivery the corpus for the delivery.
	Method   habit.Setting `json:"method"`
	Delivery habit.Setting `json:"delivery"`
	// Hinted says that the search has taught its Hint.
	Hinted bool `json:"hinted,omitempty"`
}

// NewTrace describes a search that an entry answers in the given way, for the harness and model of caller.
func NewTrace(caller habit.Setting, entry string, scope *Scope, delivery Delivery) *Trace {
	t := &Trace{Version: traceVersion, Method: caller, Delivery: caller}
	t.Method.Of, t.Method.For = entry, string(scope.Shape)
	t.Delivery.Of, t.Delivery.For = entry, string(delivery)
	if scope.Corpus != nil {
		t.Delivery.Of = scope.Corpus.ID
	}
	return t
}

// ReadTrace reads a trace from a row.
func ReadTrace(data []byte) (*Trace, error) {
	var t Trace
	// The version counts for more than an error, since a newer form may have other types.
	switch err := json.Unmarshal(data, &t); {
	case t.Version > traceVersion:
		return nil, fmt.Errorf("a search's trace has version %d, and this osr reads up to %d; upgrade osr", t.Version, traceVersion)
	case err != nil:
		return nil, fmt.Errorf("read a search's trace: %w", err)
	}
	return &t, nil
}

// Prior is the score to expect of a delivery before anything is learned. Inline saves the caller a step.
func (d Delivery) Prior() float64 {
	if d == Pointers {
		return 0.7
	}
	return 0.8
}

// readWeight is what a read, or the lack of one, counts for beside feedback.
const readWeight = 0.5

// Feedback returns what a client's own score teaches.
func (t *Trace) Feedback(score float64) []habit.Lesson {
	return []habit.Lesson{{Setting: t.Method, Score: score, Weight: 1}, {Setting: t.Delivery, Score: score, Weight: 1}}
}

// Read returns what it teaches that the hit at a rank, from 1, is read. The higher it stood, the
// better the method did. Pointers are meant to be read; inline text that has to be read again was wasted.
func (t *Trace) Read(rank int) (score float64, lessons []habit.Lesson) {
	score, delivery := 0.5+0.5/float64(rank), 0.5
	if t.Delivery.For == string(Pointers) {
		delivery = 1
	}
	return score, []habit.Lesson{{Setting: t.Method, Score: score, Weight: readWeight}, {Setting: t.Delivery, Score: delivery, Weight: readWeight}}
}

// Hint returns what it teaches that no hit is read: inline text probably sufficed, and pointers did not tempt.
func (t *Trace) Hint() []habit.Lesson {
	switch {
	case !t.Hinted:
		return nil
	case t.Delivery.For == string(Pointers):
		return []habit.Lesson{{Setting: t.Method, Score: 0.5, Weight: readWeight / 2}, {Setting: t.Delivery, Score: 0.2, Weight: readWeight}}
	}
	return []habit.Lesson{{Setting: t.Delivery, Score: Inline.Prior(), Weight: readWeight}}
}
