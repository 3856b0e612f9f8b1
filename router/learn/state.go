package learn

import (
	"math"
	"slices"
	"sync"

	"osr/router/learn/internal/linear"
)

const (
	// maxEntries bounds a state's size. The entry longest without an outcome makes room.
	maxEntries = 256
	// minBatch is how many graded outcomes with one time are fitted together.
	minBatch = 64
	// maxBatch bounds the memory of such a fit.
	maxBatch = 200_000
	// passes is how often it goes through them.
	passes = 10
)

// State is what outcomes have taught. It is a function of the calls made on it
// and their order, and is safe for concurrent use.
type State struct {
	mu sync.RWMutex
	knowledge
	// What is known of relevance has a lock of its own, so that training it holds up no request for a model.
	memoryCarrier //nolint:unused // Package relevance reaches it.
}

type knowledge struct {
	stateRecord
	ease, spread, length    layer // shared by all entries
	entries                 map[string]*entry
	qualityRack, lengthRack rack
	unknown                 entry // stays empty, and stands in for an entry with no outcomes
}

// A stateRecord is the part of a state that is stored field by field, in this order.
type stateRecord struct {
	Outcomes           int64
	Rounds             int64 // grades, with all those of one time counting once
	GradedAt, CalledAt int64
	// Over all grades: the request's ease, its square, and the entry's catalogue quality as log-odds.
	GradedEase, GradedSquares, GradedOdds tally
}

// NewState returns a state that has learned nothing.
func NewState() *State { return &State{} }

// Predict fills out[i] with the prediction for priors[i], so out has to be as long. It does not allocate.
func (s *State) Predict(f *Features, priors []Prior, out []Prediction) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	ease, spread, length := s.sharedEase(f), s.sharedSpread(f), s.sharedLength(f)
	var last *entry
	for i, p := range priors {
		e := s.find(p.Entry)
		// Of a thousand tools, most have no outcomes and say the same of themselves.
		if e == last && p.alike(priors[i-1]) {
			out[i] = out[i-1]
			continue
		}
		last = e
		staleness := s.staleness(e)
		chance, deviation := 1.0, 0.0
		if f.seeks() == nil {
			chance, deviation = s.chance(e, p, f, ease, spread, staleness)
		}
		answers := (1 - s.failureRate(e)) * (1 - s.defectRate(&e.Tasks[f.task]))
		tokens := e.tokens(p, f, length)
		out[i] = Prediction{
			Quality: answers * chance, Uncertainty: answers * deviation,
			OutputTokens: tokens, Seconds: e.seconds(p, tokens),
			Evidence: e.All.Scores.Weight * (1 - staleness),
		}
	}
}

func (s *State) find(name string) *entry {
	if e, ok := s.entries[name]; ok {
		return e
	}
	return &s.unknown
}

// Learn takes in outcomes, in order. Many graded ones with the same Time, such
// as the rows of a training file, are fitted together and do not fade each
// other. Outcomes without Features are skipped.
func (s *State) Learn(outcomes ...Outcome) {
	s.learnRelevance(outcomes...)
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(outcomes) > 0 {
		n, graded := 0, 0
		for ; n < min(len(outcomes), maxBatch) && outcomes[n].Time.Equal(outcomes[0].Time); n++ {
			if outcomes[n].isGrade() {
				graded++
			}
		}
		if graded >= minBatch {
			s.learnBatch(outcomes[:n])
		} else {
			for i := range n {
				s.learnOne(&outcomes[i])
			}
		}
		outcomes = outcomes[n:]
	}
}

func (s *State) learnOne(o *Outcome) {
	if !o.isCall() && !o.isGrade() {
		return
	}
	e := s.use(o.Prior.Entry)
	if o.isCall() {
		s.countCall(e, o, 1)
	}
	if o.hasLength() {
		var buffer [maxTerms]linear.Term
		row := s.lengthRow(buffer[:0], e, o)
		e.noteLengthMiss(row.Target-row.Learn(lengthFade), lengthFade)
	}
	if o.isGrade() {
		s.learnGrade(e, o, indicator(s.tick(o)))
	}
}

