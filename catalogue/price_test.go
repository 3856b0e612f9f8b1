package catalogue

import (
	"encoding/json"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestCost(t *testing.T) {
	flat := Price{Rates: Rates{Input: 2, Output: 10}}
	caching := Price{Rates: Rates{Input: 2, Output: 10, CachedInput: new(0.2), CacheWrite: new(2.5)}}
	tiered := caching
	tiered.Tiers = []Tier{
		{Above: 1000, Rates: Rates{Input: 4, Output: 15, CachedInput: new(0.4)}},
		{Above: 2000, Rates: Rates{Input: 8, Output: 20}},
	}
	tests := []struct {
		name  string
		price Price
		usage Usage
		want  string
	}{
		{"input and output", flat, Usage{Input: 1000, Output: 100}, "0.003"},
		{"each token is priced once", caching, Usage{Input: 1000, Cached: 600, CacheWrite: 300, Output: 100}, "0.00207"},
		{"a missing cache price is the input price", flat, Usage{Input: 1000, Cached: 600, CacheWrite: 300}, "0.002"},
		{"a cache price of zero is free", Price{Rates: Rates{Input: 2, CachedInput: new(0.0)}}, Usage{Input: 1000, Cached: 1000}, "0"},
		{"no more is cached than was sent", caching, Usage{Input: 1000, Cached: 5000, CacheWrite: 5000}, "0.0002"},
		{"a tier starts above its threshold", tiered, Usage{Input: 1000, Output: 100}, "0.003"},
		{"a tier prices the whole call", tiered, Usage{Input: 1001, Output: 100}, "0.005504"},
		{"cached input counts towards a tier", tiered, Usage{Input: 1500, Cached: 1400, Output: 100}, "0.00246"},
		{"the highest tier reached applies, with its own input price for the cache", tiered, Usage{Input: 3000, Cached: 1000}, "0.024"},
		{"per call", Price{Rates: flat.Rates, PerCall: 0.005}, Usage{Input: 1000}, "0.007"},
		{"one cheap token", Price{Rates: Rates{Input: 0.02}}, Usage{Input: 1}, "0.00000002"},
		{"an absurd count cannot overflow", flat, Usage{Input: math.MaxInt, Output: math.MaxInt}, "1000000"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := tt.price.Cost(tt.usage).String(); got != tt.want {
				t.Errorf("Cost(%+v) = %s, want %s", tt.usage, got, tt.want)
			}
		})
	}
}

const mostTokens = 2_000_000

// anyPrice draws prices in no order: a tier may be cheaper, and a cache dearer.
func anyPrice(t *rapid.T) Price {
	rate := rapid.OneOf(
		rapid.Float64Range(0, 600),
		rapid.Map(rapid.IntRange(0, 100_000), func(n int) float64 { return float64(n) / 1e4 }), // As lists write them.
	)
	rates := func() Rates {
		return Rates{
			Input: rate.Draw(t, "input"), Output: rate.Draw(t, "output"),
			CachedInput: rapid.Ptr(rate, true).Draw(t, "cached"), CacheWrite: rapid.Ptr(rate, true).Draw(t, "write"),
		}
	}
	price := Price{Rates: rates(), PerCall: rapid.SampledFrom([]float64{0, 0.005}).Draw(t, "per call")}
	above := 0
	for range rapid.IntRange(0, 3).Draw(t, "tiers") {
		above += rapid.IntRange(1, 300_000).Draw(t, "step")
		price.Tiers = append(price.Tiers, Tier{Above: above, Rates: rates()})
	}
	return price
}

// upTo favours the bound itself, where rounding shows.
func upTo(most int) *rapid.Generator[int] {
	return rapid.OneOf(rapid.Just(most), rapid.IntRange(0, most))
}

func TestCostNeverExceedsWorst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		price := anyPrice(t)
		input, output := rapid.IntRange(0, mostTokens).Draw(t, "most in"), rapid.IntRange(0, mostTokens).Draw(t, "most out")
		usage := Usage{
			Input: upTo(input).Draw(t, "in"), Output: upTo(output).Draw(t, "out"),
			Cached: rapid.IntRange(0, input).Draw(t, "cached"), CacheWrite: rapid.IntRange(0, input).Draw(t, "written"),
		}
		if cost, worst := price.Cost(usage), price.Worst(input, output); cost < 0 || cost > worst {
			t.Fatalf("Cost = %s, Worst = %s", cost, worst)
		}
	})
}

func TestOutputWithinFitsItsBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		price := anyPrice(t)
		input, limit := rapid.IntRange(0, mostTokens).Draw(t, "in"), rapid.IntRange(0, mostTokens).Draw(t, "limit")
		// A budget near the cost of some output meets every branch.
		budget := price.Worst(input, rapid.IntRange(0, 2*limit).Draw(t, "about")) + Money(rapid.IntRange(-2, 2).Draw(t, "off by"))

		switch output := price.OutputWithin(budget, input, limit); {
		case output < 0:
			if price.Worst(input, 0) <= budget {
				t.Fatalf("refused an input that costs %s of %s", price.Worst(input, 0), budget)
			}
		case output > limit || price.Worst(input, output) > budget:
			t.Fatalf("%d tokens of at most %d cost %s of %s", output, limit, price.Worst(input, output), budget)
		case output < limit && price.Worst(input, output+1) < budget-2: // Rounding may waste two nanodollars.
			t.Fatalf("%d tokens leave room for another in %s", output, budget)
		}
	})
}

func TestMoneyIsAPlainDecimal(t *testing.T) {
	for money, want := range map[Money]string{
		0: "0", 1: "0.000000001", -1_250_000: "-0.00125", USD(10): "10", USD(0.1 + 0.2): "0.3", USD(math.Inf(1)): "1000000",
	} {
		if got := money.String(); got != want {
			t.Errorf("%d nanodollars = %s, want %s", int64(money), got, want)
		}
	}
}

func TestMoneySurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Money(rapid.Int64Range(-int64(maxMoney), int64(maxMoney)).Draw(t, "nanodollars"))
		data, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got Money
		if err := json.Unmarshal(data, &got); err != nil || got != want {
			t.Fatalf("%s came back as %s, %v", data, got, err)
		}
	})
}
