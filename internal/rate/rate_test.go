package rate_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/internal/rate"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestWaits(t *testing.T) {
	type step struct {
		at             time.Duration
		tokens, charge int
		wait           time.Duration
	}
	const s = time.Second
	tests := []struct {
		name             string
		requests, tokens int
		steps            []step
	}{
		{"no rates", 0, 0, []step{{tokens: 1e9}, {tokens: 1e9}}},
		{"a minute's requests at once, and then evenly", 2, 0, []step{{}, {}, {wait: 30 * s}, {at: 15 * s, wait: 15 * s}, {at: 30 * s}, {at: 30 * s, wait: 30 * s}}},
		{"idle time is not saved up", 1, 0, []step{{}, {at: time.Hour}, {at: time.Hour, wait: 60 * s}}},
		{"a refused request uses nothing", 2, 600, []step{{tokens: 500}, {tokens: 400, wait: 30 * s}, {tokens: 100}}},
		{"the longer wait stands", 1, 600, []step{{tokens: 600}, {tokens: 300, wait: 60 * s}}},
		{"a huge request gets through, and is paid off", 0, 600, []step{{tokens: 1200}, {tokens: 300, wait: 90 * s}}},
		{"a long answer is charged afterwards", 0, 600, []step{{tokens: 100, charge: 500}, {tokens: 300, wait: 30 * s}}},
		{"a refund leaves no credit", 0, 600, []step{{tokens: 100, charge: -900}, {tokens: 600}, {tokens: 300, wait: 30 * s}}},
		{"a clock that goes back refills nothing", 1, 0, []step{{at: 60 * s}, {wait: 60 * s}, {at: 60 * s, wait: 60 * s}}},
	}
	for _, tt := range tests {
		var limiter rate.Limiter
		for i, step := range tt.steps {
			if got := limiter.Admit(noon.Add(step.at), "key", tt.requests, tt.tokens, step.tokens); got != step.wait {
				t.Errorf("%s: request %d waits %v, want %v", tt.name, i+1, got, step.wait)
			}
			limiter.Charge("key", step.charge)
		}
	}
}

func TestEachKeyGetsItsOwnRateUnderParallelRequests(t *testing.T) {
	var limiter rate.Limiter
	var admitted [2]atomic.Int32
	var requests sync.WaitGroup
	for i := range 200 {
		requests.Go(func() {
			if limiter.Admit(noon, []string{"a", "b"}[i%2], 10, 0, 0) == 0 {
				admitted[i%2].Add(1)
			}
		})
	}
	if requests.Wait(); admitted[0].Load() != 10 || admitted[1].Load() != 10 {
		t.Errorf("%d and %d were admitted, want 10 of each", admitted[0].Load(), admitted[1].Load())
	}
}
