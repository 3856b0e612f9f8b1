package learn

import (
	"time"

	"osr/router/learn/internal/linear"
)

// An entry is what was learned of one catalogue entry. The zero value knows nothing.
type entry struct {
	entryRecord
	quality, length layer
	slot            int // in the racks
}

// An entryRecord is the part of an entry that is stored field by field, in this order.
type entryRecord struct {
	Used        int64 // the state's count of outcomes when this entry had its last
	GradedRound int64
	GradedAt    int64
	CalledAt    int64

	QualityAnchor, AbilityAnchor, LatencyAnchor anchor

	Ability  [1]linear.Weight
	Latency  [singleWeights]linear.Weight
	Surprise [2]float64 // evidence of a sudden fall, and of a sudden rise

	Failures, LengthMisses tally

	All   taskTally
	Tasks [taskSlots]taskTally
}

// A taskTally counts what an entry did on one task, or on all.
type taskTally struct {
	Grades, Calls, CalledAt int64
	Scores, Tokens, Defects tally
}

func (e *entry) tallies(f *Features) [2]*taskTally { return [...]*taskTally{&e.All, &e.Tasks[f.task]} }

// A tally is a mean in which old values count for less.
type tally struct{ Weight, Sum float64 }

func (t *tally) fade(share float64) {
	t.Weight *= 1 - share
	t.Sum *= 1 - share
}

func (t *tally) add(x, fade float64) {
	t.fade(fade)
	t.Weight++
	t.Sum += x
}

// mean counts prior as that many more values.
func (t tally) mean(prior, values float64) float64 {
	return (t.Sum + prior*values) / (t.Weight + values)
}

func (t tally) plainMean() float64 {
	if t.Weight == 0 {
		return 0
	}
	return t.Sum / t.Weight
}

// stamp is how a state keeps a time.
func stamp(t time.Time) int64 { return t.UnixMicro() }

// halfLives measures the time between two stamps. A clock that went back counts as none.
func halfLives(from, to int64, halfLife time.Duration) float64 {
	return max(0, float64(to)-float64(from)) / float64(halfLife.Microseconds())
}
