package relevance

import (
	"osr/catalogue"
	"osr/internal/embed"
)

// WithVectors returns what matches a prompt with tools once all have been embedded, for benchmarks.
func WithVectors(tools []*catalogue.Entry, vectors [][]float32) func(text string, vector []float32, memory *Memory) *Match {
	ix := newIndex(tools)
	ix.model = hash("model")
	for _, v := range vectors {
		ix.vectors = embed.Pack(ix.vectors, v)
	}
	return func(text string, vector []float32, memory *Memory) *Match {
		p := newPrompt(catalogue.Tool, text, "model", vector)
		return &Match{Prompt: p, index: ix, chances: ix.chances(p, memory)}
	}
}
