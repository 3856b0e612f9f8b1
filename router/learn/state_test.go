package learn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"osr/router/learn"
	"osr/router/learn/internal/linear"
)

var (
	big   = learn.Prior{Entry: "big", Quality: 0.9}
	small = learn.Prior{Entry: "small", Quality: 0.6}
)

func grade(f *learn.Features, p learn.Prior, score float64) learn.Outcome {
	return learn.Outcome{Features: f, Prior: p, Time: epoch, Graded: true, Score: score}
}

// repeat teaches s an outcome n times, a second apart.
func repeat(s *learn.State, n int, o learn.Outcome) *learn.State {
	for i := range n {
		o.Time = epoch.Add(time.Duration(i) * time.Second)
		s.Learn(o)
	}
	return s
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.4f, want %.4f ± %.4f", what, got, want, tolerance)
	}
}

func TestThinEvidenceShrinksTowardThePrior(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s, probe := learn.NewState(), prompt(random, 0)
	prior := predict(s, probe, big)
	learnUpTo := func(from, to int) learn.Prediction {
		for i := from; i < to; i++ {
			o := grade(prompt(random, 0), big, 0.3)
			o.Time = epoch.Add(time.Duration(i) * time.Second)
			s.Learn(o)
		}
		return predict(s, probe, big)
	}
	one, many := learnUpTo(0, 1), learnUpTo(1, 200)

	if moved := (prior.Quality - one.Quality) / (prior.Quality - 0.3); moved <= 0 || moved > 0.4 {
		t.Errorf("one grade moved the prediction %.2f of the way", moved)
	}
	near(t, "quality after 200 grades", many.Quality, 0.3, 0.05)
	inLogOdds := func(p learn.Prediction) float64 { return p.Uncertainty / (p.Quality * (1 - p.Quality)) }
	if inLogOdds(many) > inLogOdds(prior)/2 || many.Evidence < 50 {
		t.Errorf("200 grades turned %+v into %+v", prior, many)
	}
}

func TestDoubtFallsOnlyForTheGradedTask(t *testing.T) {
	graded, other := ask("Implement a concurrent skip list in Rust."), ask("Prove that pi is irrational.")
	s := learn.NewState()
	near(t, "doubt at first", s.Doubt(graded), 1, 0)
	near(t, "doubt about a greeting", s.Doubt(ask("hello")), 0, 0.05)
	repeat(s, 1000, grade(graded, big, 0.7))
	near(t, "doubt about the graded task", s.Doubt(graded), 0.15, 0.15)
	near(t, "doubt about another", s.Doubt(other), 1, 0)
}

func TestRegradeReplaces(t *testing.T) {
	for _, text := range []string{"Write a short poem about frost", "What is 37 times 19?", "Explain how vaccines work.", "Prove that every finite integral domain is a field."} {
		for _, earlier := range []int{0, 100} {
			t.Run(fmt.Sprint(text, earlier), func(t *testing.T) {
				f := ask(text)
				good, bad := grade(f, small, 1), grade(f, small, 0)
				start := func() *learn.State { return repeat(learn.NewState(), earlier, grade(f, small, 0.8)) }
				once, often := start(), start()
				once.Learn(bad)
				often.Learn(good)
				afterGood, want := predict(often, f, small).Quality, predict(once, f, small).Quality

				for range 50 {
					often.Regrade(good, good)
					often.Regrade(good, bad)
					often.Regrade(bad, good)
				}
				near(t, "quality after changes of mind", predict(often, f, small).Quality, afterGood, 0.001)
				often.Regrade(good, bad)

				step := linear.Logit(afterGood) - linear.Logit(want)
				near(t, "log-odds", linear.Logit(predict(often, f, small).Quality), linear.Logit(want), step/4)
				got, single := often.Summary(small), once.Summary(small)
				near(t, "grades", float64(got.Grades), float64(single.Grades), 0)
				near(t, "mean grade", got.Quality, single.Quality, 0.001)
			})
		}
	}
}

func TestABatchTeachesWhoIsGoodAtWhat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var rows []learn.Outcome
	for i := range 200 {
		f := prompt(random, i%2)
		rows = append(rows, grade(f, small, 0.9-0.7*float64(i%2)), grade(f, big, 0.7))
	}
	s := learn.NewState()
	s.Learn(rows...)
	near(t, "small at its best", predict(s, prompt(random, 0), small).Quality, 0.9, 0.07)
	near(t, "small at its worst", predict(s, prompt(random, 1), small).Quality, 0.2, 0.07)
	near(t, "big", predict(s, prompt(random, 1), big).Quality, 0.7, 0.07)
}

