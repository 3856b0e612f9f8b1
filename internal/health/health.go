// Package health tracks how one entry is doing right now: its breaker, its
// Retry-After, its budget for repeats and its calls in flight.
package health

import (
	"sync"
	"time"
)

const (
	// tripAfter failures in a row trip the breaker.
	tripAfter = 5
	// The rest between probes doubles from shortestRest to longestRest.
	shortestRest = 5 * time.Second
	longestRest  = time.Minute

	// Each first call earns a fifth of a repeat, and repeatReserve can be saved
	// up, so that repeats add little to the load of an entry that is struggling.
	callsPerRepeat = 5
	repeatReserve  = 10
)

// An Entry is the health of one catalogue entry. Its zero value is healthy.
type Entry struct {
	Slots

	mu        sync.Mutex
	failures  int // In a row.
	rest      time.Duration
	restUntil time.Time
	throttled time.Time
	// repeatDebt is how many first calls it takes to refill the reserve of repeats.
	repeatDebt int
}

// Ailing reports whether the entry should be tried last. After each rest it is
// not, until one call has begun that probes it.
func (e *Entry) Ailing(now time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return now.Before(e.restUntil) || now.Before(e.throttled)
}

// Throttled returns how long the provider still asks not to be called.
func (e *Entry) Throttled(now time.Time) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return max(e.throttled.Sub(now), 0)
}

// Began notes the start of a call.
func (e *Entry) Began(now time.Time, repeat bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !repeat {
		e.repeatDebt = max(e.repeatDebt-1, 0)
	}
	if e.failures >= tripAfter && !now.Before(e.restUntil) {
		e.rest = min(2*e.rest, longestRest)
		e.restUntil = now.Add(e.rest)
	}
}

// Succeeded closes the breaker.
func (e *Entry) Succeeded() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failures, e.restUntil = 0, time.Time{}
}

// Failed notes a failure and the provider's Retry-After, and reports whether the breaker has just tripped.
func (e *Entry) Failed(now time.Time, retryAfter time.Duration) (tripped bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// Without a Retry-After, even a pause until now would hold back a call that read the clock just before.
	if until := now.Add(retryAfter); retryAfter > 0 && until.After(e.throttled) {
		e.throttled = until
	}
	e.failures++
	if e.failures != tripAfter {
		return false
	}
	e.rest, e.restUntil = shortestRest, now.Add(shortestRest)
	return true
}

// TakeRepeat takes one repeat from the budget, if there is one.
func (e *Entry) TakeRepeat() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.repeatDebt+callsPerRepeat > repeatReserve*callsPerRepeat {
		return false
	}
	e.repeatDebt += callsPerRepeat
	return true
}
