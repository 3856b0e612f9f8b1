package curve

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestMixing(t *testing.T) {
	points := []Point{{10, 50}, {100, 100}, {60, 55}}
	for name, figure := range map[string][2]float64{
		"a quality between two points": {CostOf(points, 75), 55},
		"a quality below all":          {CostOf(points, 20), 10},
		"a quality beyond all":         {CostOf(points, 101), math.Inf(1)},
		"a cost between two points":    {QualityFor(points, 55), 75},
		"a cost below all":             {QualityFor(points, 5), 0},
		"a gain at every budget":       {Gain([]Point{{10, 100}}, []Point{{10, 97}}), 3},
	} {
		if figure[0] != figure[1] {
			t.Errorf("%s gives %v, want %v", name, figure[0], figure[1])
		}
	}
}

func TestTheHullBuysWhatAllPointsDo(t *testing.T) {
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{float64(rapid.IntRange(0, 20).Draw(t, "cost")), float64(rapid.IntRange(0, 20).Draw(t, "quality"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.SliceOf(point).Draw(t, "points")
		for cost := 0.0; cost < 22; cost += 0.5 {
			if got, want := QualityFor(hull(points), cost), QualityFor(points, cost); math.Abs(got-want) > slack {
				t.Fatalf("%v buys %v on the hull, want %v", cost, got, want)
			}
		}
	})
}

func TestTheIntervalOfAMeanIsAboutTwoStandardErrors(t *testing.T) {
	var table Table
	for i := range 400 {
		table = append(table, []Point{{Quality: float64(i % 2)}})
	}
	mean, low, high := table.Resample().Estimate(func(means []Point) float64 { return means[0].Quality })
	if mean != 0.5 || math.Abs(low-0.451) > 0.008 || math.Abs(high-0.549) > 0.008 {
		t.Errorf("the mean is %v, from %v to %v; want 0.5, from 0.451 to 0.549", mean, low, high)
	}
}
