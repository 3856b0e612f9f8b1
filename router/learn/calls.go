package learn

import (
	"math"
	"time"

	"osr/router/learn/internal/builtin"
	"osr/router/learn/internal/linear"
)

// The logarithm of an answer's length is the built-in model's, plus a
// correction that all entries share and one that is the entry's own.
var (
	lengthLeeway    = leeway{words: 0.8, marks: 0.3, task: 0.2, level: 0.2, slope: 0.1}
	ownLengthLeeway = leeway{words: 0.5, task: 0.15, level: 0.5, slope: 0.15, sample: 12}
)

const (
	lengthNoise, lengthFade = 0.25, 0.002
	maxTokens, maxSeconds   = 200_000, 3600

	latencyNoise, latencyFade = 0.2, 0.02
	shortAnswer               = 50 // tokens
	unknownLatency            = time.Second

	// Failures are forgiven as time passes: an entry that lost its traffic has
	// no calls with which to clear its name.
	failureHalfLife = 20 * time.Minute
	defectHalfLife  = 24 * time.Hour
	faultFade       = 0.005
)

// priorLength is the built-in model's length, with thinking added where it is billed.
func priorLength(f *Features, p Prior) float64 {
	if !p.Reasoning {
		return f.length.float()
	}
	d := f.Difficulty()
	return builtin.LogTokens(builtin.Tokens(f.length.float()) + 40 + 600*d + 1500*d*d)
}

// lengthVerdict is how much longer than usual the built-in model expects the answer to be.
func (f *Features) lengthVerdict() float64 { return f.length.float() - 5 }

func (s *State) sharedLength(f *Features) float64 {
	length, _ := s.length.sum(f, lengthLeeway, f.lengthVerdict())
	return length
}

// tokens returns the mean length of an answer, which for a log-normal lies above the median.
func (e *entry) tokens(p Prior, f *Features, shared float64) float64 {
	own, _ := e.length.sum(f, ownLengthLeeway, f.lengthVerdict())
	scatter := e.LengthMisses.mean(lengthNoise, 10)
	return min(builtin.Tokens(priorLength(f, p)+shared+own+scatter/2), maxTokens)
}

func (s *State) lengthRow(terms []linear.Term, e *entry, o *Outcome) linear.Row {
	f := o.Features
	s.length.prepare()
	terms = s.length.terms(terms, f, lengthLeeway, f.lengthVerdict())
	return linear.Row{
		Terms:  e.length.terms(terms, f, ownLengthLeeway, f.lengthVerdict()),
		Offset: priorLength(f, o.Prior), Target: builtin.LogTokens(o.tokens()), Noise: lengthNoise, Count: 1,
	}
}

func (e *entry) noteLengthMiss(miss, fade float64) { e.LengthMisses.add(min(miss*miss, 2), fade) }

// duration is the logarithm of an answer's time against that of a short one,
// half of which is taken to pass before the first token.
func duration(tokens float64) float64 { return math.Log(0.5 + 0.5*tokens/shortAnswer) }

func priorLatency(p Prior) float64 {
	if p.Latency <= 0 {
		p.Latency = unknownLatency
	}
	return math.Log(p.Latency.Seconds())
}

// latencyRow predicts the logarithm of the seconds that an answer takes.
func (e *entry) latencyRow(terms []linear.Term, p Prior, tokens float64) linear.Row {
	weights, d := linear.Table(e.Latency[:]), duration(tokens)
	return linear.Row{
		Terms:  append(terms, weights.One(levelWeight, 1), weights.One(slopeWeight, 0.3*d)),
		Offset: e.LatencyAnchor.at(priorLatency(p), e.Latency[levelWeight]) + d, Noise: latencyNoise, Count: 1,
	}
}

func (e *entry) seconds(p Prior, tokens float64) float64 {
	var buffer [singleWeights]linear.Term
	row := e.latencyRow(buffer[:0], p, tokens)
	mean, _ := row.Predict()
	return min(math.Exp(mean), maxSeconds)
}

// faultRate turns a tally of faults into a rate. The first fault is forgiven.
func faultRate(t tally, halfLives float64) float64 {
	if t.Sum <= 1 {
		return 0
	}
	t.fade(1 - math.Exp2(-halfLives))
	return max(0, t.Sum-1) / (t.Weight + 10)
}

func (s *State) failureRate(e *entry) float64 {
	return faultRate(e.Failures, halfLives(e.CalledAt, s.CalledAt, failureHalfLife))
}

// defectRate is kept by task: a model that breaks tool calls may chat well.
func (s *State) defectRate(t *taskTally) float64 {
	return faultRate(t.Defects, halfLives(t.CalledAt, s.CalledAt, defectHalfLife))
}

// countCall takes in all that a call shows, except how its length depends on
// the request. Earlier calls fade if fading is 1, and not if it is 0.
func (s *State) countCall(e *entry, o *Outcome, fading float64) {
	s.CalledAt = stamp(o.Time)
	e.Failures.fade(1 - math.Exp2(-halfLives(e.CalledAt, s.CalledAt, failureHalfLife)))
	e.Failures.add(indicator(o.Failed), fading*faultFade)
	e.CalledAt = s.CalledAt
	for _, t := range e.tallies(o.Features) {
		t.Calls++
		if o.Failed {
			continue
		}
		t.Defects.fade(1 - math.Exp2(-halfLives(t.CalledAt, s.CalledAt, defectHalfLife)))
		t.Defects.add(indicator(o.Defective), fading*faultFade)
		t.CalledAt = s.CalledAt
		if o.hasLength() {
			t.Tokens.add(o.tokens(), fading*lengthFade)
		}
	}
	if o.Failed || o.Latency <= 0 {
		return
	}
	tokens := o.tokens()
	if tokens <= 0 {
		tokens = e.tokens(o.Prior, o.Features, s.sharedLength(o.Features))
	}
	e.LatencyAnchor.move(priorLatency(o.Prior), e.Latency[levelWeight])
	var buffer [singleWeights]linear.Term
	row := e.latencyRow(buffer[:0], o.Prior, tokens)
	row.Target = math.Log(o.Latency.Seconds())
	row.Learn(fading * latencyFade)
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
