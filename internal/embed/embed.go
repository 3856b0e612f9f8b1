// Package embed turns text into vectors with a BERT sentence model, in process and without cgo.
//
// A model is a folder as sentence-transformers saves it. [Fetch] downloads the default one into [DefaultDir],
// [Open] checks one, and the first call of [Model.Embed] reads its weights.
package embed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Default is the model that osr uses unless it is given another.
const Default = "sentence-transformers/all-MiniLM-L6-v2"

// ErrMissing reports that a model's folder, or a file in it, does not exist.
var ErrMissing = errors.New("the embedding model is not installed; run `osr index` to fetch it")

// damageFix follows an error in a model's weights.
const damageFix = "run `osr index` to fetch the default model anew, or replace the files of your own"

// batchTokens is about how many tokens pass through the model together. Short texts share a pass,
// because reading the weights from memory takes longer than the arithmetic for one of them.
const batchTokens = 192

// A Model embeds texts. It is safe for concurrent use.
type Model struct {
	name  string
	shape shape
	// stamp describes its files as they were when it was opened, and damaged says that they have failed it.
	stamp   string
	damaged atomic.Bool
	load    func() (*encoder, error)
	// idle holds one workspace for each core, which bounds the memory of any number of callers.
	idle chan *workspace
}

// Open checks the model in dir, without reading its weights. The error is [ErrMissing] if there is none.
func Open(dir string) (*Model, error) {
	stamp := stampOf(dir)
	shape, err := readShape(dir)
	if err != nil {
		return nil, folderError(dir, err)
	}
	name, err := identify(dir, shape)
	if err != nil {
		return nil, folderError(dir, err)
	}
	m := &Model{name: name, shape: shape, stamp: stamp, idle: make(chan *workspace, runtime.GOMAXPROCS(0))}
	m.load = sync.OnceValues(func() (*encoder, error) {
		e, err := loadEncoder(dir, shape)
		if err != nil {
			m.damaged.Store(true)
			return nil, folderError(dir, err)
		}
		return e, nil
	})
	for range cap(m.idle) {
		m.idle <- new(workspace)
	}
	return m, nil
}

func folderError(dir string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w (%w)", ErrMissing, err)
	}
	return fmt.Errorf("embedding model in %s: %w", dir, err)
}

// Name identifies the weights, wherever their folder is. Vectors are comparable only under one name.
func (m *Model) Name() string { return m.name }

// Dim returns the length of the model's vectors.
func (m *Model) Dim() int { return m.shape.Width }

// Embed returns a unit vector for each text, using every core. A vector does not depend on the other texts.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	e, err := m.load()
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	var group errgroup.Group
	for next := 0; next < len(texts) && ctx.Err() == nil; {
		first := next
		var batch [][]int32
		for tokens := 0; next < len(texts) && tokens < batchTokens; next++ {
			ids := e.tokenizer.encode(texts[next], m.shape.MaxTokens)
			batch, tokens = append(batch, ids), tokens+len(ids)
		}
		select {
		case w := <-m.idle:
			group.Go(func() error {
				defer func() { m.idle <- w }()
				return e.encode(w, batch, vectors[first:])
			})
		case <-ctx.Done():
		}
	}
	if err := group.Wait(); err != nil {
		m.damaged.Store(true)
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return vectors, nil
}
