package embed

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"osr/internal/embed/embedtest"
)

// textbook is BERT as its paper gives it, a token at a time in float64.
type textbook struct {
	embedtest.Sizes
	tensors map[string][]float32
}

func (b textbook) states(ids []int32) [][]float64 {
	states := make([][]float64, len(ids))
	for at, id := range ids {
		word, place := make([]float64, b.Width), make([]float64, b.Width)
		for j := range b.Width {
			word[j] = float64(b.tensors["embeddings.word_embeddings.weight"][int(id)*b.Width+j])
			place[j] = float64(b.tensors["embeddings.position_embeddings.weight"][at*b.Width+j] +
				b.tensors["embeddings.token_type_embeddings.weight"][j])
		}
		states[at] = b.norm("embeddings.LayerNorm", word, place)
	}
	for i := range b.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		var keys, values [][]float64
		for _, x := range states {
			keys = append(keys, b.dense(layer+"attention.self.key", x))
			values = append(values, b.dense(layer+"attention.self.value", x))
		}
		for at, x := range states {
			mixed := b.attend(b.dense(layer+"attention.self.query", x), keys, values)
			x = b.norm(layer+"attention.output.LayerNorm", x, b.dense(layer+"attention.output.dense", mixed))
			inner := b.dense(layer+"intermediate.dense", x)
			for j, y := range inner {
				inner[j] = y * (1 + math.Erf(y/math.Sqrt2)) / 2
			}
			states[at] = b.norm(layer+"output.LayerNorm", x, b.dense(layer+"output.dense", inner))
		}
	}
	return states
}

func (b textbook) attend(query []float64, keys, values [][]float64) []float64 {
	mixed, size := make([]float64, b.Width), b.Width/b.Heads
	for j := range mixed {
		var total float64
		for at, key := range keys {
			var score float64
			for k := j / size * size; k < (j/size+1)*size; k++ {
				score += query[k] * key[k]
			}
			weight := math.Exp(score / math.Sqrt(float64(size)))
			mixed[j], total = mixed[j]+weight*values[at][j], total+weight
		}
		mixed[j] /= total
	}
	return mixed
}

func (b textbook) dense(name string, in []float64) (out []float64) {
	weights := b.tensors[name+".weight"]
	for o, bias := range b.tensors[name+".bias"] {
		sum := float64(bias)
		for i, x := range in {
			sum += x * float64(weights[o*len(in)+i])
		}
		out = append(out, sum)
	}
	return out
}

func (b textbook) norm(name string, x, y []float64) (out []float64) {
	var mean, variance float64
	for j := range x {
		mean += (x[j] + y[j]) / float64(len(x))
	}
	for j := range x {
		gap := x[j] + y[j] - mean
		variance += gap * gap / float64(len(x))
	}
	for j, gain := range b.tensors[name+".weight"] {
		out = append(out, (x[j]+y[j]-mean)/math.Sqrt(variance)*float64(gain)+float64(b.tensors[name+".bias"][j]))
	}
	return out
}

func TestEmbedAgreesWithTheTextbook(t *testing.T) {
	texts := []string{"", "a", "one two", "seventeen letters", strings.Repeat("too long ", 50)}
	for pooling, pooled := range map[string]int{`{"pooling_mode_mean_tokens": true}`: math.MaxInt, `{"pooling_mode": "cls"}`: 1} {
		tiny := embedtest.Write(t, embedtest.Tiny)
		tiny.Put(t, poolingFile, []byte(pooling))
		m := open(t, tiny.Dir)
		for i, got := range embed(t, m, texts...) {
			states := textbook{embedtest.Tiny, tiny.Tensors}.states(tokenizerOf(t, m).encode(texts[i], m.shape.MaxTokens))
			want, length := make([]float64, m.Dim()), 0.0
			for j := range want {
				for _, state := range states[:min(pooled, len(states))] {
					want[j] += state[j]
				}
				length = math.Hypot(length, want[j])
			}
			for j := range want {
				if math.Abs(float64(got[j])-want[j]/length) > 1e-5 {
					t.Fatalf("with %s, number %d of %q = %v, want %v", pooling, j, texts[i], got[j], want[j]/length)
				}
			}
		}
	}
}
