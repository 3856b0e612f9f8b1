package ledger

import (
	"math"
	"net/http"
	"strings"

	"osr/catalogue"
)

// Totals add up requests.
type Totals struct {
	Requests int `json:"requests"`
	// Failed counts those that got no whole answer.
	Failed    int `json:"failed"`
	Estimated int `json:"estimated"`
	catalogue.Usage
	Cost     catalogue.Money `json:"cost_usd"`
	Baseline catalogue.Money `json:"baseline_usd"`
	// Saved is Baseline less Cost, and negative for a loss.
	Saved   catalogue.Money `json:"saved_usd"`
	Ceiling catalogue.Money `json:"ceiling_usd"`
	// WouldSave is what routing would have saved on Observed requests.
	WouldSave catalogue.Money `json:"would_save_usd"`
	// KeptOut estimates the tokens that osr's tools kept out of models' context. No saving includes them.
	KeptOut int `json:"kept_out_tokens"`
	// LatencyMS is the mean time to a whole answer.
	LatencyMS float64 `json:"latency_ms"`
	// Graded counts the answers with a grade. Quality is the mean of their latest grades, or nil if there are none.
	Graded  int      `json:"graded"`
	Quality *float64 `json:"quality"`
}

// Plus returns the totals of both.
func (t Totals) Plus(u Totals) Totals {
	s := t.sums()
	s.add(new(u.sums()))
	return s.totals()
}

// sums undoes sums.totals, but for the rounding of the mean latency.
func (t Totals) sums() sums {
	s := sumsOf(&Request{Usage: t.Usage, Cost: t.Cost, Baseline: t.Baseline, Ceiling: t.Ceiling, KeptOut: t.KeptOut})
	s[sumRequests] = int64(t.Requests)
	s[sumFailed] = int64(t.Failed)
	s[sumEstimated] = int64(t.Estimated)
	s[sumWouldSave] = int64(t.WouldSave)
	s[sumLatency] = int64(math.Round(t.LatencyMS*1e3)) * int64(t.Requests-t.Failed)
	s[sumGraded] = int64(t.Graded)
	if t.Quality != nil {
		s[sumScore] = int64(math.Round(*t.Quality * 1e6 * float64(t.Graded)))
	}
	return s
}

// sums are the columns of the table of totals. They are whole numbers, so that any order of adding gives one result.
type sums [sumKeptOut + 1]int64

const sumColumns = "requests, failed, estimated, input_tokens, cached_tokens, cache_write_tokens, long_cache_tokens, output_tokens, " +
	"cost, baseline, ceiling, would_save, latency, graded, score, kept_out"

const (
	sumRequests = iota
	sumFailed
	sumEstimated
	sumInput
	sumCached
	sumCacheWrite
	sumLongCache
	sumOutput
	sumCost
	sumBaseline
	sumCeiling
	sumWouldSave
	sumLatency
	sumGraded
	sumScore
	sumKeptOut
)

// eachSum writes the pattern once for each column, which takes the place of its @.
func eachSum(pattern string) string {
	columns := strings.Split(sumColumns, ", ")
	for i, column := range columns {
		columns[i] = strings.ReplaceAll(pattern, "@", column)
	}
	return strings.Join(columns, ", ")
}

// sumsOf returns what a request adds, leaving out its grade.
func sumsOf(r *Request) sums {
	s := sums{
		sumRequests: 1, sumInput: int64(r.Input), sumCached: int64(r.Cached), sumOutput: int64(r.Output),
		sumCacheWrite: int64(r.CacheWrite), sumLongCache: int64(r.LongCacheWrite),
		sumCost: int64(r.Cost), sumBaseline: int64(r.Baseline), sumCeiling: int64(r.Ceiling), sumKeptOut: int64(r.KeptOut),
	}
	if r.Status == http.StatusOK {
		s[sumLatency] = int64(math.Round(r.LatencyMS * 1e3))
	} else {
		s[sumFailed] = 1
	}
	if r.Estimated {
		s[sumEstimated] = 1
	}
	if r.Route == Observed && r.AlternativeEntry != "" {
		s[sumWouldSave] = int64(r.Cost - r.Alternative)
	}
	return s
}

// grade adds a score, or with a sign of -1 takes it back. A nil score changes nothing.
func (s *sums) grade(score *float64, sign int64) {
	if score != nil {
		s[sumGraded] += sign
		s[sumScore] += sign * int64(math.Round(*score*1e6))
	}
}

func (s *sums) add(more *sums) {
	for i := range s {
		s[i] = clamp(s[i], largestSum) + clamp(more[i], largestSum)
	}
}

// A broken provider can report absurd usage again and again. A sum that overflowed would fail its
// commit, and so every later one, so sums stop growing instead.
const (
	largestSum = math.MaxInt64 / 2
	// largestStored, ten million dollars, bounds an hour's or a day's sum, so that the database can add up a year of such.
	largestStored, largestStoredSQL = 10_000_000_000_000_000, "10000000000000000"
)

func clamp(n, limit int64) int64 { return max(min(n, limit), -limit) }

// fields appends a pointer to each sum, to be written from or scanned into.
func (s *sums) fields(to ...any) []any {
	for i := range s {
		to = append(to, &s[i])
	}
	return to
}

func (s *sums) totals() Totals {
	t := Totals{
		Requests: int(s[sumRequests]), Failed: int(s[sumFailed]), Estimated: int(s[sumEstimated]), Graded: int(s[sumGraded]),
		Usage: catalogue.Usage{
			Input: int(s[sumInput]), Cached: int(s[sumCached]), Output: int(s[sumOutput]),
			CacheWrite: int(s[sumCacheWrite]), LongCacheWrite: int(s[sumLongCache]),
		},
		Cost: catalogue.Money(s[sumCost]), Baseline: catalogue.Money(s[sumBaseline]), Saved: catalogue.Money(s[sumBaseline] - s[sumCost]),
		Ceiling: catalogue.Money(s[sumCeiling]), WouldSave: catalogue.Money(s[sumWouldSave]), KeptOut: int(s[sumKeptOut]),
	}
	if answers := t.Requests - t.Failed; answers > 0 {
		t.LatencyMS = float64(s[sumLatency]/int64(answers)) / 1e3
	}
	if t.Graded > 0 {
		t.Quality = new(float64(s[sumScore]) / 1e6 / float64(t.Graded))
	}
	return t
}

// A tally adds up sums under keys.
type tally[K comparable] map[K]*sums

func (t tally[K]) add(key K, more *sums) {
	s := t[key]
	if s == nil {
		s = new(sums)
		t[key] = s
	}
	s.add(more)
}
