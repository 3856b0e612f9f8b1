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
	// Worst is the most that the attempt can cost. It is 0 without a cap.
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
	if d.cap == nil || e.Price.Worst(endlessOutput, endlessOutput) == 0 {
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
	input := size.inputBound(e, size.TextBound)
	room := size.room(e, left, input, wanted)
	if size.CountText != nil && room < min(wanted, cmp.Or(size.MaxOutput, generousOutput)) {
		counted := math.Ceil(float64(size.CountText()) * cmp.Or(e.TokenMargin, defaultTokenMargin))
		input = size.inputBound(e, min(size.TextBound, int(counted)))
		room = size.room(e, left, input, wanted)
	}
	if room < min(wanted, leastRoom(e)) {
		return allowance, fmt.Errorf("$%s leaves it too little room to answer", max(left, 0))
	}
	if room < wanted {
		if size.MaxOutput == 0 && e.MaxOutput == 0 {
			room = min(room, generousOutput)
		}
		if e.ContextWindow > 0 {
			room = min(room, max(e.ContextWindow-input, leastOutput))
		}
		allowance.Output = room
	}
	allowance.Worst = e.Price.Worst(input, room*size.answers())
	return allowance, nil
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
	return text + s.Images*perImage + templateTokens
}

func leastRoom(e *catalogue.Entry) int {
	if e.Can(catalogue.Reasoning) {
		return leastReasoningOutput
	}
	return leastOutput
}
