package learn

import (
	"math"
	"time"

	"osr/router/learn/internal/linear"
)

// The log-odds of a good answer follow item-response theory:
//
//	prior(entry) + ease(request) + ability(entry)*spread(request) + own(entry, request)
//
// Ease and spread are the built-in model's, corrected by the grades of all entries,
// so a grade for one entry teaches about the others. No layer has a slope: it
// would come to trust the built-in model too far on rows that both were fitted to.
var (
	easeLeeway   = leeway{words: 1.2, marks: 0.4, task: 0.2}
	spreadLeeway = leeway{words: 0.7, marks: 0.2}
	ownLeeway    = leeway{words: 1.0, task: 0.1, level: 0.9, sample: 48}
)

const (
	usualOdds = 0.85 // the log-odds of 0.7
	// plainlyEasy is the difficulty below which Doubt falls.
	plainlyEasy = 0.15
	// detailDoubt is how much of the doubt about single words counts as uncertainty.
	detailDoubt = 0.6

	// Evidence fades with each grade for the entry, with the grades of others
	// while it has none, and with the time between grades.
	gradeFade, tallyFade  = 0.001, 0.005
	idleGrace, idleGrades = 20, 700.0
	evidenceHalfLife      = 30 * 24 * time.Hour

	// A sudden change is one of suddenShift in log-odds. It is believed when
	// the log of its likelihood ratio reaches alarm, and keptAfterAlarm of the
	// certainty about the entry's level then remains.
	suddenShift, alarm, keptAfterAlarm = 1.2, 6.0, 0.3
)

func catalogueOdds(p Prior) float64 {
	if math.IsNaN(p.Quality) {
		return usualOdds
	}
	return linear.Logit(p.Quality)
}

// priorOdds returns the log-odds that an entry starts from.
//
// Catalogue quality is a mean over this deployment's requests. If the graded
// ones are hard, it already allows for that, so their hardness is taken back
// out. Otherwise weak entries failing would count against a strong one that
// never had a turn. An entry rated well below those graded gets no such benefit.
func (s *State) priorOdds(p Prior) float64 {
	odds, ease := catalogueOdds(p), s.GradedEase.mean(0, 10)
	scatter := max(0, s.GradedSquares.mean(0, 10)-ease*ease)
	// Scatter in ease pulls the mean chance toward a half, by about this factor in log-odds.
	flattening := math.Sqrt(1 + math.Pi/8*scatter)
	hardness := max(0, odds*(flattening-1)-ease)
	benefit := min(max(1+(odds-s.GradedOdds.mean(odds, 1))/0.3, 0), 1)
	return odds + benefit*hardness
}

// staleness is the share of an entry's evidence that has faded since its last
// grade. Only other grades move it, so nothing changes while none arrive.
func (s *State) staleness(e *entry) float64 {
	idle := float64(max(0, s.Rounds-e.GradedRound-idleGrace)) / idleGrades
	age := halfLives(e.GradedAt, s.GradedAt, evidenceHalfLife)
	if idle+age == 0 {
		return 0
	}
	return 1 - math.Exp(-idle-age*math.Ln2)
}

// level returns the belief about an entry's overall level, as stored and after
// a share of its evidence has faded: less sure, and nearer the prior.
func (e *entry) level(staleness float64) (stored, faded linear.Weight) {
	if e.quality.rest == nil {
		return stored, faded
	}
	stored = e.quality.single[levelWeight]
	return stored, stored.Fade(staleness)
}

// ability is how strong the entry is on the whole, against the usual.
func (e *entry) ability(p Prior) float64 {
	w := e.Ability[0]
	return e.AbilityAnchor.at(catalogueOdds(p), w) + float64(w.Mean) - usualOdds
}

func (s *State) sharedEase(f *Features) float64 {
	correction, _ := s.ease.sum(f, easeLeeway, 0)
	return f.ease.float() + correction
}

func (s *State) sharedSpread(f *Features) float64 {
	correction, _ := s.spread.sum(f, spreadLeeway, 0)
	return f.spread.float() + correction
}

// Doubt is how far the predictions for f have to be taken on trust. It is 1
// while f's task has no grades, a half after one or two hundred, and then falls
// toward 0. There is less to doubt about a request that is plainly easy.
func (s *State) Doubt(f *Features) float64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	doubt := min(1, f.Difficulty()/plainlyEasy)
	if s.ease.rest == nil {
		return doubt
	}
	return doubt * s.ease.tasks[f.task].Open()
}

