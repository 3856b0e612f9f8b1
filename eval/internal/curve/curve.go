// Package curve is the arithmetic of trading cost against quality.
package curve

import (
	"cmp"
	"math"
	"slices"
)

// slack keeps a point that meets a target exactly from missing it by rounding.
const slack = 1e-9

// A Point is what a way of choosing entries costs, and the quality that it gets.
type Point struct{ Cost, Quality float64 }

// Relative puts points in percent of a reference.
func Relative(points []Point, to Point) []Point {
	relative := make([]Point, len(points))
	for i, p := range points {
		relative[i] = Point{100 * p.Cost / to.Cost, 100 * p.Quality / to.Quality}
	}
	return relative
}

// CostOf returns the least cost of a quality, at one point or by mixing two. It is +Inf if no point reaches it.
func CostOf(points []Point, quality float64) float64 {
	least := math.Inf(1)
	for _, high := range points {
		if high.Quality < quality-slack {
			continue
		}
		least = min(least, high.Cost)
		for _, low := range points {
			if low.Quality < quality && quality < high.Quality {
				least = min(least, low.Cost+(high.Cost-low.Cost)*(quality-low.Quality)/(high.Quality-low.Quality))
			}
		}
	}
	return least
}

// QualityFor returns the best quality that a cost buys, at one point or by mixing two. It is 0 if every point costs more.
func QualityFor(points []Point, cost float64) float64 {
	best := 0.0
	for _, low := range points {
		if !(low.Cost <= cost+slack) {
			continue
		}
		best = max(best, low.Quality)
		for _, high := range points {
			if low.Cost < cost && cost < high.Cost {
				best = max(best, low.Quality+(high.Quality-low.Quality)*(cost-low.Cost)/(high.Cost-low.Cost))
			}
		}
	}
	return best
}

// Gain returns the quality that routed has over mixed, averaged over budgets of 15 to 100. Both are in percent.
func Gain(routed, mixed []Point) float64 {
	const lowest, highest = 15, 100
	routed, mixed = hull(routed), hull(mixed) // The bootstrap asks a thousand times.
	sum := 0.0
	for budget := float64(lowest); budget <= highest; budget++ {
		sum += QualityFor(routed, budget) - QualityFor(mixed, budget)
	}
	return sum / (highest - lowest + 1)
}

// hull keeps the points that no other point, and no mix of two, betters.
func hull(points []Point) []Point {
	var kept []Point
	for _, p := range slices.SortedFunc(slices.Values(points), func(a, b Point) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(b.Quality, a.Quality))
	}) {
		if len(kept) > 0 && p.Quality <= kept[len(kept)-1].Quality {
			continue
		}
		for n := len(kept); n > 1 && slope(kept[n-2], kept[n-1]) <= slope(kept[n-2], p); n-- {
			kept = kept[:n-1]
		}
		kept = append(kept, p)
	}
	return kept
}

func slope(from, to Point) float64 { return (to.Quality - from.Quality) / (to.Cost - from.Cost) }
