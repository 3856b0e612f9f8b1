package verify

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// A source counts as retrieved for this long after it was last shown.
	lifetime = time.Hour
	// The bytes that are kept of one source and of all, and that a source costs beside its text.
	mostOfOne, mostOfAll, overhead = 256 << 10, 32 << 20, 256
)

// A Source is what a caller has been shown of a document.
type Source struct {
	Path, Text string
	OnPrem     bool
}

// A Caller is a harness under a key.
type Caller struct{ Key, Client string }

// Memory holds what callers were lately shown. It is safe for concurrent use, and its zero value is ready.
type Memory struct {
	mu      sync.Mutex
	sources *simplelru.LRU[shownTo, shown]
	size    int
}

type shownTo struct {
	Caller
	path string
}

type shown struct {
	Source
	at time.Time
}

// Add notes that a caller was shown a part of a source.
func (m *Memory) Add(now time.Time, caller Caller, s Source) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources == nil {
		// It only refuses a size below 1.
		m.sources, _ = simplelru.NewLRU(math.MaxInt32, func(_ shownTo, old shown) { m.size -= len(old.Text) + overhead })
	}
	id := shownTo{caller, s.Path}
	if old, ok := m.sources.Peek(id); ok && now.Sub(old.at) <= lifetime {
		if s.OnPrem = s.OnPrem || old.OnPrem; strings.Contains(old.Text, s.Text) {
			s.Text = old.Text
		} else {
			s.Text = old.Text + "\n\n" + s.Text
		}
	}
	s.Text = strings.Clone(strings.ToValidUTF8(s.Text[max(len(s.Text)-mostOfOne, 0):], ""))
	m.sources.Remove(id)
	m.sources.Add(id, shown{s, now})
	for m.size += len(s.Text) + overhead; m.size > mostOfAll; {
		m.sources.RemoveOldest()
	}
}

// Get returns what a caller was shown of a source.
func (m *Memory) Get(now time.Time, caller Caller, path string) (Source, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources == nil {
		return Source{}, false
	}
	found, ok := m.sources.Peek(shownTo{caller, path})
	return found.Source, ok && now.Sub(found.at) <= lifetime
}
