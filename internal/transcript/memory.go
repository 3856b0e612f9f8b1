// Package transcript holds the turns of conversations in memory, so that a client
// of the Responses API can continue them on providers that keep none.
package transcript

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// overhead is about what a record takes beside its data.
const overhead = 200

// A Memory holds records by key and id. It is safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	records *simplelru.LRU[name, *record]
	size    int64
}

type name struct{ key, id string }

type record struct {
	data string
	used time.Time
}

// NewMemory returns an empty memory.
func NewMemory() *Memory {
	m := &Memory{}
	// It only refuses a size below 1.
	m.records, _ = simplelru.NewLRU(math.MaxInt, func(_ name, r *record) { m.size -= int64(len(r.data)) + overhead })
	return m
}

// Transcript returns the data that a key holds under an id, or "" if that was last used before since.
func (m *Memory) Transcript(_ context.Context, key, id string, since time.Time) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r, ok := m.records.Peek(name{key, id}); !ok || r.used.Before(since) {
		return "", nil
	}
	r, _ := m.records.Get(name{key, id})
	r.used = time.Now()
	return r.data, nil
}

// HoldTranscripts holds data by id for a key. Those used longest ago make room for it within limit bytes.
func (m *Memory) HoldTranscripts(_ context.Context, key string, records map[string]string, limit int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, data := range records {
		if size := int64(len(data)) + overhead; size <= limit {
			m.records.Remove(name{key, id})
			m.records.Add(name{key, id}, &record{data, time.Now()})
			m.size += size
		}
	}
	for m.size > limit {
		m.records.RemoveOldest()
	}
	return nil
}

// DropTranscripts drops what was last used before since.
func (m *Memory) DropTranscripts(_ context.Context, since time.Time, _ int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r, ok := m.records.GetOldest(); ok && r.used.Before(since); _, r, ok = m.records.GetOldest() {
		m.records.RemoveOldest()
	}
	return nil
}
