package router_test

import (
	"slices"
	"testing"
	"time"

	"osr/catalogue"
	"osr/router"
	"osr/router/learn"
)

// fleet returns three models: the better, the dearer and slower.
func fleet() []catalogue.Entry {
	model := func(id, provider, region string, quality, safety, rate float64, latency time.Duration) catalogue.Entry {
		return catalogue.Entry{
			ID: id, Kind: catalogue.Model, Provider: provider, Region: region, OnPrem: provider == "rack", Quality: quality, Safety: safety,
			Price: catalogue.Price{Rates: catalogue.Rates{Input: rate, Output: 5 * rate}}, Latency: latency,
		}
	}
	return []catalogue.Entry{
		model("big", "cloud", "us", 0.95, 0.6, 10, 4*time.Second),
		model("mid", "cloud", "eu", 0.8, 0.9, 1, time.Second),
		model("local", "rack", "", 0.5, 0.3, 0, 300*time.Millisecond),
	}
}

// question returns a request of 1,000 tokens for which quality alone counts.
func question() *router.Request {
	return &router.Request{
		Kind: catalogue.Model, Weights: router.Weights{Quality: 1}, Size: router.Size{Input: 1000, TextBound: 4000},
		Features: learn.Read([]learn.Message{{Role: "user", Text: "Prove that there are infinitely many primes."}}, false),
	}
}

func decide(entries []catalogue.Entry, request *router.Request, rules ...router.Rule) *router.Decision {
	return router.New(entries, rules).Route(request, learn.NewState())
}

func ranking(d *router.Decision) (ids []string) {
	for _, c := range d.Ranked {
		ids = append(ids, c.Entry.ID)
	}
	return ids
}

func wantRanking(t *testing.T, d *router.Decision, want ...string) {
	t.Helper()
	if got := ranking(d); !slices.Equal(got, want) {
		t.Errorf("the ranking is %q, want %q; excluded: %v", got, want, d.Excluded)
	}
}

func capOf(dollars float64) router.Rule {
	return router.Rule{Name: "cap", Require: router.Requirement{MaxCost: new(catalogue.USD(dollars))}}
}
