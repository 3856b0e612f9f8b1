package verify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"osr/internal/shelf"
)

const (
	// A source counts as retrieved for this long after it was last used.
	lifetime = time.Hour
	// The bytes that are kept of one source and of all.
	mostOfOne, mostOfAll = 256 << 10, 32 << 20
)

// A Source is what a caller has been shown of a document.
type Source struct {
	Path   string `json:"path"`
	Text   string `json:"text"`
	OnPrem bool   `json:"on_prem,omitempty"`
}

// A Caller is a harness under a key.
type Caller struct{ Key, Client string }

func (c Caller) id(path string) string {
	sum := sha256.Sum256([]byte(c.Client + "\x00" + path))
	return hex.EncodeToString(sum[:16])
}

// Memory holds what callers were lately shown. It is safe for concurrent use.
type Memory struct {
	Shelf shelf.Shelf
	// adding holds a channel for each source that is being added to, which is closed when that is done.
	adding sync.Map
}

// lock keeps two parts of one source from overwriting each other. The shelf may be a
// database, and so no other source is kept waiting.
func (m *Memory) lock(key, id string) (unlock func()) {
	source, done := [2]string{key, id}, make(chan struct{})
	for {
		other, taken := m.adding.LoadOrStore(source, done)
		if !taken {
			return func() {
				m.adding.Delete(source)
				close(done)
			}
		}
		<-other.(chan struct{})
	}
}

// Add notes that a caller was shown parts of sources.
func (m *Memory) Add(ctx context.Context, now time.Time, caller Caller, parts ...Source) error {
	if len(parts) == 0 {
		return nil
	}
	ids := make([]string, len(parts))
	for i, part := range parts {
		ids[i] = caller.id(part.Path)
	}
	// All take their locks in one order, so that no two wait for each other.
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		defer m.lock(caller.Key, id)()
	}
	records, err := m.Shelf.Get(ctx, caller.Key, now.Add(-lifetime), ids...)
	if err != nil {
		return err
	}
	for i, s := range parts {
		if old, ok := decode(records[ids[i]]); ok {
			s.OnPrem = s.OnPrem || old.OnPrem
			if strings.Contains(old.Text, s.Text) {
				s.Text = old.Text
			} else {
				s.Text = old.Text + "\n\n" + s.Text
			}
		}
		s.Text = strings.ToValidUTF8(s.Text[max(len(s.Text)-mostOfOne, 0):], "")
		record, _ := json.Marshal(s) // It is only text.
		records[ids[i]] = string(record)
	}
	return m.Shelf.Put(ctx, caller.Key, records, mostOfAll)
}

// Get returns what a caller was shown of a source.
func (m *Memory) Get(ctx context.Context, now time.Time, caller Caller, path string) (s Source, shown bool, err error) {
	id := caller.id(path)
	records, err := m.Shelf.Get(ctx, caller.Key, now.Add(-lifetime), id)
	s, shown = decode(records[id])
	return s, shown, err
}

// Sweep drops what no longer counts.
func (m *Memory) Sweep(ctx context.Context) error {
	return m.Shelf.Drop(ctx, time.Now().Add(-lifetime), mostOfAll)
}

func decode(record string) (s Source, ok bool) {
	ok = json.Unmarshal([]byte(record), &s) == nil
	return s, ok
}
