package dashboard

import (
	"fmt"
	"math"
	"time"

	"osr/catalogue"
	"osr/ledger"
)

const (
	fewestBars = 12
	mostBars   = 120
	mostLabels = 6
)

// A chart shows spending against the baseline. Its measures are shares of the plot, so that it fits any width without stretching text.
type chart struct {
	Step  string
	Bars  []bar
	Ticks []tick
	// Loss says that some bar spent more than its baseline.
	Loss bool
}

type bar struct {
	ledger.Totals
	When string
	// Label is set on those that the axis names.
	Label            string
	X, Middle, Width float64
	// Whole is the higher of cost and baseline, and Spent the lower, so what shows between them was saved or lost.
	Whole, Spent span
}

// A span is where a shape starts, from the top or the left, and how long it is.
type span struct{ From, Length float64 }

type tick struct {
	Y     float64
	Label string
}

// newChart draws periods of one unit each, which must not be empty, up to end. Over a long time it joins several in a bar.
func newChart(periods []ledger.Period, unit time.Duration, end time.Time) chart {
	last := end.Add(-1).Truncate(unit)
	if newest := periods[len(periods)-1].Start; newest.After(last) {
		last = newest
	}
	c, step, layout := chart{Step: "day"}, unit, "2 Jan"
	switch length := last.Sub(periods[0].Start); {
	case unit < day:
		c.Step, layout = "hour", "Mon 15:04"
	case length >= mostBars*7*day:
		c.Step = "period"
		step = (length/mostBars + day).Truncate(day)
		layout = "Jan 2006"
	case length >= mostBars*day:
		c.Step, step, layout = "week", 7*day, "2 Jan 2006"
	}
	c.Bars = make([]bar, max(int(last.Sub(periods[0].Start)/step)+1, fewestBars))
	first := last.Add(unit).Add(-step * time.Duration(len(c.Bars)))
	var highest catalogue.Money
	for _, p := range periods {
		b := &c.Bars[min(max(int(p.Start.Sub(first)/step), 0), len(c.Bars)-1)]
		b.Totals = b.Plus(p.Totals)
		highest = max(highest, b.Cost, b.Baseline)
	}

	top := c.scale(highest)
	rising := func(m catalogue.Money) span { return span{1 - float64(m)/top, float64(m) / top} }
	slot, every := 1/float64(len(c.Bars)), (len(c.Bars)+mostLabels-1)/mostLabels
	for i := range c.Bars {
		b := &c.Bars[i]
		b.When = first.Add(step * time.Duration(i)).Format(layout)
		b.X = (float64(i) + 0.14) * slot
		b.Middle = (float64(i) + 0.5) * slot
		b.Width = 0.72 * slot
		b.Whole, b.Spent = rising(max(b.Cost, b.Baseline)), rising(min(b.Cost, b.Baseline))
		if i%every == every/2 {
			b.Label = b.When
		}
		c.Loss = c.Loss || b.Saved < 0
	}
	return c
}

// scale sets round ticks that reach highest, and returns the last.
func (c *chart) scale(highest catalogue.Money) float64 {
	reach := float64(max(highest, 1000))
	step := math.Pow(10, math.Floor(math.Log10(reach/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*5 >= reach {
			step *= factor
			break
		}
	}
	n, decimals := math.Ceil(reach/step), 0
	if dollars := catalogue.Money(step).Dollars(); dollars < 1 {
		decimals = max(2, int(math.Ceil(-math.Log10(dollars)-1e-9)))
	}
	for i := 0.0; i <= n; i++ {
		c.Ticks = append(c.Ticks, tick{1 - i/n, fmt.Sprintf("$%.*f", decimals, catalogue.Money(i*step).Dollars())})
	}
	return n * step
}

// A scoreBar lays a score's terms out on either side of zero.
type scoreBar struct {
	ledger.Score
	Zero  float64
	Terms []term
}

type term struct {
	Name string
	span
}

func scoreBars(scores []ledger.Score) []scoreBar {
	var left, right float64
	for _, s := range scores {
		left = max(left, -float64(s.Cost+s.Speed))
		right = max(right, float64(s.Quality+s.Safety))
	}
	whole := max(left+right, 1e-9)
	bars := make([]scoreBar, len(scores))
	for i, s := range scores {
		length := func(term float32) float64 { return math.Abs(float64(term)) / whole }
		zero := left / whole
		bars[i] = scoreBar{s, zero, []term{
			{"speed", span{zero - length(s.Cost) - length(s.Speed), length(s.Speed)}},
			{"cost", span{zero - length(s.Cost), length(s.Cost)}},
			{"quality", span{zero, length(s.Quality)}},
			{"safety", span{zero + length(s.Quality), length(s.Safety)}},
		}}
	}
	return bars
}
