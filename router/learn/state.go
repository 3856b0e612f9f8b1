package learn

import (
	"encoding/json"
	"math"
	"sync"
)

type tally struct{ Grades, Sum, Calls, Failures, Answers, Tokens float64 }

// State is what outcomes have taught. It is safe for concurrent use.
type State struct {
	mu      sync.RWMutex
	entries map[string]tally
}

// NewState returns a state that has learned nothing.
func NewState() *State { return &State{entries: map[string]tally{}} }

// Predict fills out[i] with the prediction for priors[i].
func (s *State) Predict(f *Features, priors []Prior, out []Prediction) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i, p := range priors {
		t := s.entries[p.Entry]
		q := (10*math.Pow(p.Quality, 0.1+2*f.Difficulty()) + t.Sum) / (10 + t.Grades)
		out[i] = Prediction{
			Quality:      q * (1 - t.Failures/(t.Calls+10)),
			Uncertainty:  math.Sqrt(q * (1 - q) / (10 + t.Grades)),
			OutputTokens: (300 + t.Tokens) / (1 + t.Answers),
			Seconds:      p.Latency.Seconds(),
			Evidence:     t.Grades,
		}
	}
}

// Learn takes in outcomes.
func (s *State) Learn(outcomes ...Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range outcomes {
		t := s.entries[o.Prior.Entry]
		if o.Graded {
			t.Grades++
			t.Sum += o.Score
		}
		if o.Observed {
			t.Calls++
			if o.Failed {
				t.Failures++
			} else if o.OutputTokens > 0 {
				t.Answers++
				t.Tokens += float64(o.OutputTokens)
			}
		}
		s.entries[o.Prior.Entry] = t
	}
}

// Regrade replaces a grade that was learned earlier.
func (s *State) Regrade(old, revised Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t, ok := s.entries[old.Prior.Entry]; ok {
		t.Sum += revised.Score - old.Score
		s.entries[old.Prior.Entry] = t
	}
}

// Forget drops what was learned of an entry.
func (s *State) Forget(entry string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.entries, entry)
}

// MarshalBinary encodes s.
func (s *State) MarshalBinary() ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return json.Marshal(s.entries)
}

// UnmarshalBinary replaces s with what MarshalBinary wrote.
func (s *State) UnmarshalBinary(data []byte) error {
	entries := map[string]tally{}
	if err := json.Unmarshal(data, &entries); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries = entries
	return nil
}

// Summary describes what is known of an entry.
func (s *State) Summary(p Prior) Summary {
	var out [1]Prediction
	s.Predict(&Features{size: 128}, []Prior{p}, out[:])
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.entries[p.Entry]
	return Summary{
		Entry: p.Entry, Calls: int64(t.Calls), FailureRate: t.Failures / max(t.Calls, 1), Seconds: out[0].Seconds,
		Estimate: Estimate{int64(t.Grades), out[0].Quality, out[0].Uncertainty, out[0].OutputTokens},
	}
}
