package router

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"osr/catalogue"
)

const (
	// An entry is passed over if it has less room than this for its answer.
	leastOutput          = 64
	leastReasoningOutput = 1024
	// generousOutput is sent as the limit when a cap needs one and neither the
	// client nor the catalogue gives any. Providers refuse absurdly high limits.
	generousOutput = 16384
	// leastDefaultOutput is as far as a budget that is running out lowers that limit.
	leastDefaultOutput = 1024
	// unknownWindow stands for the input of a request that cannot be sized, on a model whose window is not known.
	unknownWindow = 200_000
	// endlessOutput stands for the output of a model of which no limit is known.
	endlessOutput = 1 << 21

	defaultTokenMargin = 1.25
	// templateTokens covers the prompt that a server wraps around a conversation.
	templateTokens = 64
)

// An Allowance is what one attempt may use.
type Allowance struct {
	// Output is the limit to send for each answer, or 0 to leave the request as it is.
	Output int
	// Worst is the most that the attempt can cost. It is 0 without a cap or Bound.
	Worst catalogue.Money
}

// Allow fits an attempt on e into what is left of the request's cap once spent
// is taken off. The error says why it does not fit.
func (d *Decision) Allow(e *catalogue.Entry, spent catalogue.Money) (Allowance, error) {
	size := &d.request.Size
	var allowance Allowance
	// The client chose its limit without knowing which model would get it.
	if e.ID != d.request.Named && e.MaxOutput > 0 && size.MaxOutput > e.MaxOutput {
		allowance.Output = e.MaxOutput
	}
	if d.cap == nil || isFree(e) {
		return allowance, nil
	}
	switch {
	case !e.PriceKnown():
		return allowance, errors.New("its price is unknown")
	case size.Unbounded != "":
		return allowance, fmt.Errorf("the cost of %s has no known limit", size.Unbounded)
	}

	left := *d.cap.Require.MaxCost - spent
	wanted := cmp.Or(allowance.Output, size.MaxOutput, e.MaxOutput, e.ContextWindow, endlessOutput)
	input, room := size.fit(e, left, wanted)
	if room < min(wanted, leastRoom(e)) {
		return allowance, fmt.Errorf("$%s leaves it too little room to answer", max(left, 0))
	}
	if room < wanted {
		if size.MaxOutput == 0 && e.MaxOutput == 0 {
			room = min(room, generousOutput)
		}
		room = size.withinWindow(e, room)
		allowance.Output = room
	}
	allowance.Worst = e.Price.Worst(input, room*size.answers())
	return allowance, nil
}

// Bound gives an allowance a worst case even without a cap, so that a budget
// with left to spend can set it aside. The client's own limit is never lowered;
// where it gave none, the limit is generous, or as much as left pays for.
func (d *Decision) Bound(e *catalogue.Entry, allowance Allowance, left catalogue.Money) Allowance {
	if isFree(e) {
		return allowance
	}
	size := &d.request.Size
	limit := cmp.Or(allowance.Output, size.MaxOutput)
	if size.MaxOutput == 0 {
		limit = min(cmp.Or(limit, generousOutput), cmp.Or(e.MaxOutput, generousOutput), generousOutput)
	}
	input, room := size.fit(e, left, limit)
	if size.MaxOutput == 0 {
		if room >= leastDefaultOutput {
			limit = room
		}
		limit = size.withinWindow(e, limit)
		allowance.Output = limit
	}
	if size.Unbounded != "" {
		input = max(input, cmp.Or(e.ContextWindow, unknownWindow))
	}
	worst := e.Price.Worst(input, limit*size.answers())
	allowance.Worst = min(cmp.Or(allowance.Worst, worst), worst)
	return allowance
}

func isFree(e *catalogue.Entry) bool { return e.Price.Worst(endlessOutput, endlessOutput) == 0 }

// withinWindow lowers a limit of osr's own to what the window has room for, as some servers demand.
func (s *Size) withinWindow(e *catalogue.Entry, limit int) int {
	if e.ContextWindow == 0 {
		return limit
	}
	input := min(s.inputBound(e, s.TextBound), s.Input*3/2+templateTokens) // The estimate may be short.
	return min(limit, max(e.ContextWindow-input, (e.ContextWindow-s.Input)/4, leastOutput))
}

// fit bounds the input, and returns with it the longest answer, up to wanted,
// that left pays for. It counts closely only if the quick bound leaves too little room.
func (s *Size) fit(e *catalogue.Entry, left catalogue.Money, wanted int) (input, room int) {
	input = s.inputBound(e, s.TextBound)
	room = s.room(e, left, input, wanted)
	tight := room < min(wanted, cmp.Or(s.MaxOutput, generousOutput))
	if s.CountText != nil && tight {
		counted := math.Ceil(float64(s.CountText()) * cmp.Or(e.TokenMargin, defaultTokenMargin))
		input = s.inputBound(e, min(s.TextBound, int(counted)))
		room = s.room(e, left, input, wanted)
	}
	return input, room
}

// room returns the longest answer, up to wanted, that left pays for.
func (s *Size) room(e *catalogue.Entry, left catalogue.Money, input, wanted int) int {
	total := e.Price.OutputWithin(left, input, wanted*s.answers())
	if total < 0 {
		return total
	}
	return total / s.answers()
}

// inputBound adds to the tokens of the text the most that the rest can count.
func (s *Size) inputBound(e *catalogue.Entry, text int) int {
	perImage := 12_000
	if strings.Contains(e.Model, "gpt-4o-mini") {
		perImage = 48_200 // It counts an image 33 times over, to charge what gpt-4o does.
	}
	bound := text + s.Images*perImage + templateTokens
	if s.LongCache {
		return 2 * bound
	}
	return bound
}

func leastRoom(e *catalogue.Entry) int {
	if e.Can(catalogue.Reasoning) {
		return leastReasoningOutput
	}
	return leastOutput
}
