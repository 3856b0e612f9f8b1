package conversation

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
)

// A Source is the request that some signed or encrypted reasoning came from. The
// guard cannot read that reasoning, so what it found in the request stands for it.
type Source struct {
	Author
	PII       []string `json:"pii,omitempty"`
	Injection bool     `json:"injection,omitempty"`
}

// sealID is a strong hash, since rules depend on what it finds.
func sealID(key, seal string) uint64 {
	sum := sha256.Sum256([]byte(key + "\x00" + seal))
	return binary.BigEndian.Uint64(sum[:])
}

// RememberSeals notes where the seals in an answer to a key came from.
func (m *Memory) RememberSeals(key string, seals []string, source Source) {
	for _, seal := range seals {
		id := sealID(key, seal)
		m.seals.Add(id, source)
		m.share(key, id, source)
	}
}

// Sources returns where each seal came from, or nil unless the key was given it lately.
func (m *Memory) Sources(ctx context.Context, now time.Time, key string, seals []string) ([]*Source, error) {
	ids := make([]uint64, len(seals))
	for i, seal := range seals {
		ids[i] = sealID(key, seal)
	}
	for missing := range slices.Chunk(slices.DeleteFunc(slices.Clone(ids), m.seals.Contains), mostFetched) {
		if err := fetch(ctx, m.shelf, now, key, missing, m.seals); err != nil {
			return nil, err
		}
	}
	sources := make([]*Source, len(seals))
	for i, id := range ids {
		if source, ok := m.seals.Get(id); ok {
			sources[i] = &source
		}
	}
	return sources, nil
}