func (s *State) learnBatch(outcomes []Outcome) {
	var grades, lengths []linear.Row
	var measured []*entry
	for i := range outcomes {
		if o := &outcomes[i]; o.isGrade() {
			s.tick(o)
			s.beginGrade(s.use(o.Prior.Entry), o, 0)
		}
	}
	// The rows are made only now, because they depend on the entries' abilities.
	for i := range outcomes {
		o := &outcomes[i]
		if o.isCall() {
			s.countCall(s.use(o.Prior.Entry), o, 0)
		}
		e, kept := s.entries[o.Prior.Entry]
		if kept && o.hasLength() {
			lengths, measured = append(lengths, s.lengthRow(nil, e, o)), append(measured, e)
		}
		if kept && o.isGrade() && e.All.Grades > 0 {
			grades = append(grades, s.qualityRow(nil, e, o))
		}
	}
	linear.Fit(grades, passes)
	linear.Fit(lengths, passes)
	for i, row := range lengths {
		mean, _ := row.Predict()
		measured[i].noteLengthMiss(row.Target-mean, 0)
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.isGrade() {
			s.endGrade(o, 0)
		}
	}
}

// tick moves the clock of grades to o, and reports whether it moved.
func (s *State) tick(o *Outcome) bool {
	if stamp(o.Time) == s.GradedAt {
		return false
	}
	s.GradedAt = stamp(o.Time)
	s.Rounds++
	return true
}

// use returns the entry that an outcome is about, making it if need be.
func (s *State) use(name string) *entry {
	e, ok := s.entries[name]
	if !ok {
		if len(s.entries) >= maxEntries {
			s.evict()
		}
		e = s.add(name)
	}
	s.Outcomes++
	e.Used = s.Outcomes
	return e
}

// add makes an entry in the lowest free slot. There must be one.
func (k *knowledge) add(name string) *entry {
	var taken [maxEntries]bool
	for _, e := range k.entries {
		taken[e.slot] = true
	}
	slot := slices.Index(taken[:], false)
	e := &entry{quality: k.qualityRack.layer(slot, ownQualityWords), length: k.lengthRack.layer(slot, ownLengthWords), slot: slot}
	if k.entries == nil {
		k.entries = map[string]*entry{}
	}
	k.entries[name] = e
	return e
}

func (s *State) evict() {
	oldest, used := "", int64(math.MaxInt64)
	for name, e := range s.entries {
		if e.Used < used || e.Used == used && name < oldest {
			oldest, used = name, e.Used
		}
	}
	delete(s.entries, oldest)
}

// Regrade replaces the grade old, learned earlier, with revised. It moves
// predictions by what the difference is worth now, and adds no evidence.
func (s *State) Regrade(old, revised Outcome) {
	s.regradeRelevance(old, revised)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !revised.isGrade() {
		return
	}
	e := s.find(revised.Prior.Entry)
	if !old.isGrade() || old.Prior.Entry != revised.Prior.Entry || e.All.Grades == 0 {
		revised.Observed = false
		s.learnOne(&revised)
		return
	}
	change := revised.score() - old.score()
	// Each row depends on the other's weights, so the old grade goes out in the
	// reverse of the order in which a grade comes in. Changing it back then undoes the change.
	old.Features, old.Prior = revised.Features, revised.Prior
	new(s.qualityRow(nil, e, &old)).Retract()
	new(s.abilityRow(e, &old)).Retract()
	new(s.abilityRow(e, &revised)).Restate()
	new(s.qualityRow(nil, e, &revised)).Restate()
	for _, t := range e.tallies(revised.Features) {
		t.Scores.Sum = min(max(t.Scores.Sum+change, 0), t.Scores.Weight)
	}
}

// Forget drops what was learned of an entry. What its grades taught about requests remains.
func (s *State) Forget(entry string) {
	s.relevance().Forget(entry)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.entries, entry)
}
