package health

import (
	"context"
	"slices"
	"sync"
)

// Slots limits calls in flight. Unlike a semaphore's, its limit can change
// while calls are under way, and some waiters go before others.
type Slots struct {
	mu       sync.Mutex
	limit    int // 0 is no limit.
	inFlight int
	// urgent and patient hold those who wait, each in order of arrival.
	urgent, patient []chan struct{}
}

// SetLimit changes the limit; 0 is none.
func (s *Slots) SetLimit(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
	s.admit()
}

// TryAcquire takes a slot if one is free. A slot is only free when nobody waits.
func (s *Slots) TryAcquire() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.full() {
		return false
	}
	s.inFlight++
	return true
}

// Acquire waits for a slot. Urgent callers, who have nowhere else to go, are served before all others.
func (s *Slots) Acquire(ctx context.Context, urgent bool) error {
	queue, turn := &s.patient, make(chan struct{})
	if urgent {
		queue = &s.urgent
	}
	s.mu.Lock()
	*queue = append(*queue, turn)
	s.admit()
	s.mu.Unlock()

	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(*queue, turn); i >= 0 {
		*queue = slices.Delete(*queue, i, i+1)
		return ctx.Err()
	}
	return nil // The turn came as the wait ended.
}

// Release gives a slot back.
func (s *Slots) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
	s.admit()
}

func (s *Slots) full() bool { return s.limit > 0 && s.inFlight >= s.limit }

func (s *Slots) admit() {
	for _, queue := range []*[]chan struct{}{&s.urgent, &s.patient} {
		for len(*queue) > 0 && !s.full() {
			close((*queue)[0])
			*queue = (*queue)[1:]
			s.inFlight++
		}
	}
}
