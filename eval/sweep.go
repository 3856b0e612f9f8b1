package eval

import (
	"fmt"
	"math"

	"github.com/tidwall/sjson"

	"osr/eval/internal/curve"
	"osr/internal/engine"
	"osr/router/learn"
)

// curveWeights returns the weights on cost, against 1 on quality, at which the curve is measured: 0, then six to a decade up to 100.
func curveWeights() []float64 {
	weights := []float64{0}
	for step := -21.0; step <= 12; step++ {
		weights = append(weights, math.Pow(10, step/6))
	}
	return weights
}

// sweep routes the row under rising weights on cost. Scores are linear in that
// weight, so an entry that wins at two weights wins between them, and bisection
// needs only a fraction of the decisions.
func (t *trial) sweep(gateway gateway, learned *learn.State, weights []float64) error {
	q := t.row.question()
	request, err := sjson.DeleteBytes(q.Row, "outcomes")
	if err != nil {
		return err
	}
	picks := make([]string, len(weights))
	pick := func(i int) {
		var routing *engine.Explanation
		if err == nil {
			q.Row, err = sjson.SetRawBytes(request, "weights", fmt.Appendf(nil, `{"quality":1,"cost":%v,"speed":0,"safety":0}`, weights[i]))
		}
		if err == nil {
			routing, err = gateway.Route(q, learned)
		}
		if err == nil && routing.Decision.Entry() != nil {
			picks[i] = routing.Decision.Entry().ID
		}
	}
	var fill func(low, high int)
	fill = func(low, high int) {
		if middle := (low + high) / 2; middle > low {
			picks[middle] = picks[low]
			if picks[low] != picks[high] {
				pick(middle)
			}
			fill(low, middle)
			fill(middle, high)
		}
	}
	pick(0)
	pick(len(weights) - 1)
	fill(0, len(weights)-1)

	t.swept = make([]curve.Point, len(weights))
	for i, id := range picks {
		t.swept[i] = t.permitted[id]
	}
	return err
}
