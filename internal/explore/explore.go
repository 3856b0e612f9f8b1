// Package explore picks the requests that try an entry other than the best, so that the router can learn about it.
package explore

import (
	"math/rand/v2"
	"sync"
	"time"

	"osr/router/learn"
)

const (
	// gradesLapse is how long after the last grade trials stop.
	gradesLapse = time.Hour
	// Each grade earns one trial, up to maxTickets: trials that nobody grades teach nothing.
	maxTickets = 30.0
	// memory is the number of requests over which unused allowance is kept.
	memory = 1000.0
	// reach is how many standard deviations an option may trail by and still contend.
	reach = 3.0
	// requestShare is the share of requests that may be trials, as a multiple of
	// the share of spend. Without it a free entry could be tried without limit.
	requestShare = 2.0
	// margin is how many times its predicted cost a trial needs in hand, since answers run long.
	margin = 2.0
	// maxHeld bounds the record of trials whose real cost never came.
	maxHeld = 100
)

// An Option is a permitted entry as the router ranked it.
type Option struct {
	Entry         string
	Score         float64
	QualityWeight float64 // what Score gains for each unit of quality
	CostUSD       float64 // predicted, for this request
	Prediction    learn.Prediction
}

// An Explorer decides which requests are trials. It is safe for concurrent use.
type Explorer struct {
	mu       sync.Mutex
	random   *rand.Rand
	gradedAt time.Time
	tickets  float64

	// Allowance accrues at the share that Pick was last given.
	share          float64
	dollars, turns float64
	held           []float64 // the predicted costs of trials under way
}

// New returns an explorer whose choices follow from seed and the calls made on it.
func New(seed uint64) *Explorer { return &Explorer{random: rand.New(rand.NewPCG(seed, 0))} }

// Pick returns the index of the option to call: 0, unless this request is a
// trial. Options are ranked, best first. Trials take at most share of spend and
// twice that share of requests, and happen only while grades arrive.
//
// It is Thompson sampling on a budget: an option is tried about as often as it
// may really be the best.
func (e *Explorer) Pick(now time.Time, share float64, options []Option) (index int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.share = 0
	if share > 0 {
		e.share = min(share, 1)
	}
	if e.share == 0 || len(options) < 2 || e.tickets < 1 || e.turns < 1 || now.Sub(e.gradedAt) > gradesLapse {
		return 0
	}
	best, dearest := options[0].Score, 0.0
	for i, o := range options[1:] {
		doubt := o.QualityWeight * o.Prediction.Uncertainty
		if o.Score+reach*doubt <= options[0].Score {
			continue
		}
		dearest = max(dearest, o.CostUSD)
		if draw := o.Score + doubt*e.random.NormFloat64(); draw > best {
			index, best = i+1, draw
		}
	}
	if index == 0 {
		return 0
	}
	cost := options[index].CostUSD
	// Cheap trials leave enough in hand for the dearest contender, if it is
	// within the budget's reach at all. It would otherwise never have a turn.
	saved := min(dearest, e.share*options[0].CostUSD*memory/8)
	if !(e.dollars >= margin*max(cost, saved)) {
		return 0
	}
	e.tickets--
	e.turns--
	e.dollars -= cost
	e.held = append(e.held[max(0, len(e.held)-maxHeld):], cost)
	return index
}

// Spent records the real cost of a routed request, and whether Pick made it a trial.
func (e *Explorer) Spent(usd float64, trial bool) {
	if !(usd >= 0 && usd < 1e9) {
		usd = 0
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dollars > 0 {
		e.dollars -= e.dollars / memory
	}
	e.dollars += e.share * usd
	e.turns += requestShare*e.share - e.turns/memory
	if trial {
		e.dollars -= usd
		if len(e.held) > 0 {
			e.dollars += e.held[0]
			e.held = e.held[1:]
		}
	}
}

// Graded records that a grade arrived.
func (e *Explorer) Graded(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gradedAt, e.tickets = now, min(e.tickets+1, maxTickets)
}
