// Package embedtest writes a tiny embedding model with random weights, so that tests need no download.
// It knows no meanings: texts come out alike to the extent that they share words.
package embedtest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Sizes are those of a generated model.
type Sizes struct{ Width, Inner, Heads, Layers, Positions int }

// Tiny is enough for any test that does not measure speed.
var Tiny = Sizes{Width: 64, Inner: 80, Heads: 2, Layers: 2, Positions: 64}

// A Model is a generated model.
type Model struct {
	// Dir is the folder to open.
	Dir     string
	Vocab   map[string]int
	Tensors map[string][]float32

	random *rand.Rand
	shapes map[string][]int
}

// Write puts a model in a temporary folder. Its vocabulary has the given pieces, and single letters and digits.
func Write(t testing.TB, s Sizes, pieces ...string) *Model {
	t.Helper()
	m := &Model{
		Dir: t.TempDir(), Vocab: map[string]int{}, Tensors: map[string][]float32{},
		random: rand.New(rand.NewPCG(1, 2)), shapes: map[string][]int{},
	}
	pieces = append([]string{"[UNK]", "[CLS]", "[SEP]"}, pieces...)
	for letter := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz0123456789", "") {
		pieces = append(pieces, letter, "##"+letter)
	}
	for id, piece := range pieces {
		m.Vocab[piece] = id
	}

	m.add("embeddings.word_embeddings.weight", 0, 1, len(pieces), s.Width)
	m.add("embeddings.position_embeddings.weight", 0, 0.1, s.Positions, s.Width)
	m.add("embeddings.token_type_embeddings.weight", 0, 0.05, 2, s.Width)
	m.addNorm("embeddings.LayerNorm", s.Width)
	for i := range s.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			m.addDense(layer+"attention."+name, s.Width, s.Width)
		}
		m.addNorm(layer+"attention.output.LayerNorm", s.Width)
		m.addDense(layer+"intermediate.dense", s.Width, s.Inner)
		m.addDense(layer+"output.dense", s.Inner, s.Width)
		m.addNorm(layer+"output.LayerNorm", s.Width)
	}

	m.Put(t, "model.safetensors", m.safetensors(t))
	m.Put(t, "config.json", marshal(t, map[string]any{
		"model_type": "bert", "hidden_size": s.Width, "intermediate_size": s.Inner, "num_attention_heads": s.Heads,
		"num_hidden_layers": s.Layers, "max_position_embeddings": s.Positions, "vocab_size": len(pieces),
	}))
	m.Put(t, "tokenizer.json", marshal(t, map[string]any{
		"added_tokens": []any{map[string]any{"id": m.Vocab["[SEP]"], "content": "[SEP]"}},
		"normalizer":   map[string]any{"type": "BertNormalizer", "lowercase": true, "handle_chinese_chars": true},
		"model":        map[string]any{"vocab": m.Vocab},
	}))
	return m
}

// Put writes a file in the model's folder.
func (m *Model) Put(t testing.TB, name string, data []byte) {
	t.Helper()
	path := filepath.Join(m.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func (m *Model) add(name string, mean, spread float64, dims ...int) {
	size := 1
	for _, dim := range dims {
		size *= dim
	}
	values := make([]float32, size)
	for i := range values {
		values[i] = float32(mean + float64(spread*m.random.NormFloat64())) // Unfused, so that every machine writes the same model.
	}
	m.Tensors[name], m.shapes[name] = values, dims
}

func (m *Model) addNorm(name string, width int) {
	m.add(name+".weight", 1, 0.1, width)
	m.add(name+".bias", 0, 0.01, width)
}

func (m *Model) addDense(name string, inputs, outputs int) {
	m.add(name+".weight", 0, 0.5/math.Sqrt(float64(inputs)), outputs, inputs)
	m.add(name+".bias", 0, 0.01, outputs)
}

func (m *Model) safetensors(t testing.TB) []byte {
	header := map[string]any{}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(m.Tensors)) {
		begin := len(data)
		for _, x := range m.Tensors[name] {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
		}
		header[name] = map[string]any{"dtype": "F32", "shape": m.shapes[name], "data_offsets": []int{begin, len(data)}}
	}
	text := marshal(t, header)
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data)
}

func marshal(t testing.TB, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
