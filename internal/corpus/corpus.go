// Package corpus searches a folder of documents in four ways: grep, which needs
// no index; fts, which ranks sections by BM25; vector, which ranks them by
// meaning; and hybrid, which fuses those two.
//
// The index follows the folder by itself. Only embedding many sections is slow
// enough to need asking for, with Embed.
package corpus

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"osr/internal/corpus/folder"
)

// An Embedder turns each text into a vector, all of one length.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Model is an embedder with the name by which the index knows its vectors.
type Model struct {
	Name string
	Embedder
}

// A Corpus is a folder with its index. It is safe for concurrent use, and several processes may share the index.
type Corpus struct {
	*folder.Folder
	indexPath string
	// indexFile is the file that db has open.
	indexFile atomic.Pointer[fs.FileInfo]

	// updating guards what follows it. db is set once, when first needed.
	updating sync.Mutex
	db       *sql.DB
	files    map[string]indexedFile
	filesOf  int64 // The generation that files reflects.
	freshTo  time.Time
	notes    []string
	// unclearDates says, by path, why the date that a file states was passed over when it was read.
	unclearDates map[string]error

	// embedding is held while sections are embedded, so that none is paid for twice.
	embedding chan struct{}

	loading sync.Mutex
	space   *space
	terms   termCounts
}

// Open returns the corpus in dir, less the excluded paths under it. Nothing is
// written to indexPath until a method needs the index. The caller closes it.
func Open(dir, indexPath string, excluded ...string) (*Corpus, error) {
	docs, err := folder.Open(dir, excluded...)
	if err != nil {
		return nil, err
	}
	return &Corpus{Folder: docs, indexPath: indexPath, unclearDates: map[string]error{}, embedding: make(chan struct{}, 1)}, nil
}

// Close lets go of the folder and the index. No search may be under way.
func (c *Corpus) Close() error {
	if c.db == nil {
		return c.Folder.Close()
	}
	return errors.Join(c.db.Close(), c.Folder.Close())
}

// Search answers a query by one method. The model is for the methods that embed.
func (c *Corpus) Search(ctx context.Context, method Method, q Query, model Model) (Result, error) {
	if method == Grep {
		return GrepFolder(ctx, c.Folder, q)
	}
	notes, err := c.follow(ctx)
	if err != nil {
		return Result{}, err
	}
	var ranked []scored
	var behind []string
	switch method {
	case FTS:
		ranked, err = c.byWords(ctx, &q)
	case Vector, Hybrid:
		ranked, behind, err = c.byMeaning(ctx, &q, model, method == Hybrid)
	default:
		err = fmt.Errorf("unknown method %q", method)
	}
	if err != nil {
		return Result{}, err
	}
	hits, err := c.hits(ctx, &q, ranked)
	if err != nil {
		return Result{}, err
	}
	if len(hits) == 0 && q.Path != "" {
		if _, err := c.Files(q.Path); errors.Is(err, fs.ErrNotExist) {
			return Result{}, err
		}
	}
	result := Result{Hits: hits, Notes: append(behind, notes...)}
	if q.Whole {
		result.widen(c.Folder)
	}
	return result, nil
}
