package kernel

import (
	"math"
	"sync"
)

const curveSteps = 4096

// A curve approximates a smooth function by straight lines, to about six digits and in a tenth of
// the time. It is flat beyond its ends.
type curve struct {
	from, perUnit float32
	points        [curveSteps]struct{ value, slope float32 }
}

func newCurve(from, to float64, f func(float64) float64) func() *curve {
	return sync.OnceValue(func() *curve {
		step := (to - from) / (curveSteps - 1)
		c := &curve{from: float32(from), perUnit: float32(1 / step)}
		for i := range c.points {
			x := from + float64(i)*step
			c.points[i].value, c.points[i].slope = float32(f(x)), float32(f(x+step)-f(x))
		}
		return c
	})
}

func (c *curve) at(x float32) float32 {
	place := (x - c.from) * c.perUnit
	if place < 0 {
		place = 0
	} else if place > curveSteps-1 {
		place = curveSteps - 1
	}
	i := int32(place)
	point := c.points[i&(curveSteps-1)]
	return point.value + point.slope*(place-float32(i))
}

var (
	normalCDF   = newCurve(-6, 6, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 })
	exponential = newCurve(-20, 0, math.Exp)
)

// GELU applies the Gaussian error linear unit to each value.
func GELU(values []float32) {
	cdf := normalCDF()
	for i, x := range values {
		values[i] = x * cdf.at(x)
	}
}

// Softmax turns values, multiplied by a positive scale, into shares that sum to one.
func Softmax(values []float32, scale float32) {
	top := values[0]
	for _, x := range values {
		if x > top {
			top = x
		}
	}
	exp := exponential()
	var sum float32
	for i, x := range values {
		values[i] = exp.at((x - top) * scale)
		sum += values[i]
	}
	share := 1 / sum
	for i := range values {
		values[i] *= share
	}
}
