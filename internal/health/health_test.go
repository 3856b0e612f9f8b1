package health_test

import (
	"testing"
	"time"

	"osr/internal/health"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// fail fails so many calls, and returns how often that tripped the breaker.
func fail(e *health.Entry, calls int) (trips int) {
	for range calls {
		if e.Began(noon, false); e.Failed(noon, 0) {
			trips++
		}
	}
	return trips
}

func TestFiveFailuresInARowTripTheBreaker(t *testing.T) {
	var e health.Entry
	fail(&e, 4)
	if e.Succeeded(); fail(&e, 4) != 0 || e.Ailing(noon) {
		t.Fatal("failures before a success counted")
	}
	if fail(&e, 1) != 1 || fail(&e, 10) != 0 || !e.Ailing(noon) {
		t.Fatal("the fifth failure, and no later one, should trip the breaker")
	}
	if e.Succeeded(); e.Ailing(noon) {
		t.Error("a success left the breaker open")
	}
}

func TestOneProbeFollowsEachRestAndRestsGrowToAMinute(t *testing.T) {
	var e health.Entry
	fail(&e, 5)
	now := noon
	for _, seconds := range []time.Duration{5, 10, 20, 40, 60, 60} {
		now = now.Add(seconds * time.Second)
		if !e.Ailing(now.Add(-time.Millisecond)) || e.Ailing(now) {
			t.Fatalf("the rest does not last %d seconds", seconds)
		}
		if e.Began(now, false); !e.Ailing(now) {
			t.Fatal("a second call would probe beside the first")
		}
		e.Failed(now, 0)
	}
}

func TestOnlyRetryAfterKeepsAnEntryFromBeingCalled(t *testing.T) {
	var e health.Entry
	// Another request may have read the clock just before these failures.
	if fail(&e, 20); e.Throttled(noon.Add(-time.Microsecond)) != 0 {
		t.Fatal("failures with no Retry-After throttle the entry")
	}
	e.Failed(noon, time.Minute)
	e.Failed(noon, time.Second)
	e.Succeeded()
	if got := e.Throttled(noon.Add(20 * time.Second)); got != 40*time.Second || !e.Ailing(noon) {
		t.Errorf("the pause has %v left, want 40s whatever calls under way report", got)
	}
	if later := noon.Add(time.Minute); e.Throttled(later) != 0 || e.Ailing(later) {
		t.Error("the pause outlasts its Retry-After")
	}
}

func TestRepeatsAddAFifthToTheLoad(t *testing.T) {
	var e health.Entry
	for range 1000 {
		e.Began(noon, false) // Good times save up no more than the reserve.
	}
	repeats := 0
	for range 1000 {
		for e.Began(noon, false); e.TakeRepeat(); repeats++ {
			e.Began(noon, true)
		}
	}
	if repeats < 200 || repeats > 210 {
		t.Errorf("1,000 calls got %d repeats, want 200 and a reserve of 10", repeats)
	}
}
