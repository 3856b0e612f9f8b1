package curve

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	resamples = 1000
	// tail is how many resamples lie beyond each end of a 95% interval.
	tail = resamples / 40
)

// A Table has a row for each prompt and a column for each way of choosing entries.
type Table [][]Point

// Means returns the mean of each column.
func (t Table) Means() []Point { return t.means(func(i int) int { return i }) }

func (t Table) means(draw func(int) int) []Point {
	means := make([]Point, len(t[0]))
	for i := range t {
		for j, p := range t[draw(i)] {
			means[j].Cost += p.Cost
			means[j].Quality += p.Quality
		}
	}
	for j := range means {
		means[j].Cost /= float64(len(t))
		means[j].Quality /= float64(len(t))
	}
	return means
}

// A Bootstrap holds a table's means, and those of resamples of its rows. All
// columns share each resample, so differences between them are paired.
type Bootstrap struct {
	Means     []Point
	resampled [][]Point
}

// Resample draws from a fixed seed, so that the same table always gives the same intervals.
func (t Table) Resample() *Bootstrap {
	random := rand.New(rand.NewPCG(1, 1))
	b := &Bootstrap{Means: t.Means()}
	for range resamples {
		b.resampled = append(b.resampled, t.means(func(int) int { return random.IntN(len(t)) }))
	}
	return b
}

// Estimate returns a figure of the columns' means, and its 95% interval. Resamples in which it is NaN widen both ends.
func (b *Bootstrap) Estimate(figure func(means []Point) float64) (value, low, high float64) {
	var values []float64
	for _, means := range b.resampled {
		if v := figure(means); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	beyond := tail - (resamples - len(values))
	if beyond < 0 {
		return figure(b.Means), math.Inf(-1), math.Inf(1)
	}
	return figure(b.Means), values[beyond], values[len(values)-1-beyond]
}
