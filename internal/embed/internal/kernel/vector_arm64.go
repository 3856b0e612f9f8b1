//go:build !purego

package kernel

// Every arm64 processor has NEON.
const vectorised = true

// tileVector is tilePlain for a panel that is not empty.
//
//go:noescape
func tileVector(out []float32, outStride int, in []float32, inStride int, panel, bias []float32)

// The dot products stay plain, because Go's assembler cannot convert a vector of integers to floats.
var (
	dotVector      = dotPlain
	dotBytesVector = dotBytesPlain
)
