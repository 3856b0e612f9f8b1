package router

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"osr/catalogue"
)

func TestRankIsAStableSort(t *testing.T) {
	candidate := rapid.Custom(func(t *rapid.T) Candidate {
		few := rapid.IntRange(0, 2)
		return Candidate{
			Entry: new(catalogue.Entry), Score: float64(few.Draw(t, "score")), Cost: catalogue.Money(few.Draw(t, "cost")),
			Standing: Standing{Unfit: rapid.Bool().Draw(t, "unfit")},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		got := rapid.SliceOf(candidate).Draw(t, "candidates")
		want := slices.Clone(got)
		slices.SortStableFunc(want, func(a, b Candidate) int {
			return cmp.Or(a.Standing.demerit()-b.Standing.demerit(), cmp.Compare(b.Score, a.Score), cmp.Compare(a.Cost, b.Cost))
		})
		if rank(got); !slices.Equal(got, want) {
			t.Errorf("ranked %v, want %v", got, want)
		}
	})
}
