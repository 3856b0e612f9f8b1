// Package habit learns what works for each caller of search: which method, and which delivery.
//
// That depends on the harness and its model more than on the query's words, so it
// is kept as plain means, apart from what is learned of models. Nothing that one
// harness teaches affects another.
package habit

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"sync"
)

// A Setting is one choice, as it is made for one caller.
type Setting struct {
	// Of is an entry or a corpus, and For the shape of query or the delivery.
	Of  string `json:"of"`
	For string `json:"for"`
	// Key and Client name the harness. Model is "" if it did not say.
	Key    string `json:"key,omitempty"`
	Client string `json:"client,omitempty"`
	Model  string `json:"model,omitempty"`
}

// A Lesson is a score, from 0 to 1, for a setting. A grade has a weight of 1, and a hint less.
type Lesson struct {
	Setting
	Score  float64 `json:"score"`
	Weight float64 `json:"weight"`
}

const (
	// priorWeight is how many grades the belief before any counts for.
	priorWeight = 8
	// fade is the share of its evidence that a setting loses with each grade.
	fade = 0.02
	// mostSettings bounds the memory that callers can fill with names.
	mostSettings = 20_000
)

type tally struct {
	Weight float64 `json:"weight"`
	Sum    float64 `json:"sum"`
	Used   int64   `json:"used"`
}

// A Memory holds the lessons so far. It is safe for concurrent use. Its zero value, and nil, know nothing.
type Memory struct {
	mu      sync.RWMutex
	tallies map[Setting]tally
	clock   int64
}

// levels returns the setting for the harness as a whole and then, if it has a model, itself.
func (s Setting) levels() []Setting {
	harness := s
	harness.Model = ""
	return slices.Compact([]Setting{harness, s})
}

// Expect returns the score to expect in a setting, its standard deviation and
// the weight of its evidence. A model starts from what the harness's others have shown.
func (m *Memory) Expect(s Setting, prior float64) (mean, deviation, evidence float64) {
	mean = prior
	if m != nil {
		m.mu.RLock()
		defer m.mu.RUnlock()
		own, all := m.tallies[s], m.tallies[s.levels()[0]]
		if others := all.Weight - own.Weight; others > 0 {
			// However much they have shown, the model's own grades soon outweigh it.
			theirs := min(max((all.Sum-own.Sum)/others, 0), 1)
			mean += (theirs - mean) * others / (others + priorWeight)
		}
		mean, evidence = (own.Sum+mean*priorWeight)/(own.Weight+priorWeight), own.Weight
	}
	return mean, math.Sqrt(mean * (1 - mean) / (evidence + priorWeight)), evidence
}

// Learn takes in lessons.
func (m *Memory) Learn(lessons ...Lesson) {
	m.change(lessons, func(t *tally, l Lesson) {
		kept := 1 - fade*l.Weight
		t.Weight, t.Sum = t.Weight*kept+l.Weight, t.Sum*kept+l.Weight*l.Score
	})
}

// Unlearn takes back lessons that others replace, as nearly as their fading allows.
func (m *Memory) Unlearn(lessons ...Lesson) {
	m.change(lessons, func(t *tally, l Lesson) {
		kept := 1 - fade*l.Weight
		t.Weight = max((t.Weight-l.Weight)/kept, 0)
		t.Sum = min(max((t.Sum-l.Weight*l.Score)/kept, 0), t.Weight)
	})
}

func (m *Memory) change(lessons []Lesson, apply func(*tally, Lesson)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tallies == nil {
		m.tallies = map[Setting]tally{}
	}
	for _, l := range lessons {
		for _, s := range l.levels() {
			t := m.tallies[s]
			apply(&t, l)
			m.clock++
			t.Used = m.clock
			m.tallies[s] = t
		}
	}
	if len(m.tallies) > mostSettings {
		for _, oldest := range m.records()[:mostSettings/10] {
			delete(m.tallies, oldest.Setting)
		}
	}
}

// Forget drops what was learned of an entry or a corpus or, given "", of all.
func (m *Memory) Forget(of string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.tallies, func(s Setting, _ tally) bool { return of == "" || s.Of == of })
}

// Lessons returns the mean score and the weight in each setting of an entry or, given "", of all.
func (m *Memory) Lessons(of string) []Lesson {
	m.mu.RLock()
	defer m.mu.RUnlock()
	lessons := []Lesson{}
	for s, t := range m.tallies {
		if t.Weight > 0.01 && (of == "" || s.Of == of) {
			lessons = append(lessons, Lesson{s, t.Sum / t.Weight, t.Weight})
		}
	}
	slices.SortFunc(lessons, func(a, b Lesson) int {
		return slices.Compare([]string{a.Key, a.Client, a.Model, a.Of, a.For}, []string{b.Key, b.Client, b.Model, b.Of, b.For})
	})
	return lessons
}

type record struct {
	Setting
	tally
}

// records returns the tallies, the longest unused first.
func (m *Memory) records() []record {
	records := make([]record, 0, len(m.tallies))
	for s, t := range m.tallies {
		records = append(records, record{s, t})
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.Used, b.Used) })
	return records
}

// MarshalJSON writes all that m knows. The checkpoint that holds it has the version.
func (m *Memory) MarshalJSON() ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return json.Marshal(m.records())
}

// UnmarshalJSON replaces what m knows.
func (m *Memory) UnmarshalJSON(data []byte) error {
	var records []record
	if err := json.Unmarshal(data, &records); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tallies = map[Setting]tally{}
	for _, r := range records {
		m.tallies[r.Setting], m.clock = r.tally, max(m.clock, r.Used)
	}
	return nil
}
