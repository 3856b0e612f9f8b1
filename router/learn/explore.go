package learn

import (
	"math/rand/v2"
	"sync"
	"time"
)

// An Explorer decides which requests are trials. It is safe for concurrent use.
type Explorer struct {
	mu            sync.Mutex
	random        *rand.Rand
	graded        time.Time
	spent, trials float64
}

// NewExplorer returns an explorer whose choices follow from seed.
func NewExplorer(seed uint64) *Explorer { return &Explorer{random: rand.New(rand.NewPCG(seed, 0))} }

// Pick returns the index of the option to call: 0, unless this request is a trial.
func (e *Explorer) Pick(now time.Time, share float64, options []Option) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(options) < 2 || now.Sub(e.graded) > time.Hour {
		return 0
	}
	i := e.random.IntN(len(options))
	if cost := options[i].CostUSD; e.trials+cost >= share*(e.spent+cost) {
		return 0
	}
	return i
}

// Spent records the real cost of a routed request.
func (e *Explorer) Spent(usd float64, trial bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.spent += usd
	if trial {
		e.trials += usd
	}
}

// Graded records that a grade arrived.
func (e *Explorer) Graded(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.graded = now
}
