package embed

import (
	"fmt"
	"os"
	"path/filepath"

	"osr/internal/embed/internal/kernel"
)

func loadEncoder(dir string, s shape) (*encoder, error) {
	tokenizer, err := loadTokenizer(dir, s)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(dir, weightsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := weightReader{shape: s}
	r.tensors, r.err = openTensors(file, info.Size())

	e := &encoder{
		shape:     s,
		tokenizer: tokenizer,
		words:     r.values("embeddings.word_embeddings.weight", s.Words, s.Width),
		positions: r.values("embeddings.position_embeddings.weight", s.Positions, s.Width),
		segments:  r.values("embeddings.token_type_embeddings.weight", s.Segments, s.Width),
		norm:      r.norm("embeddings.LayerNorm"),
	}
	for i := 0; i < s.Layers && r.err == nil; i++ {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, layer{
			query:         r.dense(prefix+"attention.self.query", s.Width, s.Width),
			key:           r.dense(prefix+"attention.self.key", s.Width, s.Width),
			value:         r.dense(prefix+"attention.self.value", s.Width, s.Width),
			merge:         r.dense(prefix+"attention.output.dense", s.Width, s.Width),
			attentionNorm: r.norm(prefix + "attention.output.LayerNorm"),
			up:            r.dense(prefix+"intermediate.dense", s.Width, s.Inner),
			down:          r.dense(prefix+"output.dense", s.Inner, s.Width),
			outputNorm:    r.norm(prefix + "output.LayerNorm"),
		})
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w; %s", weightsFile, r.err, damageFix)
	}
	return e, nil
}

// A weightReader reads tensors until one fails, and keeps that error.
type weightReader struct {
	tensors *tensors
	shape   shape
	err     error
}

func (r *weightReader) values(name string, dims ...int) (values []float32) {
	if r.err == nil {
		values, r.err = r.tensors.read(name, dims...)
	}
	return values
}

func (r *weightReader) norm(name string) layerNorm {
	return layerNorm{
		gain:    r.values(name+".weight", r.shape.Width),
		bias:    r.values(name+".bias", r.shape.Width),
		epsilon: r.shape.Epsilon,
	}
}

func (r *weightReader) dense(name string, inputs, outputs int) *kernel.Matrix {
	weights, bias := r.values(name+".weight", outputs, inputs), r.values(name+".bias", outputs)
	if r.err != nil {
		return nil
	}
	m := new(kernel.Matrix)
	m.Set(weights, inputs, outputs, 1, inputs)
	copy(m.Bias, bias)
	return m
}
