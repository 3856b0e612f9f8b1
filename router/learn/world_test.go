package learn_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"osr/internal/explore"
	"osr/router/learn"
)

// exploreShare is the default of routing.explore.
const exploreShare = 0.05

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ask(prompt string) *learn.Features {
	return learn.Read([]learn.Message{{Role: "user", Text: prompt}}, false)
}

func predict(s *learn.State, f *learn.Features, p learn.Prior) learn.Prediction {
	var out [1]learn.Prediction
	s.Predict(f, []learn.Prior{p}, out[:])
	return out[0]
}

var templates = [...]string{
	"Write a SQL query that joins %s with %s and ranks the rows within each group of %s.",
	"Analyze the risks of the %s contract for our %s team, given the %s clause.",
	"Explain how %s affects %s, and compare it with %s.",
}

// prompt returns a new request from one of the templates.
func prompt(random *rand.Rand, kind int) *learn.Features {
	nouns := strings.Fields(`orders billing storage freight pricing payroll licence network supplier audit stock
		demand rainfall traffic interest energy housing wages exports insurance leasing catering security training`)
	noun := func() string { return nouns[random.IntN(len(nouns))] }
	return ask(fmt.Sprintf(templates[kind], noun(), noun(), noun()))
}

// A model has a catalogue entry, a price and, unknown to the learner, a true chance on each template.
type model struct {
	learn.Prior
	cost  float64
	truth [len(templates)]float64
}

func newModel(name string, catalogue, truth, cost float64) *model {
	m := &model{Prior: learn.Prior{Entry: name, Quality: catalogue}, cost: cost}
	m.become(truth)
	return m
}

func (m *model) become(truth float64) {
	for kind := range m.truth {
		m.truth[kind] = truth
	}
}

// A world is a gateway in miniature: it ranks, explores, calls and grades.
type world struct {
	state    *learn.State
	explorer *explore.Explorer
	random   *rand.Rand
	models   []*model
	now      time.Time
	pause    time.Duration // between requests
	ungraded bool

	requests, trials  int
	spent, trialSpent float64
}

func newWorld(seed uint64, models ...*model) *world {
	return &world{
		state: learn.NewState(), explorer: explore.New(seed), random: rand.New(rand.NewPCG(seed, 1)),
		models: models, now: epoch, pause: time.Minute,
	}
}

func (w *world) rank(f *learn.Features) []explore.Option {
	const costWeight = 0.05
	var options []explore.Option
	for _, m := range w.models {
		p := predict(w.state, f, m.Prior)
		options = append(options, explore.Option{
			Entry: m.Entry, Score: p.Quality - costWeight*m.cost, QualityWeight: 1, CostUSD: m.cost, Prediction: p,
		})
	}
	slices.SortStableFunc(options, func(a, b explore.Option) int { return cmp.Compare(b.Score, a.Score) })
	return options
}

func (w *world) serve(requests int) {
	for range requests {
		w.now = w.now.Add(w.pause)
		kind := w.random.IntN(len(templates))
		f := prompt(w.random, kind)
		options := w.rank(f)
		pick := w.explorer.Pick(w.now, exploreShare, options)
		m := w.models[slices.IndexFunc(w.models, func(m *model) bool { return m.Entry == options[pick].Entry })]
		cost := m.cost * (0.5 + w.random.Float64())
		w.explorer.Spent(cost, pick > 0)
		w.requests, w.spent = w.requests+1, w.spent+cost
		if pick > 0 {
			w.trials, w.trialSpent = w.trials+1, w.trialSpent+cost
		}
		o := learn.Outcome{Features: f, Prior: m.Prior, Time: w.now, Observed: true, OutputTokens: 200, Graded: !w.ungraded}
		if o.Graded {
			w.explorer.Graded(w.now)
			if w.random.Float64() < m.truth[kind] {
				o.Score = 1
			}
		}
		w.state.Learn(o)
	}
}

// share returns how much of fresh traffic of those kinds would go to m, trials aside.
func (w *world) share(m *model, kinds ...int) float64 {
	const probes = 30
	random, won := rand.New(rand.NewPCG(9, 9)), 0.0
	for i := range probes {
		if w.rank(prompt(random, kinds[i%len(kinds)]))[0].Entry == m.Entry {
			won++
		}
	}
	return won / probes
}
