package report

import (
	"cmp"
	_ "embed" // For the page.
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"osr/eval/internal/curve"
)

//go:embed page.html
var page string

// WriteHTML writes the report as one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{"plain": Plain}).Parse(page)
	if err != nil {
		return err
	}
	var figure *chart
	if r.Outcomes != nil && r.Comparison != nil {
		figure = newChart(r.Comparison)
	}
	return t.Execute(w, map[string]any{"Title": r.Title(), "Passed": r.Passed, "Sections": r.sections(math.MaxInt), "Chart": figure})
}

// The plot's edges within the SVG of page.html.
const plotLeft, plotRight, plotTop, plotBottom = 64, 856, 20, 380

// A chart is the cost-quality curve in the coordinates of the SVG.
type chart struct {
	CostTicks, QualityTicks []mark
	Routed, Mixed           string // The points of two lines.
	Marks                   []mark
}

// A mark is a point or a tick. Tip shows on hovering.
type mark struct {
	X, Y               float64
	Label, Tip, Series string
	// Flipped puts the label to the left, where the right has no room.
	Flipped bool
}

func newChart(c *Comparison) *chart {
	var routed, singles []curve.Point
	for _, s := range c.Curve {
		routed = append(routed, curve.Point{Cost: float64(s.Cost), Quality: float64(s.Quality)})
	}
	for _, s := range c.Entries {
		singles = append(singles, s.point())
	}
	cost, quality := axis{from: plotLeft, to: plotRight}, axis{low: 1, from: plotBottom, to: plotTop}
	for _, p := range slices.Concat(routed, singles, []curve.Point{c.Router.point(), c.Oracle.point()}) {
		cost.high = max(cost.high, p.Cost)
		quality.low = min(quality.low, p.Quality)
		quality.high = max(quality.high, p.Quality)
	}
	ch := &chart{}
	for _, v := range cost.ticks() {
		ch.CostTicks = append(ch.CostTicks, mark{X: cost.place(v), Label: fmt.Sprintf("$%.4g", 1000*v)})
	}
	for _, v := range quality.ticks() {
		ch.QualityTicks = append(ch.QualityTicks, mark{Y: quality.place(v), Label: fmt.Sprintf("%.4g", v)})
	}

	line := func(points []curve.Point) string {
		var text strings.Builder
		for _, p := range points {
			fmt.Fprintf(&text, "%v,%v ", cost.place(p.Cost), quality.place(p.Quality))
		}
		return text.String()
	}
	mixed := slices.SortedFunc(slices.Values(singles), func(a, b curve.Point) int { return cmp.Compare(a.Cost, b.Cost) })
	for i := range mixed {
		mixed[i].Quality = curve.QualityFor(singles, mixed[i].Cost)
	}
	ch.Routed, ch.Mixed = line(routed), line(mixed)

	add := func(series, label, name string, p curve.Point) {
		tip := fmt.Sprintf("%s: quality %s at %s a request", name, Score(Number(p.Quality)), Dollars(Number(p.Cost)))
		ch.add(mark{X: cost.place(p.Cost), Y: quality.place(p.Quality), Label: label, Tip: tip, Series: series})
	}
	for i, s := range c.Curve {
		add("setting", "", "cost weight "+weight(s.CostWeight), routed[i])
	}
	add("router", "osr", "osr as configured", c.Router.point())
	add("oracle", "oracle", "oracle", c.Oracle.point())
	for _, s := range slices.SortedStableFunc(slices.Values(c.Entries), func(a, b Strategy) int { return cmp.Compare(b.Quality, a.Quality) }) {
		add("entry", s.Entry, s.Entry, s.point())
	}
	return ch
}

// add places a mark, without its label if that would run into an earlier one.
func (ch *chart) add(m mark) {
	const letter, lineHeight = 7, 13
	width := func(m mark) float64 { return float64(letter * (len(m.Label) + 2)) }
	left := func(m mark) float64 {
		if m.Flipped {
			return m.X - width(m)
		}
		return m.X
	}
	m.Flipped = m.X+width(m) > plotRight
	if slices.ContainsFunc(ch.Marks, func(o mark) bool {
		return o.Label != "" && math.Abs(o.Y-m.Y) < lineHeight && left(o) < left(m)+width(m) && left(m) < left(o)+width(o)
	}) {
		m.Label = ""
	}
	ch.Marks = append(ch.Marks, m)
}

func (s Strategy) point() curve.Point {
	return curve.Point{Cost: float64(s.Cost), Quality: float64(s.Quality)}
}

// An axis maps the values from low to high onto the coordinates from and to.
type axis struct{ low, high, from, to float64 }

// ticks widens the axis to round values, and returns them.
func (a *axis) ticks() []float64 {
	const mostSteps = 8
	if a.high <= a.low {
		a.low, a.high = 0, 1
	}
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/mostSteps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (a.high-a.low)/step > mostSteps {
			step *= factor
		}
	}
	var ticks []float64
	for i := math.Floor(a.low / step); i <= math.Ceil(a.high/step); i++ {
		ticks = append(ticks, i*step)
	}
	a.low, a.high = ticks[0], ticks[len(ticks)-1]
	return ticks
}

func (a *axis) place(value float64) float64 {
	return math.Round(10*(a.from+(a.to-a.from)*(value-a.low)/(a.high-a.low))) / 10
}
