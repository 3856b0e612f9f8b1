package router_test

import (
	"strings"
	"testing"

	"osr/catalogue"
	"osr/router"
)

// At mid's prices, the bound on question's input, 4,064 tokens, costs $0.004064, and 1,000 tokens of output $0.005.
func TestWhatACapAllows(t *testing.T) {
	tests := []struct {
		name       string
		cap, spent float64
		change     func(*catalogue.Entry, *router.Size)
		limit      int
		refusal    string
	}{
		{name: "the output gets what is left", cap: 0.0090641, limit: 1000},
		{name: "earlier attempts count", cap: 0.0190641, spent: 0.01, limit: 1000},
		{name: "until too little is left", cap: 0.0190641, spent: 0.015, refusal: "too little room"},
		{name: "several answers share it", cap: 0.0090641, change: func(_ *catalogue.Entry, s *router.Size) { s.Answers = 4 }, limit: 250},
		{name: "a limit that fits is left alone", cap: 0.0090641, change: func(_ *catalogue.Entry, s *router.Size) { s.MaxOutput = 900 }},
		{name: "a model's own limit needs none", cap: 1, change: func(e *catalogue.Entry, _ *router.Size) { e.MaxOutput = 8000 }},
		{name: "a wide cap sends no absurd limit", cap: 1, limit: 16384},
		{name: "a reasoning model needs more room", cap: 0.0090641, refusal: "too little room",
			change: func(e *catalogue.Entry, _ *router.Size) { e.Capabilities = []catalogue.Capability{catalogue.Reasoning} }},
		{name: "a close count makes room", cap: 0.0063141, limit: 1000,
			change: func(_ *catalogue.Entry, s *router.Size) { s.CountText = func() int { return 1000 } }},
		{name: "far from the cap nothing is counted", cap: 1, limit: 16384,
			change: func(_ *catalogue.Entry, s *router.Size) { s.CountText = func() int { panic("counted") } }},
		{name: "images count", cap: 0.0090641, change: func(_ *catalogue.Entry, s *router.Size) { s.Images = 1 }, refusal: "too little room"},
		{name: "a guessed price is no guarantee", cap: 1, refusal: "its price is unknown",
			change: func(e *catalogue.Entry, _ *router.Size) { e.Estimates = []string{"price"} }},
		{name: "nor is an input of unknown size", cap: 1, refusal: "the cost of a file",
			change: func(_ *catalogue.Entry, s *router.Size) { s.Unbounded = "a file" }},
		{name: "a free entry meets any cap", change: func(e *catalogue.Entry, s *router.Size) { e.Price, s.Unbounded = catalogue.Price{}, "a file" }},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			mid, request := fleet()[1:2], question()
			if tt.change != nil {
				tt.change(&mid[0], &request.Size)
			}
			request.Rules = []router.Rule{capOf(50)} // A request cannot loosen the gateway's.
			allowance, err := decide(mid, request, capOf(tt.cap)).Allow(&mid[0], catalogue.USD(tt.spent))
			if allowance.Output != tt.limit || (err != nil) != (tt.refusal != "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
				t.Errorf("Allow = %+v, %v; want the limit %d and the refusal %q", allowance, err, tt.limit, tt.refusal)
			}
		})
	}
}

func TestWhatABudgetSetsAside(t *testing.T) {
	tests := []struct {
		name         string
		clientsLimit int
		left         float64
		want         router.Allowance
	}{
		{"a generous default", 0, 100, router.Allowance{Output: 16384, Worst: catalogue.USD(0.085984)}},
		{"less as the budget runs out", 0, 0.0140641, router.Allowance{Output: 2000, Worst: catalogue.USD(0.014064)}},
		{"never less than the client's own limit", 4000, 0.0140641, router.Allowance{Worst: catalogue.USD(0.024064)}},
	}
	for _, tt := range tests {
		mid, request := fleet()[1:2], question()
		request.Size.MaxOutput = tt.clientsLimit
		if got := decide(mid, request).Bound(&mid[0], router.Allowance{}, catalogue.USD(tt.left)); got != tt.want {
			t.Errorf("%s: Bound = %+v, want %+v", tt.name, got, tt.want)
		}
	}
}
