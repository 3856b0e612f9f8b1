package health_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"osr/internal/health"
)

func TestThoseWithNowhereElseToGoComeFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slots health.Slots
		slots.SetLimit(1)
		slots.TryAcquire()
		var order []string
		for _, name := range []string{"patient 1", "urgent 1", "patient 2", "urgent 2"} {
			go func() {
				if slots.Acquire(t.Context(), name[0] == 'u') == nil {
					order = append(order, name)
					slots.Release()
				}
			}()
			synctest.Wait()
		}
		slots.Release()
		synctest.Wait()
		if want := []string{"urgent 1", "urgent 2", "patient 1", "patient 2"}; !slices.Equal(order, want) {
			t.Errorf("the order is %q, want %q", order, want)
		}
	})
}

func TestTheLimitChangesUnderCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slots health.Slots
		for range 2 {
			if !slots.TryAcquire() {
				t.Fatal("there is a limit before one is set")
			}
		}
		slots.SetLimit(1)
		if slots.Release(); slots.TryAcquire() {
			t.Fatal("a call from before the limit does not count against it")
		}
		time.AfterFunc(time.Second, func() { slots.SetLimit(2) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := slots.Acquire(ctx, false); err != nil {
			t.Errorf("a higher limit admitted no waiter: %v", err)
		}
	})
}

func TestWaitsThatTimeOutNeitherLoseNorAddASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slots health.Slots
		var inFlight, gaveUp atomic.Int32
		var callers sync.WaitGroup
		slots.SetLimit(2)
		for i := range 500 {
			callers.Go(func() {
				// Waits end at the very moments when slots come free.
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%50)*time.Second)
				defer cancel()
				if slots.Acquire(ctx, i%3 == 0) != nil {
					gaveUp.Add(1)
					return
				}
				if inFlight.Add(1) > 2 {
					t.Error("more calls are in flight than the limit")
				}
				time.Sleep(time.Second)
				inFlight.Add(-1)
				slots.Release()
			})
		}
		callers.Wait()
		if free := []bool{slots.TryAcquire(), slots.TryAcquire(), slots.TryAcquire()}; !slices.Equal(free, []bool{true, true, false}) || gaveUp.Load() == 0 {
			t.Errorf("after %d gave up, the slots are %v; want two free", gaveUp.Load(), free)
		}
	})
}
