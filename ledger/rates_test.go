package ledger

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestRatesSayHowLongToWait(t *testing.T) {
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
		{"an absurd count costs a day at most", 0, 600, []step{{charge: 1e12}, {wait: 24*time.Hour - 60*s}}},
		{"a refund leaves no credit", 0, 600, []step{{tokens: 100, charge: -900}, {tokens: 600}, {tokens: 300, wait: 30 * s}}},
		{"a clock that goes back refills nothing", 1, 0, []step{{at: 60 * s}, {wait: 120 * s}, {at: 60 * s, wait: 60 * s}}},
	}
	l := open(t, newPath(t))
	for _, tt := range tests {
		terms := Terms{RequestsPerMinute: tt.requests, TokensPerMinute: tt.tokens}
		for i, step := range tt.steps {
			if got, err := l.Admit(t.Context(), noon.Add(step.at), tt.name, terms, step.tokens); got != step.wait || err != nil {
				t.Errorf("%s: request %d waits %v, %v; want %v", tt.name, i+1, got, err, step.wait)
			}
			l.Charge(tt.name, terms, step.charge)
		}
	}
}

func TestEachKeyGetsItsOwnRateAcrossProcesses(t *testing.T) {
	path := newPath(t)
	books := []*Ledger{open(t, path), open(t, path), open(t, path)}
	var admitted [2]atomic.Int32
	var requests sync.WaitGroup
	for i := range 200 {
		requests.Go(func() {
			if wait, err := books[i%3].Admit(t.Context(), noon, []string{"a", "b"}[i%2], Terms{RequestsPerMinute: 10}, 0); wait == 0 && err == nil {
				admitted[i%2].Add(1)
			}
		})
	}
	if requests.Wait(); admitted[0].Load() != 10 || admitted[1].Load() != 10 {
		t.Errorf("%d and %d were admitted, want 10 of each", admitted[0].Load(), admitted[1].Load())
	}
}
