package learning

import (
	"encoding/json"
	"fmt"
	"time"

	"osr/ledger"
	"osr/router/learn"
)

// The types of outcome in the log, beside ledger.Grade.
const (
	typeCalls  = "calls"  // What osr saw of one request's attempts.
	typeTrain  = "train"  // A whole training file.
	typeReset  = "reset"  // Data is an entry's id, or empty for all.
	typeImport = "import" // Data is a whole state.
	typeFreeze = "freeze"
	typeThaw   = "thaw"
)

// A lesson is what entries did with one prompt. Lessons are the stored form of learn.Outcome.
type lesson struct {
	// Features is left out where the request's row has it.
	Features []byte   `json:"features,omitempty"`
	Results  []result `json:"results"`
}

// A result carries the entry's prior as it was, so that replaying the log does not depend on today's catalogue.
type result struct {
	Entry        string        `json:"entry"`
	PriorQuality float64       `json:"prior"`
	PriorLatency time.Duration `json:"prior_ns,omitempty"`
	Reasoning    bool          `json:"reasoning,omitempty"`

	Score        *float64      `json:"score,omitempty"`
	Observed     bool          `json:"observed,omitempty"`
	Failed       bool          `json:"failed,omitempty"`
	Defective    bool          `json:"defective,omitempty"`
	OutputTokens int           `json:"output,omitempty"`
	Latency      time.Duration `json:"ns,omitempty"`
}

// encode stores outcomes, of which neighbours share a lesson if they share their features.
func encode(outcomes []learn.Outcome) ([]byte, error) {
	var lessons []lesson
	for i, o := range outcomes {
		if i == 0 || o.Features != outcomes[i-1].Features {
			var next lesson
			if o.Features != nil {
				var err error
				if next.Features, err = o.Features.MarshalBinary(); err != nil {
					return nil, err
				}
			}
			lessons = append(lessons, next)
		}
		r := result{
			Entry: o.Prior.Entry, PriorQuality: o.Prior.Quality, PriorLatency: o.Prior.Latency, Reasoning: o.Prior.Reasoning,
			Observed: o.Observed, Failed: o.Failed, Defective: o.Defective, OutputTokens: o.OutputTokens, Latency: o.Latency,
		}
		if o.Graded {
			r.Score = &o.Score
		}
		last := &lessons[len(lessons)-1]
		last.Results = append(last.Results, r)
	}
	return json.Marshal(lessons)
}

func decode(item *ledger.Outcome) ([]learn.Outcome, error) {
	var lessons []lesson
	if err := json.Unmarshal(item.Data, &lessons); err != nil {
		return nil, fmt.Errorf("outcome %d: %w", item.Position, err)
	}
	var outcomes []learn.Outcome
	for _, l := range lessons {
		if l.Features == nil {
			l.Features = item.Features
		}
		if l.Features == nil {
			continue // The request's row is gone.
		}
		features := new(learn.Features)
		if err := features.UnmarshalBinary(l.Features); err != nil {
			return nil, fmt.Errorf("outcome %d: %w", item.Position, err)
		}
		for _, r := range l.Results {
			o := learn.Outcome{
				Features: features, Time: item.Time,
				Prior:    learn.Prior{Entry: r.Entry, Quality: r.PriorQuality, Latency: r.PriorLatency, Reasoning: r.Reasoning},
				Observed: r.Observed, Failed: r.Failed, Defective: r.Defective, OutputTokens: r.OutputTokens, Latency: r.Latency,
			}
			if r.Score != nil {
				o.Graded, o.Score = true, *r.Score
			}
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, nil
}

// Calls returns the item of the log for what osr saw of a request's attempts.
// The outcomes need no features, since the request's row has them.
func Calls(requestID string, now time.Time, outcomes []learn.Outcome) (ledger.Outcome, error) {
	data, err := encode(outcomes)
	return ledger.Outcome{Time: now, Type: typeCalls, RequestID: requestID, Data: data}, err
}
