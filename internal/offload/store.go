package offload

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// version starts each file's name, so that no osr misreads another's results.
const version = "v1"

// The reasons why a result cannot be had, or kept.
var (
	ErrNotFound = errors.New("no result is stored at that path; it may have expired, so call the tool that made it again")
	ErrTooLarge = errors.New("it is larger than toolbox.max_mib")
)

// A Store is a folder of results, each of which belongs to one key. It holds no state, so processes may share the folder.
type Store struct {
	Dir string
	// Keep is how long a result lasts after it was last put.
	Keep     time.Duration
	MaxBytes int64
}

func (s Store) file(key, path string) string {
	owner := sha256.Sum256([]byte(key))
	return filepath.Join(s.Dir, fmt.Sprintf("%s-%x-%s", version, owner[:16], strings.TrimPrefix(path, prefix)))
}

// Put stores a result for a key, and drops the oldest others if it needs their room.
func (s Store) Put(ctx context.Context, key string, r Result) error {
	if int64(len(r.Text)) > s.MaxBytes {
		return ErrTooLarge
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	// A reader must never find half a result.
	draft, err := os.CreateTemp(s.Dir, version+"-draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(r.Text)
	// The file system's own clock is too coarse to order results that come in a burst.
	if err := errors.Join(err, draft.Close(), os.Chtimes(draft.Name(), time.Time{}, time.Now())); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), s.file(key, r.Path)); err != nil {
		return err
	}
	return s.Sweep(ctx)
}

// Get returns one of a key's results. Another key's is ErrNotFound, like one that never was.
func (s Store) Get(_ context.Context, key, path string) (Result, error) {
	if !wellFormed.MatchString(path) {
		return Result{}, ErrNotFound
	}
	file := s.file(key, path)
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > s.Keep {
		return Result{}, ErrNotFound
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNotFound
	}
	return Result{path, string(text)}, err
}

// Sweep removes the results that have expired, and the oldest of those over the bound.
func (s Store) Sweep(context.Context) error {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), version+"-") {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, file := range files {
		size += file.Size()
		if size > s.MaxBytes || time.Since(file.ModTime()) > s.Keep {
			if failure := os.Remove(filepath.Join(s.Dir, file.Name())); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
