package search

import (
	"slices"
	"sync"
	"time"

	"osr/internal/corpus"
)

// A read is credited to a search of at most this age, among this many of the latest.
const creditTime, mostRecent = 15 * time.Minute, 2000

// Recent remembers the latest searches, so that a read can be credited to the one that led to it.
// It is safe for concurrent use, and its zero value is ready.
type Recent struct {
	mu       sync.Mutex
	searches []Past
}

// A Past is a search that had hits.
type Past struct {
	RequestID string
	Trace     *Trace

	time   time.Time
	corpus string
	paths  []string
}

// Add remembers a search of a corpus.
func (r *Recent) Add(now time.Time, requestID string, trace *Trace, corpusID string, hits []corpus.Hit) {
	const mostPaths = 20
	past := Past{RequestID: requestID, Trace: trace, time: now, corpus: corpusID}
	for _, hit := range hits[:min(len(hits), mostPaths)] {
		past.paths = append(past.paths, hit.Path)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.searches = append(r.searches[max(0, len(r.searches)-mostRecent):], past)
}

// Find returns a harness's latest search that had a document among its hits, and its rank there. The rank is 0 if there is none.
func (r *Recent) Find(now time.Time, key, client, corpusID, path string) (past Past, rank int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, past := range slices.Backward(r.searches) {
		if now.Sub(past.time) > creditTime {
			break
		}
		if by := past.Trace.Method; by.Key == key && by.Client == client && past.corpus == corpusID {
			if i := slices.Index(past.paths, path); i >= 0 {
				return past, i + 1
			}
		}
	}
	return Past{}, 0
}
