package kernel

// stretch is how many numbers the vector versions of the dot products take at a time.
const stretch = 32

// Dot returns the dot product of two vectors of one length.
func Dot(a, b []float32) float32 {
	if len(a) != len(b) {
		panic("kernel: vectors differ in length")
	}
	if n := len(a) &^ (stretch - 1); vectorised && n > 0 {
		return dotVector(a[:n], b[:n]) + dotPlain(a[n:], b[n:])
	}
	return dotPlain(a, b)
}

// DotBytes is Dot for a second vector of signed bytes.
func DotBytes(a []float32, b []byte) float32 {
	if len(a) != len(b) {
		panic("kernel: vectors differ in length")
	}
	if n := len(a) &^ (stretch - 1); vectorised && n > 0 {
		return dotBytesVector(a[:n], b[:n]) + dotBytesPlain(a[n:], b[n:])
	}
	return dotBytesPlain(a, b)
}

func dotPlain(a, b []float32) float32 {
	var even, odd float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		even += a[0]*b[0] + a[2]*b[2]
		odd += a[1]*b[1] + a[3]*b[3]
	}
	for i, x := range a {
		even += x * b[i]
	}
	return even + odd
}

func dotBytesPlain(a []float32, b []byte) float32 {
	var even, odd float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		even += a[0]*signed[b[0]] + a[2]*signed[b[2]]
		odd += a[1]*signed[b[1]] + a[3]*signed[b[3]]
	}
	for i, x := range a {
		even += x * signed[b[i]]
	}
	return even + odd
}

// signed holds the value of each byte, which is quicker to look up than to convert.
var signed = func() (values [256]float32) {
	for b := range values {
		values[b] = float32(int8(b))
	}
	return values
}()