func TestCatalogueEditCountsWhileEvidenceIsThin(t *testing.T) {
	f, raised := ask("Explain how tides work."), learn.Prior{Entry: small.Entry, Quality: 0.9}
	effect := func(grades int) float64 {
		s := repeat(learn.NewState(), grades, grade(f, small, 0.6))
		return predict(s, f, raised).Quality - predict(s, f, small).Quality
	}
	if thin, thick := effect(1), effect(300); thin < 0.05 || math.Abs(thick) > thin/4 {
		t.Errorf("the edit adds %.3f after one grade and %.3f after 300", thin, thick)
	}
}

func TestCallsTeachLengthAndTimeButNotQuality(t *testing.T) {
	f := ask("Explain how tides work.")
	call := learn.Outcome{Features: f, Prior: small, Observed: true, OutputTokens: 900, Latency: 4 * time.Second}
	got := predict(repeat(learn.NewState(), 200, call), f, small)
	near(t, "tokens", got.OutputTokens, 900, 45)
	near(t, "seconds", got.Seconds, 4, 0.2)
	near(t, "quality", got.Quality, predict(learn.NewState(), f, small).Quality, 0)
}

func TestFaultsCountAndAreForgiven(t *testing.T) {
	f := ask("Explain how tides work.")
	healthy := predict(learn.NewState(), f, big).Quality
	for name, fault := range map[string]learn.Outcome{"failure": {Failed: true}, "defect": {Defective: true}} {
		fault.Features, fault.Prior, fault.Observed = f, big, true
		near(t, "quality after one "+name, predict(repeat(learn.NewState(), 1, fault), f, big).Quality, healthy, 0)
		s := repeat(learn.NewState(), 30, fault)
		near(t, "quality after each call is a "+name, predict(s, f, big).Quality, 0.2, 0.2)
		s.Learn(learn.Outcome{Features: f, Prior: small, Observed: true, Time: epoch.AddDate(0, 0, 7)})
		near(t, "quality a week after the last "+name, predict(s, f, big).Quality, healthy, 0.01)
	}
}

func TestForget(t *testing.T) {
	f := ask("Explain how tides work.")
	s := repeat(repeat(learn.NewState(), 20, grade(f, big, 0)), 20, grade(f, small, 1))
	before := predict(s, f, big).Quality
	s.Forget(big.Entry)
	if after := predict(s, f, big).Quality; after < before+0.3 || s.Summary(big).Grades != 0 || s.Summary(small).Grades != 20 {
		t.Errorf("quality went from %.2f to %.2f, leaving %+v and %+v", before, after, s.Summary(big), s.Summary(small))
	}
}

func TestANewEntryInheritsNothingFromAForgottenOne(t *testing.T) {
	f, heir := ask("Explain how tides work."), learn.Prior{Entry: "heir", Quality: 0.7}
	s := repeat(learn.NewState(), 20, grade(f, big, 0))
	s.Forget(big.Entry)
	want := predict(s, f, heir).Quality
	s.Learn(learn.Outcome{Features: f, Prior: heir, Time: epoch, Observed: true})
	near(t, "quality", predict(s, f, heir).Quality, want, 0)
}

func TestTheEntryLongestUnusedMakesRoom(t *testing.T) {
	s, f := learn.NewState(), ask("hello")
	s.Learn(grade(f, big, 1))
	for i := range 300 {
		s.Learn(grade(f, small, 1), grade(f, learn.Prior{Entry: fmt.Sprint(i)}, 1))
	}
	if s.Summary(big).Grades != 0 || s.Summary(small).Grades != 300 {
		t.Errorf("kept %+v and %+v", s.Summary(big), s.Summary(small))
	}
}

func TestConcurrentUse(t *testing.T) {
	s, f := learn.NewState(), ask("Explain how tides work.")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 50 {
				s.Learn(grade(f, big, 1))
				predict(s, f, big)
				s.Doubt(f)
			}
		})
	}
	group.Wait()
	near(t, "grades", float64(s.Summary(big).Grades), 200, 0)
}
