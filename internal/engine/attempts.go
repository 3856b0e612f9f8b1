package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/provider"
	"osr/internal/wire"
	"osr/router"
)

// firstBackoff is the longest pause before the first repeat; it doubles with each further one.
const firstBackoff = 200 * time.Millisecond

// A turn is a candidate's place in the queue of those to try.
type turn struct {
	candidate *router.Candidate
	repeats   int
	// waits says that the entry was busy, and that the request has since tried its other ways.
	waits bool
}

// attemptAll goes down the ranking until an entry answers. Entries that were
// busy, or failed in a way that may pass, join the end of the queue.
func (x *exchange) attemptAll(ctx context.Context) error {
	if len(x.setup.targets) == 0 {
		return wire.Errorf(wire.NoEntryAvailable, "no provider is set up; %s", configs.NoProviderFix)
	}
	queue := make([]turn, len(x.decision.Ranked))
	for i := range queue {
		queue[i].candidate = &x.decision.Ranked[i]
	}
	var setbacks setbacks
	for len(queue) > 0 {
		t := queue[0]
		queue = queue[1:]
		entry := t.candidate.Entry
		target := x.setup.targets[entry.ID]
		if t.repeats > 0 && !t.waits && !backOff(ctx, t.repeats) {
			return hungUp()
		}

		if !target.health.TryAcquire() {
			if len(queue) > 0 && !t.waits {
				t.waits = true
				queue = append(queue, t)
				continue
			}
			if !x.awaitSlot(ctx, target, setbacks.allBut(entry.ID, x.decision.Ranked)) {
				setbacks.note(entry.ID, &provider.Failure{Cause: busy, Detail: "it is at its max_concurrency"})
				continue
			}
		}
		err := x.attempt(ctx, t, target)
		target.health.Release()

		var failure *provider.Failure
		switch {
		case !errors.As(err, &failure):
			return err
		case failure.Final() || x.served != nil:
			// Fallback ends with the first content sent: two models' answers cannot be spliced.
			return x.finalError(failure)
		case entry.Kind == catalogue.Agent && failure.Billable:
			return unrepeatable(entry, failure)
		case failure.Cause == provider.Unsupported:
			queue = slices.Insert(queue, 0, t) // This time without the setting.
		case failure.Transient() && t.repeats < x.setup.Config.Retries && !target.health.Ailing(time.Now()) && target.health.TakeRepeat():
			queue = append(queue, turn{candidate: t.candidate, repeats: t.repeats + 1})
		}
		setbacks.note(entry.ID, failure)
	}
	if ctx.Err() != nil {
		return hungUp()
	}
	return setbacks.error()
}

// awaitSlot waits for a place under the target's concurrency limit. A request with nowhere else to go comes first.
func (x *exchange) awaitSlot(ctx context.Context, t *target, nowhereElse bool) bool {
	ctx, cancel := context.WithTimeout(ctx, t.endpoint.Timeouts().Queue)
	defer cancel()
	return t.health.Acquire(ctx, nowhereElse && x.call.parent == nil) == nil
}

// backOff pauses before a repeat, and reports whether the client is still there.
func backOff(ctx context.Context, repeat int) bool {
	longest := firstBackoff << min(repeat-1, 5)
	select {
	case <-time.After(longest/2 + rand.N(longest/2)):
		return true
	case <-ctx.Done():
		return false
	}
}
