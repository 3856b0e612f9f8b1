package embed

import (
	"encoding/binary"
	"math"
	"slices"

	"osr/internal/embed/internal/kernel"
)

// Dot returns the dot product of two vectors of one length: for unit vectors, their cosine.
func Dot(a, b []float32) float32 { return kernel.Dot(a, b) }

// Normalize scales v to unit length. It reports false, and leaves v alone, if v is zero or not finite.
func Normalize(v []float32) bool {
	length := math.Sqrt(float64(Dot(v, v)))
	if !(length > 0) || math.IsInf(length, 0) {
		return false
	}
	for i := range v {
		v[i] /= float32(length)
	}
	return true
}

// PackedSize returns how many bytes [Pack] appends for a vector of dim numbers.
func PackedSize(dim int) int { return 4 + dim }

// Pack appends v to packed in a quarter of the space: a little-endian float32 scale, then a signed
// byte for each number. That moves a cosine by about 0.001. The bytes are the same on every platform.
func Pack(packed []byte, v []float32) []byte {
	scale := float32(math.SmallestNonzeroFloat32)
	for _, x := range v {
		scale = max(scale, x/math.MaxInt8, -x/math.MaxInt8)
	}
	packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(scale))
	for _, x := range v {
		packed = append(packed, byte(int8(math.Round(float64(x/scale)))))
	}
	return packed
}

// AddPacked adds one vector that [Pack] wrote, times weight, to sum, which has its length.
func AddPacked(sum []float32, packed []byte, weight float32) {
	scale := weight * math.Float32frombits(binary.LittleEndian.Uint32(packed))
	for i, n := range packed[len(packed)-len(sum):] {
		sum[i] += scale * float32(int8(n))
	}
}

// Unpack undoes [Pack] for one vector.
func Unpack(packed []byte) []float32 {
	v := make([]float32, len(packed)-PackedSize(0))
	AddPacked(v, packed, 1)
	return v
}

// Similarities appends to scores the dot product of query with each vector in packed, which holds
// vectors of the query's length end to end.
func Similarities(scores, query []float32, packed []byte) []float32 {
	size := PackedSize(len(query))
	scores = slices.Grow(scores, len(packed)/size)
	for ; len(packed) >= size; packed = packed[size:] {
		scale := math.Float32frombits(binary.LittleEndian.Uint32(packed))
		scores = append(scores, scale*kernel.DotBytes(query, packed[4:size]))
	}
	return scores
}
