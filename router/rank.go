package router

import (
	"cmp"
	"slices"
)

// rank orders candidates by standing, then score, then cost, and otherwise leaves them as they came.
// It sorts small keys and moves each candidate once, which matters among a thousand tools.
func rank(candidates []Candidate) {
	type key struct {
		score         float64
		demerit, from int32
	}
	keys := make([]key, len(candidates))
	for i := range candidates {
		keys[i] = key{candidates[i].Score, int32(candidates[i].Standing.demerit()), int32(i)}
	}
	slices.SortFunc(keys, func(a, b key) int {
		switch {
		case a.demerit != b.demerit:
			return int(a.demerit - b.demerit)
		case a.score > b.score:
			return -1
		case a.score < b.score:
			return 1
		}
		return cmp.Or(cmp.Compare(candidates[a.from].Cost, candidates[b.from].Cost), int(a.from-b.from))
	})
	// Each cycle of the permutation turns by one place. A key that points to itself is done.
	for start := range int32(len(keys)) {
		first, to := candidates[start], start
		for keys[to].from != start {
			from := keys[to].from
			candidates[to], keys[to].from, to = candidates[from], to, from
		}
		candidates[to], keys[to].from = first, to
	}
}
