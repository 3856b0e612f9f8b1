package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func random(seed uint64, n int) []float32 {
	r := rand.New(rand.NewPCG(seed, 0))
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*r.Float32() - 1
	}
	return values
}

func near(got float32, want, tolerance float64) bool { return math.Abs(float64(got)-want) <= tolerance }

func TestApplyIsAnAffineMap(t *testing.T) {
	var m Matrix // Reused, as attention reuses it.
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, blockRows+20).Draw(t, "rows")
		inputs, outputs := rapid.IntRange(1, 70).Draw(t, "inputs"), rapid.IntRange(1, 40).Draw(t, "outputs")
		inStride, outStride := inputs+rapid.IntRange(0, 3).Draw(t, "gap"), Padded(outputs)+1
		weights, bias, in := random(1, inputs*outputs), random(2, outputs), random(3, (rows+Rows-1)*inStride)
		out := make([]float32, (rows+Rows-1)*outStride)

		m.Set(weights, inputs, outputs, 1, inputs)
		copy(m.Bias, bias)
		m.Apply(out, outStride, in, inStride, rows)

		for row := range rows {
			for o := range outputs {
				want := float64(bias[o])
				for i := range inputs {
					want += float64(in[row*inStride+i]) * float64(weights[o*inputs+i])
				}
				if got := out[row*outStride+o]; !near(got, want, 1e-4) {
					t.Fatalf("row %d, output %d = %v, want %v", row, o, got, want)
				}
			}
			if got := out[(row+1)*outStride-1]; got != 0 {
				t.Fatalf("the gap after row %d was overwritten with %v", row, got)
			}
		}
	})
}

func TestVectorTileAgreesWithPlain(t *testing.T) {
	if !vectorised {
		t.Skip("this processor or build has no vector kernel")
	}
	for _, inputs := range []int{1, 2, 7, 32, 384} {
		in, panel, bias := random(1, Rows*inputs), random(2, Columns*inputs), random(3, Columns)
		got, want := make([]float32, Rows*Columns), make([]float32, Rows*Columns)
		tileVector(got, Columns, in, inputs, panel, bias)
		tilePlain(want, Columns, in, inputs, panel, bias)
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return near(a, float64(b), 1e-4) }) {
			t.Errorf("with %d inputs, the tile is\n%v, want\n%v", inputs, got, want)
		}
	}
}

func TestDotProducts(t *testing.T) {
	for n := range 4*stretch + 2 {
		a, b, bytes := random(1, n), random(2, n), make([]byte, n)
		var want, wantBytes float64
		for i := range n {
			bytes[i] = byte(i * 37)
			want += float64(a[i]) * float64(b[i])
			wantBytes += float64(a[i]) * float64(int8(bytes[i]))
		}
		if got, plain := Dot(a, b), dotPlain(a, b); !near(got, want, 1e-5) || !near(plain, want, 1e-5) {
			t.Errorf("Dot of %d = %v, and %v in plain Go; want %v", n, got, plain, want)
		}
		if got, plain := DotBytes(a, bytes), dotBytesPlain(a, bytes); !near(got, wantBytes, 1e-3) || !near(plain, wantBytes, 1e-3) {
			t.Errorf("DotBytes of %d = %v, and %v in plain Go; want %v", n, got, plain, wantBytes)
		}
	}
}

func TestGELU(t *testing.T) {
	for x := -50.0; x < 50; x += 0.0137 {
		got := []float32{float32(x)}
		GELU(got)
		if want := x * (1 + math.Erf(x/math.Sqrt2)) / 2; !near(got[0], want, 1e-5) {
			t.Fatalf("GELU(%v) = %v, want %v", x, got[0], want)
		}
	}
}

func TestSoftmax(t *testing.T) {
	for _, scale := range []float64{0.1, 10, 1000} {
		values := random(1, 50)
		got := slices.Clone(values)
		Softmax(got, float32(scale))
		for i, x := range values {
			var inverse float64
			for _, y := range values {
				inverse += math.Exp(scale * float64(y-x))
			}
			if !near(got[i], 1/inverse, 1e-5) {
				t.Errorf("at scale %v, share %d = %v, want %v", scale, i, got[i], 1/inverse)
			}
		}
	}
}

func BenchmarkTile(b *testing.B) {
	const inputs = 384
	in, panel, bias, out := random(1, Rows*inputs), random(2, Columns*inputs), random(3, Columns), random(4, Rows*Columns)
	run := func(name string, tile func([]float32, int, []float32, int, []float32, []float32)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tile(out, Columns, in, inputs, panel, bias)
			}
			b.ReportMetric(2*Rows*Columns*inputs*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
		})
	}
	run("plain", tilePlain)
	if vectorised {
		run("vector", tileVector)
	}
}
