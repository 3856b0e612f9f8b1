package relevance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"osr/catalogue"
	"osr/internal/atomicfile"
	"osr/internal/embed"
)

const (
	// vectorsFile holds keys and packed vectors in turn, and then its SHA-256. It is only a cache:
	// another format takes another name, and a damaged file counts as none.
	vectorsFile = "relevance-1.vectors"
	// mostVectors bounds the vectors that are kept of entries past and present.
	mostVectors = 50_000
	// idShare and examplesShare are how much an id alone, and all the examples together, count beside the description.
	idShare, examplesShare = 0.5, 1
)

// A key identifies a model and the texts of an entry.
type key = [sha256.Size]byte

// An Embedder keeps the embedding model and the entries' vectors, from one set of entries to the next.
// It is safe for concurrent use.
type Embedder struct {
	modelDir func() (string, error)
	file     string
	known    *lru.Cache[key, []byte]
	models   embed.Cache
}

// NewEmbedder returns an embedder for the model in a folder, which need not be there yet. It reads
// the vectors that [Embedder.Prepare] left in dataDir.
func NewEmbedder(modelDir func() (string, error), dataDir string) *Embedder {
	known, _ := lru.New[key, []byte](mostVectors) // It fails only for a size below 1.
	return &Embedder{modelDir: modelDir, file: filepath.Join(dataDir, vectorsFile), known: known}
}

func (e *Embedder) open() (model *embed.Model, err error) {
	dir, err := e.modelDir()
	if err == nil {
		model, err = e.models.Open(dir)
	}
	if errors.Is(err, embed.ErrMissing) {
		return nil, embed.ErrMissing // Without the path, which is no business of a client's.
	}
	return model, err
}

// Prepare embeds the entries and saves their vectors, so that no request has to wait for them.
func (e *Embedder) Prepare(ctx context.Context, entries []*catalogue.Entry, progress func(done, total int)) error {
	model, err := e.open()
	if err != nil {
		return err
	}
	vectors, err := e.vectors(ctx, model, entries, progress)
	if err != nil {
		return err
	}
	var data []byte
	size := embed.PackedSize(model.Dim())
	for i, entry := range entries {
		k := keyOf(model, entry)
		data = append(append(data, k[:]...), vectors[i*size:][:size]...)
	}
	sum := sha256.Sum256(data)
	return atomicfile.Write(e.file, append(data, sum[:]...), 0o600)
}

// load takes in the saved vectors.
func (e *Embedder) load(model *embed.Model) {
	data, err := os.ReadFile(e.file)
	end, size := len(data)-sha256.Size, len(key{})+embed.PackedSize(model.Dim())
	if err != nil || end < 0 || end%size != 0 || sha256.Sum256(data[:end]) != key(data[end:]) {
		return
	}
	for record := range slices.Chunk(data[:end], size) {
		e.known.Add(key(record), bytes.Clone(record[len(key{}):]))
	}
}

// vectors returns the entries' packed vectors end to end, embedding only those that it does not know.
func (e *Embedder) vectors(ctx context.Context, model *embed.Model, entries []*catalogue.Entry, progress func(done, total int)) ([]byte, error) {
	const batchEntries = 32
	e.load(model)
	vectors := make([][]byte, len(entries))
	var missing []int
	for i, entry := range entries {
		vectors[i], _ = e.known.Get(keyOf(model, entry))
		if vectors[i] == nil {
			missing = append(missing, i)
		}
	}
	done := 0
	for batch := range slices.Chunk(missing, batchEntries) {
		var texts []string
		for _, i := range batch {
			texts = append(texts, textsOf(entries[i])...)
		}
		parts, err := model.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for _, i := range batch {
			n := len(textsOf(entries[i]))
			vectors[i], parts = embed.Pack(nil, combine(parts[0], parts[1], parts[2:n])), parts[n:]
			e.known.Add(keyOf(model, entries[i]), vectors[i])
		}
		done += len(batch)
		progress(done, len(missing))
	}
	return slices.Concat(vectors...), nil
}

// textsOf returns what is embedded of an entry: its description, its id, and its first examples.
func textsOf(e *catalogue.Entry) []string {
	const mostExamples = 16
	id := spell(e.ID)
	return append([]string{id + ": " + e.Description, id}, e.Examples[:min(len(e.Examples), mostExamples)]...)
}

func keyOf(model *embed.Model, e *catalogue.Entry) key {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", model.Name(), textsOf(e)))
}

// combine makes one unit vector of those of an entry's texts.
func combine(description, id []float32, examples [][]float32) []float32 {
	sum := slices.Clone(description)
	for i := range sum {
		sum[i] += idShare * id[i]
		for _, example := range examples {
			sum[i] += examplesShare * example[i] / float32(len(examples))
		}
	}
	embed.Normalize(sum)
	return sum
}
