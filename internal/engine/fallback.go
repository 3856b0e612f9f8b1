package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"osr/catalogue"
	"osr/internal/provider"
	"osr/internal/suggest"
	"osr/internal/wire"
	"osr/router"
)

// firstBackoff is the longest pause before the first repeat; it doubles with each further one.
const firstBackoff = 200 * time.Millisecond

// A turn is a candidate's place in the queue of those to try.
type turn struct {
	candidate *router.Candidate
	repeats   int
	// postponed says that the entry was busy at its first turn. At this one, the request waits for it.
	postponed bool
}

// attemptAll goes down the ranking until an entry answers. Entries that were
// busy, or failed in a way that may pass, join the end of the queue.
func (x *exchange) attemptAll(ctx context.Context) error {
	if len(x.setup.targets) == 0 {
		return wire.Errorf(wire.NoEntryAvailable, "no provider is set up; %s", suggest.NoProvider)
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
		if t.repeats > 0 && !t.postponed && !backOff(ctx, t.repeats) {
			return hungUp()
		}

		if !target.health.TryAcquire() {
			if len(queue) > 0 && !t.postponed {
				t.postponed = true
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

		failure, failed := errors.AsType[*provider.Failure](err)
		switch {
		case !failed:
			return err // The entry has answered, or the request is refused whichever entry would.
		case failure.Final() || x.served != nil:
			// Fallback ends with the first content sent: two models' answers cannot be spliced.
			return x.finalError(failure)
		case entry.Kind == catalogue.Agent && failure.Billable:
			return callFailed(entry, failure) // It may have acted, so nothing is tried after it.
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

// setbacks holds the last thing that went wrong with each entry, in the order of the ranking.
type setbacks []setback

type setback struct {
	entry string
	*provider.Failure
}

func (s *setbacks) note(entry string, f *provider.Failure) {
	if i := s.index(entry); i < 0 {
		*s = append(*s, setback{entry, f})
	} else if f.Cause != passedOver || f.RetryAfter > 0 {
		(*s)[i].Failure = f // That a repeat did not fit the cap says less than why it was needed.
	}
}

func (s setbacks) index(entry string) int {
	return slices.IndexFunc(s, func(b setback) bool { return b.entry == entry })
}

// allBut reports whether every candidate other than entry has had a setback.
func (s setbacks) allBut(entry string, candidates []router.Candidate) bool {
	return !slices.ContainsFunc(candidates, func(c router.Candidate) bool { return c.Entry.ID != entry && s.index(c.Entry.ID) < 0 })
}

// error is what the client is told when no entry has answered.
func (s setbacks) error() error {
	err := wire.Errorf(wire.NoEntryAvailable, "no permitted entry answered")
	allTooLong, allThrottled, allPaused := true, true, true
	reasons := make([]string, len(s))
	for i, b := range s {
		reasons[i] = b.entry + ": " + b.Detail
		allTooLong = allTooLong && b.Cause == provider.TooLong
		allThrottled = allThrottled && (b.Cause == provider.Throttled || b.Cause == passedOver && b.RetryAfter > 0)
		allPaused = allPaused && b.RetryAfter > 0
		if b.RetryAfter > 0 && (err.RetryAfter == 0 || b.RetryAfter < err.RetryAfter) {
			err.RetryAfter = b.RetryAfter
		}
	}
	switch {
	case allTooLong:
		return s[0].Reply
	case allThrottled:
		err = wire.Errorf(wire.RateLimitExceeded, "every permitted entry is throttled").After(max(err.RetryAfter, firstBackoff))
	case !allPaused:
		err.RetryAfter = 0
	}
	err.Message = fmt.Sprintf("%s (%s)", err.Message, strings.Join(reasons, "; "))
	// The other causes do not pass by themselves, and their details say what to do.
	if allThrottled || slices.ContainsFunc(s, func(b setback) bool { return b.Transient() || b.Cause == provider.TimedOut || b.Cause == busy }) {
		err.Message += "; try again later"
	}
	return err
}
