package learn_test

import (
	"testing"
	"time"
)

const seeds = 20

var everyKind = []int{0, 1, 2}

// wantShare runs a story once for each seed. The mean of the shares that it
// returns must reach want, and nine in ten of them must be a majority.
func wantShare(t *testing.T, want float64, story func(seed uint64) float64) {
	t.Helper()
	mean, majorities := 0.0, 0
	for seed := range uint64(seeds) {
		share := story(seed)
		mean += share / seeds
		if share > 0.5 {
			majorities++
		}
	}
	t.Logf("mean share %.2f, a majority in %d of %d runs", mean, majorities, seeds)
	if mean < want || majorities < seeds*9/10 {
		t.Errorf("want a mean of %.2f, and a majority in nine runs of ten", want)
	}
}

func TestBetterNewModelTakesTheTraffic(t *testing.T) {
	for name, catalogue := range map[string]float64{"underrated": 0.6, "rated alike": 0.7, "rated truly": 0.9} {
		t.Run(name, func(t *testing.T) {
			wantShare(t, 0.8, func(seed uint64) float64 {
				w := newWorld(seed, newModel("old", 0.7, 0.7, 1), newModel("small", 0.5, 0.5, 0.1))
				w.serve(600)
				newcomer := newModel("new", catalogue, 0.9, 1)
				w.models = append(w.models, newcomer)
				w.serve(300)
				return w.share(newcomer, everyKind...)
			})
		})
	}
}

func TestSpecialistTakesOnlyItsOwnTraffic(t *testing.T) {
	wantShare(t, 0.75, func(seed uint64) float64 {
		old, specialist := newModel("old", 0.75, 0.75, 1), newModel("new", 0.75, 0.5, 1)
		old.truth[0], specialist.truth[0] = 0.55, 0.95
		w := newWorld(seed, old)
		w.serve(600)
		w.models = append(w.models, specialist)
		w.serve(300)
		return min(w.share(specialist, 0), w.share(old, 1, 2))
	})
}

func TestOverratedNewModelIsFoundOut(t *testing.T) {
	wantShare(t, 0.9, func(seed uint64) float64 {
		old := newModel("old", 0.8, 0.8, 1)
		w := newWorld(seed, old)
		w.serve(600)
		w.models = append(w.models, newModel("new", 0.95, 0.5, 1))
		w.serve(300)
		return w.share(old, everyKind...)
	})
}

// degrade returns a world 300 grades after its long-standing favourite got worse.
func degrade(seed uint64) (w *world, favourite, second *model) {
	favourite, second = newModel("favourite", 0.9, 0.9, 1), newModel("second", 0.75, 0.75, 1)
	w = newWorld(seed, favourite, second)
	w.serve(1500)
	favourite.become(0.5)
	w.serve(300)
	return w, favourite, second
}

func TestDegradedModelLosesTheTraffic(t *testing.T) {
	wantShare(t, 0.8, func(seed uint64) float64 {
		w, _, second := degrade(seed)
		return w.share(second, everyKind...)
	})
}

func TestRecoveredModelWinsItBack(t *testing.T) {
	wantShare(t, 0.8, func(seed uint64) float64 {
		w, favourite, _ := degrade(seed)
		favourite.become(0.9)
		w.serve(1000)
		return w.share(favourite, everyKind...)
	})
}

func TestAMonthWithoutGradesChangesNothing(t *testing.T) {
	for _, graded := range []int{0, 500} {
		w := newWorld(1, newModel("big", 0.85, 0.7, 1), newModel("small", 0.75, 0.8, 0.2))
		w.serve(graded)
		w.ungraded, w.pause = true, 15*time.Minute
		w.serve(4) // Trials stop an hour after the last grade.
		f, trials := prompt(w.random, 0), w.trials
		before, doubt := w.rank(f), w.state.Doubt(f)

		w.serve(30 * 24 * 4)

		for i, after := range w.rank(f) {
			if after.Entry != before[i].Entry || after.Prediction.Quality != before[i].Prediction.Quality {
				t.Errorf("after %d grades, a month moved %+v to %+v", graded, before[i], after)
			}
		}
		if w.trials != trials || w.state.Doubt(f) != doubt {
			t.Errorf("after %d grades, a month had %d trials and moved doubt from %v to %v", graded, w.trials-trials, doubt, w.state.Doubt(f))
		}
	}
}

func TestTrialsKeepToTheirShare(t *testing.T) {
	for name, cost := range map[string]float64{"free": 0, "alike": 1, "dear": 4} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(1, newModel("usual", 0.8, 0.8, 1))
			for _, rival := range []string{"a", "b", "c", "d", "e", "f"} {
				w.models = append(w.models, newModel(rival, 0.7, 0.65, cost))
			}
			for range 2000 {
				w.serve(1)
				if w.trialSpent > exploreShare*w.spent || float64(w.trials) > 2*exploreShare*float64(w.requests) {
					t.Fatalf("trials took %.1f of %.1f spent, and %d of %d requests", w.trialSpent, w.spent, w.trials, w.requests)
				}
			}
			if w.trials < 10 {
				t.Errorf("only %d trials", w.trials)
			}
		})
	}
}
