package relevance

import (
	"encoding/binary"
	"math"
	"slices"

	"osr/catalogue"
	"osr/internal/embed"
)

const (
	// mostBytes and mostWords bound how much of a prompt is read.
	mostBytes = 8 << 10
	mostWords = 256
)

// A Prompt is what relevance needs to know of a request. It holds no readable text, and does not change.
type Prompt struct {
	kind  catalogue.Kind
	words []word
	// model is the hash of the name of the model that embedded it. These are zero if none did.
	model  word
	packed []byte
	// vector is packed, unpacked, so that a stored prompt is the same as a fresh one.
	vector []float32
}

// newPrompt reads a request for an entry of a kind. The vector is the text's under the named model, or nil.
func newPrompt(kind catalogue.Kind, text, model string, vector []float32) *Prompt {
	all := words(text)
	p := &Prompt{kind: kind, words: slices.Clone(all[:min(len(all), mostWords)])}
	if vector != nil {
		p.model, p.packed = hash(model), embed.Pack(nil, vector)
		p.vector = unpack(p.packed)
	}
	return p
}

// unpack undoes embed.Pack.
func unpack(packed []byte) []float32 {
	scale := math.Float32frombits(binary.LittleEndian.Uint32(packed))
	vector := make([]float32, len(packed)-embed.PackedSize(0))
	for i, b := range packed[embed.PackedSize(0):] {
		vector[i] = scale * float32(int8(b))
	}
	return vector
}

// counted returns each of the words once, in order of their hashes, with how often it occurs.
func counted(all []word) (distinct []word, counts []float32) {
	for _, w := range slices.Sorted(slices.Values(all)) {
		if len(distinct) == 0 || distinct[len(distinct)-1] != w {
			distinct, counts = append(distinct, w), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return distinct, counts
}
