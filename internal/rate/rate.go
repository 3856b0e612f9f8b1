// Package rate holds keys to their requests and tokens a minute.
package rate

import (
	"sync"
	"time"
)

// A Limiter has two buckets for each key, which drain at the key's rates. Its zero value is ready for use.
type Limiter struct {
	mu   sync.Mutex
	keys map[string]*usage
}

// usage is what a key has used and the passing of time has not yet made up for.
type usage struct {
	requests, tokens float64
	at               time.Time
}

// Admit counts a request of so many tokens, or returns how long it has to wait. A rate of 0 is no limit.
// A request that is larger than a whole minute's tokens is admitted once none are in use.
func (l *Limiter) Admit(now time.Time, key string, requestRate, tokenRate, tokens int) (wait time.Duration) {
	if requestRate == 0 && tokenRate == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.keys[key]
	if u == nil {
		if u = (&usage{at: now}); l.keys == nil {
			l.keys = map[string]*usage{}
		}
		l.keys[key] = u
	}
	if minutes := now.Sub(u.at).Minutes(); minutes > 0 {
		u.requests, u.tokens, u.at = drained(u.requests, requestRate, minutes), drained(u.tokens, tokenRate, minutes), now
	}
	if wait = max(untilRoom(u.requests, 1, requestRate), untilRoom(u.tokens, tokens, tokenRate)); wait == 0 {
		u.requests, u.tokens = u.requests+1, u.tokens+float64(tokens)
	}
	return wait
}

// Charge corrects a key's tokens, up or down, once a request's real count is known.
func (l *Limiter) Charge(key string, tokens int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if u := l.keys[key]; u != nil {
		u.tokens = max(u.tokens+float64(tokens), 0)
	}
}

func drained(used float64, rate int, minutes float64) float64 {
	if rate == 0 {
		return 0
	}
	return max(used-float64(rate)*minutes, 0)
}

func untilRoom(used float64, wanted, rate int) time.Duration {
	excess := used + float64(min(wanted, rate)-rate)
	if rate == 0 || excess <= 0 {
		return 0
	}
	return max(time.Duration(excess/float64(rate)*float64(time.Minute)), time.Millisecond)
}