// chance returns the chance that an answer is good, and its standard deviation.
func (s *State) chance(e *entry, p Prior, f *Features, ease, spread, staleness float64) (chance, deviation float64) {
	own, variance := e.quality.sum(f, ownLeeway, 0)
	stored, faded := e.level(staleness)
	own += ownLeeway.level * float64(faded.Mean-stored.Mean)
	odds := e.QualityAnchor.at(s.priorOdds(p), faded) + ease + e.ability(p)*spread + own

	levelVariance := ownLeeway.level * ownLeeway.level
	doubt := math.Sqrt(levelVariance*faded.Open() + detailDoubt*max(0, variance-levelVariance*stored.Open()))
	return linear.Sigmoid(odds), (linear.Sigmoid(odds+doubt) - linear.Sigmoid(odds-doubt)) / 2
}

func (s *State) qualityRow(terms []linear.Term, e *entry, o *Outcome) linear.Row {
	f := o.Features
	s.ease.prepare()
	s.spread.prepare()
	ability := e.ability(o.Prior)
	terms = s.spread.terms(s.ease.terms(terms, f, easeLeeway, 0), f, spreadLeeway.times(ability), 0)
	return linear.Row{
		Terms:  e.quality.terms(terms, f, ownLeeway, 0),
		Offset: e.QualityAnchor.Start + f.ease.float() + ability*f.spread.float(),
		Target: o.score(), Count: 1,
	}
}

func (s *State) abilityRow(e *entry, o *Outcome) linear.Row {
	return linear.Row{
		Terms:  []linear.Term{linear.Table(e.Ability[:]).One(0, 1)},
		Offset: e.AbilityAnchor.Start + s.sharedEase(o.Features), Target: o.score(), Count: 1,
	}
}

// beginGrade brings an entry up to date before a grade, and counts the grade.
// Earlier grades fade if fading is 1, and not if it is 0.
func (s *State) beginGrade(e *entry, o *Outcome, fading float64) {
	staleness := s.staleness(e)
	_, level := e.level(staleness)
	e.quality.single[levelWeight], e.Ability[0] = level, e.Ability[0].Fade(staleness)
	e.QualityAnchor.move(s.priorOdds(o.Prior), level)
	e.AbilityAnchor.move(catalogueOdds(o.Prior), e.Ability[0])
	e.GradedRound, e.GradedAt = s.Rounds, s.GradedAt

	row := s.abilityRow(e, o)
	row.Learn(fading * gradeFade)
	for _, t := range e.tallies(o.Features) {
		t.Scores.fade(staleness)
		t.Scores.add(o.score(), fading*tallyFade)
		t.Grades++
	}
}

// endGrade notes what kind of request and entry was graded.
func (s *State) endGrade(o *Outcome, fading float64) {
	ease := min(s.sharedEase(o.Features), 3) // Beyond that, easier changes no mean.
	s.GradedEase.add(ease, fading*gradeFade)
	s.GradedSquares.add(ease*ease, fading*gradeFade)
	s.GradedOdds.add(catalogueOdds(o.Prior), fading*gradeFade)
}

// learnGrade takes in one grade.
func (s *State) learnGrade(e *entry, o *Outcome, fading float64) {
	s.beginGrade(e, o, fading)
	var buffer [maxTerms]linear.Term
	row := s.qualityRow(buffer[:0], e, o)
	e.watch(linear.Sigmoid(row.Learn(fading*gradeFade)), o.score())
	s.endGrade(o, fading)
}

// watch is a CUSUM test for a sudden change. Slow fading keeps predictions
// steady but would take hundreds of grades to follow a model that broke, so a
// run of surprises reopens the question of the entry's level.
func (e *entry) watch(expected, score float64) {
	for i, shift := range [...]float64{-suddenShift, suddenShift} {
		e.Surprise[i] = max(0, e.Surprise[i]+score*shift-math.Log(1-expected+expected*math.Exp(shift)))
		if e.Surprise[i] > alarm {
			e.Surprise = [2]float64{}
			e.quality.single[levelWeight].Settled *= keptAfterAlarm
			e.Ability[0].Settled *= keptAfterAlarm
			e.All.Scores.fade(1 - keptAfterAlarm)
		}
	}
}
