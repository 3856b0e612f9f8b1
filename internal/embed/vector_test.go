package embed

import (
	"math"
	"math/rand/v2"
	"testing"
)

func unitVector(r *rand.Rand, dim int) []float32 {
	v := make([]float32, dim)
	for i := range v {
		v[i] = float32(r.NormFloat64())
	}
	Normalize(v)
	return v
}

func TestPackingKeepsSimilarities(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, dim := range []int{100, 384, 1536} {
		query := unitVector(r, dim)
		vectors := [][]float32{query, make([]float32, dim)}
		for range 100 {
			vectors = append(vectors, unitVector(r, dim))
		}
		var packed []byte
		for _, v := range vectors {
			packed = Pack(packed, v)
		}
		scores := Similarities(nil, query, packed)
		if len(scores) != len(vectors) || len(packed) != len(vectors)*PackedSize(dim) {
			t.Fatalf("%d vectors took %d bytes and gave %d scores", len(vectors), len(packed), len(scores))
		}
		for i, v := range vectors {
			if want := Dot(query, v); !(math.Abs(float64(scores[i]-want)) < 0.003) {
				t.Errorf("in %d dimensions, score %d = %v, want %v", dim, i, scores[i], want)
			}
		}
	}
}

func TestNormalizeRefusesWhatHasNoDirection(t *testing.T) {
	for _, x := range []float64{0, math.NaN(), math.Inf(1)} {
		if Normalize([]float32{0, float32(x)}) {
			t.Errorf("normalised a vector of length %v", x)
		}
	}
}

func BenchmarkSimilaritiesOf100000(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	var packed []byte
	for range 100_000 {
		packed = Pack(packed, unitVector(r, 384))
	}
	query := unitVector(r, 384)
	var scores []float32
	for b.Loop() {
		scores = Similarities(scores[:0], query, packed)
	}
}
