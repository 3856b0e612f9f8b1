package offload

import (
	"context"
	"time"

	"osr/internal/shelf"
)

// Shared is a Store for replicas. Only Sweep holds it to its bound.
type Shared struct {
	Shelf    shelf.Shelf
	Keep     time.Duration
	MaxBytes int64
}

// Put stores a result for a key.
func (s Shared) Put(ctx context.Context, key string, r Result) error {
	if int64(len(r.Text)) > s.MaxBytes {
		return ErrTooLarge
	}
	return s.Shelf.Put(ctx, key, map[string]string{r.Path: r.Text}, s.MaxBytes)
}

// Get returns one of a key's results.
func (s Shared) Get(ctx context.Context, key, path string) (Result, error) {
	found, err := s.Shelf.Get(ctx, key, time.Now().Add(-s.Keep), path)
	text, ok := found[path]
	if err == nil && !ok {
		err = ErrNotFound
	}
	return Result{path, text}, err
}

// Sweep removes the results that have expired, and the oldest of those over the bound.
func (s Shared) Sweep(ctx context.Context) error {
	return s.Shelf.Drop(ctx, time.Now().Add(-s.Keep), s.MaxBytes)
}
