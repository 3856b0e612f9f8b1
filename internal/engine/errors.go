package engine

import (
	"fmt"
	"slices"
	"strings"

	"osr/internal/provider"
	"osr/internal/wire"
	"osr/router"
)

// The causes for which osr does not call an entry whose turn has come.
const (
	busy       provider.Cause = "busy"
	passedOver provider.Cause = "passed_over"
)

func hungUp() error {
	return wire.Errorf(wire.ClientHungUp, "the client hung up")
}

func ledgerUnavailable() error {
	return wire.Errorf(wire.LedgerUnavailable,
		"osr cannot use its ledger, and makes no calls until it can; try again shortly, or ask its operator, whose log has the cause")
}

// finalError is what the client is told of a failure after which nothing else is tried.
func (x *exchange) finalError(f *provider.Failure) error {
	switch f.Cause {
	case provider.Abandoned:
		return hungUp()
	case provider.Rejected:
		return f.Reply
	}
	return wire.Errorf(wire.StreamInterrupted, "the answer from %q is incomplete: %s; send the request again", x.served.entry.ID, f.Detail)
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
		err.Status, err.Code, err.Message = wire.RateLimitExceeded.Status(), wire.RateLimitExceeded, "every permitted entry is throttled"
		err.RetryAfter = max(err.RetryAfter, firstBackoff)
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
