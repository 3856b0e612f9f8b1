// Package shelf holds records for a while, so that a later request can refer to
// them: in memory or, where that request may reach another replica, in the ledger.
package shelf

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Shelf holds records by key and id. The ledger has shelves too.
type Shelf interface {
	Get(ctx context.Context, key string, since time.Time, ids ...string) (map[string]string, error)
	Put(ctx context.Context, key string, records map[string]string, limit int64) error
	Drop(ctx context.Context, since time.Time, limit int64) error
}

// overhead is about what a record takes beside its data.
const overhead = 200

// A Memory is a Shelf of one process. It is safe for concurrent use.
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

// Get returns those of a key's records, among ids, that were last used at or after since.
func (m *Memory) Get(_ context.Context, key string, since time.Time, ids ...string) (map[string]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]string{}
	for _, id := range ids {
		if r, ok := m.records.Peek(name{key, id}); ok && !r.used.Before(since) {
			m.records.Get(name{key, id}) // It is now the last to go.
			found[id], r.used = r.data, time.Now()
		}
	}
	return found, nil
}

// Put holds data by id for a key. Those used longest ago make room for it within limit bytes.
func (m *Memory) Put(_ context.Context, key string, records map[string]string, limit int64) error {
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

// Drop drops what was last used before since.
func (m *Memory) Drop(_ context.Context, since time.Time, _ int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r, ok := m.records.GetOldest(); ok && r.used.Before(since); _, r, ok = m.records.GetOldest() {
		m.records.RemoveOldest()
	}
	return nil
}
