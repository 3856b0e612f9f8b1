package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"osr/internal/corpus/document"
	"osr/internal/corpus/folder"
	"osr/internal/corpus/match"
)

const defaultMatches = 5

// GrepFolder searches the documents as they are now, with no index, and ranks them by BM25.
func GrepFolder(ctx context.Context, docs *folder.Folder, q Query) (Result, error) {
	patterns, err := q.patterns()
	if err != nil {
		return Result{}, err
	}
	files, err := docs.Files(q.Path)
	if err != nil {
		return Result{}, err
	}
	if q.Among != nil {
		files = slices.DeleteFunc(files, func(f folder.File) bool { return !slices.Contains(q.Among, f.Path) })
	}
	scans := scanAll(ctx, docs, files, patterns)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result := Result{Hits: []Hit{}, Notes: unread(scans)}
	found, weights := rank(scans, len(patterns))

	reader := docs.Reader()
	defer reader.Close()
	for _, s := range found {
		if len(result.Hits) == q.top() || ctx.Err() != nil {
			break
		}
		text, err := reader.Text(s.file)
		if err != nil {
			continue // It has gone since the scan.
		}
		hit := Hit{Path: s.file.Path, Score: s.score, Date: document.Date(s.file.Path, text, s.file.Changed)}
		if !q.Admits(hit.Path, hit.Date) {
			continue
		}
		// An excerpt's context can use up that many other lines on either side.
		most := cmp.Or(q.Excerpts, defaultMatches)
		if lines, matches := bestLines(text, patterns, weights, most*(1+2*q.Context)); matches > 0 {
			excerpts := excerptsOf(text, lines, most, q.Context)
			hit.Excerpt, hit.More, hit.Matches = excerpts[0], excerpts[1:], matches
			result.Hits = append(result.Hits, hit)
		}
	}
	if q.Whole {
		result.widen(docs)
	}
	return result, ctx.Err()
}

// patterns returns what grep looks for. A document that has any of them is a hit.
func (q *Query) patterns() ([]*match.Pattern, error) {
	shape, text := q.read()
	ignoreCase := q.IgnoreCase || q.Syntax == ""
	switch shape {
	case Exact:
		return []*match.Pattern{match.Literal(text, ignoreCase)}, nil
	case Pattern:
		if q.Syntax == "" && !strings.Contains(text, `\Q`) {
			text += "|" + regexp.QuoteMeta(strings.TrimSpace(q.Text)) // It only looked like an expression.
		}
		pattern, err := match.Regexp(text, ignoreCase)
		if err != nil {
			return nil, fmt.Errorf("%w: %w; escape what is meant literally with a backslash", ErrQuery, err)
		}
		return []*match.Pattern{pattern}, nil
	}
	return append(keywordPatterns(text), match.Literal(text, true)), nil
}

// A scan is what one pass over a file found.
type scan struct {
	file   folder.File
	size   int
	counts []int // The matching lines for each pattern; nil if there are none.
	score  float64
	err    error
}

func scanAll(ctx context.Context, docs *folder.Folder, files []folder.File, patterns []*match.Pattern) []scan {
	// BM25 hardly tells so many matches from more.
	const enough = 30
	scans := make([]scan, len(files))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			reader := docs.Reader()
			defer reader.Close()
			for i := taken.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				text, err := reader.Text(files[i])
				s := scan{file: files[i], size: len(text), err: err}
				for p, pattern := range patterns {
					for range pattern.Lines(text) {
						if s.counts == nil {
							s.counts = make([]int, len(patterns))
						}
						if s.counts[p]++; s.counts[p] == enough {
							break
						}
					}
				}
				scans[i] = s
			}
		})
	}
	workers.Wait()
	return scans
}

// unread says which documents a scan could not read.
func unread(scans []scan) []string {
	var failures []error
	for _, s := range scans {
		if isLoss(s.err) {
			failures = append(failures, s.err)
		}
	}
	return noteOn(failures)
}

// isLoss reports whether an error in reading a file leaves a document unsearched.
func isLoss(err error) bool {
	return err != nil && !errors.Is(err, folder.ErrBinary) && !errors.Is(err, fs.ErrNotExist)
}

func noteOn(failures []error) []string {
	switch len(failures) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("a file was left out (%v)", failures[0])}
	}
	return []string{fmt.Sprintf("%d files were left out (the first: %v)", len(failures), failures[0])}
}

// rank returns the scans that matched, best first, and the weight of each pattern.
func rank(scans []scan, patterns int) ([]scan, []float64) {
	const saturation, lengthPenalty = 1.2, 0.75 // BM25's k1 and b.
	var documents, size float64
	weights := make([]float64, patterns)
	for _, s := range scans {
		if s.err == nil {
			documents, size = documents+1, size+float64(s.size)
		}
		for p, count := range s.counts {
			weights[p] += float64(min(count, 1))
		}
	}
	for p, holders := range weights {
		weights[p] = math.Log(1 + (documents-holders+0.5)/(holders+0.5))
	}
	found := slices.DeleteFunc(scans, func(s scan) bool { return s.counts == nil })
	for i := range found {
		s := &found[i]
		damping := saturation * (1 - lengthPenalty + lengthPenalty*float64(s.size)*documents/size)
		for p, count := range s.counts {
			s.score += weights[p] * float64(count) * (saturation + 1) / (float64(count) + damping)
		}
	}
	slices.SortFunc(found, func(a, b scan) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.file.Path, b.file.Path)
	})
	return found, weights
}
