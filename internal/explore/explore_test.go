package explore_test

import (
	"testing"
	"time"

	"osr/internal/explore"
	"osr/router/learn"
)

func TestNoTrial(t *testing.T) {
	now := time.Unix(0, 0)
	trials := func(share, rivalScore float64, grades int) (n int) {
		e := explore.New(1)
		for range grades {
			e.Graded(now)
		}
		rival := explore.Option{Score: rivalScore, QualityWeight: 1, CostUSD: 1, Prediction: learn.Prediction{Uncertainty: 0.1}}
		for range 1000 {
			pick := e.Pick(now, share, []explore.Option{{Score: 0.8, CostUSD: 1}, rival})
			e.Spent(1, pick > 0)
			n += pick
		}
		return n
	}
	if n := trials(0.05, 0.79, 3); n != 3 {
		t.Errorf("three grades earned %d trials, want one each", n)
	}
	if n := trials(0, 0.79, 3); n != 0 {
		t.Errorf("%d trials with a share of 0", n)
	}
	if n := trials(0.05, 0.3, 3); n != 0 {
		t.Errorf("%d trials of a hopeless entry", n)
	}
}
