// Package conversation recognises a conversation from its own prefix, so that
// osr knows whose prompt cache holds it and who wrote each earlier answer.
// It keeps hashes and counts, never text: two users can share a prefix.
package conversation

import (
	"hash/maphash"
	"maps"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"osr/internal/tokens"
	"osr/router/learn"
)

const (
	// Providers cache prefixes of at least leastCached tokens, for cacheLife at least.
	leastCached = 1024
	cacheLife   = 5 * time.Minute

	remembered = 50_000 // Prefixes, and as many seals.
)

// A Memory holds the prefixes that were served lately. It is safe for concurrent use.
type Memory struct {
	seed     maphash.Seed
	prefixes *lru.Cache[uint64, served]
	seals    *lru.Cache[uint64, Source]
}

// served says who was sent a prefix. It is replaced, never changed.
type served struct {
	tokens int
	last   Author
	// when gives the time at which each entry last got it.
	when map[string]time.Time
}

// An Author is an entry that answered.
type Author struct{ Entry, Provider string }

// NewMemory returns an empty memory.
func NewMemory() *Memory {
	// These only refuse a size below 1.
	prefixes, _ := lru.New[uint64, served](remembered)
	seals, _ := lru.New[uint64, Source](remembered)
	return &Memory{maphash.MakeSeed(), prefixes, seals}
}

// A History is what is known of the conversation that a request continues.
type History struct {
	// Cached gives the tokens that each entry's prompt cache should still hold.
	Cached map[string]int
	// Cacheable is what a model that had served every turn would have in its cache.
	Cacheable int
	// Authors gives, by index, who wrote each of the assistant's messages, where that is known.
	Authors map[int]Author
	// Last wrote the latest of the assistant's messages.
	Last Author

	// preamble covers the tools and the system prompt, which conversations share.
	preamble, whole uint64
	preambleTokens  int
}

// Recall looks up every prefix of a key's request.
func (m *Memory) Recall(now time.Time, key, tools string, messages []learn.Message) *History {
	var hash maphash.Hash
	hash.SetSeed(m.seed)
	write := func(parts ...string) {
		for _, part := range parts {
			maphash.WriteComparable(&hash, len(part))
			_, _ = hash.WriteString(part) // A hash takes all that it is given.
		}
	}
	write(key, tools)
	h := &History{preambleTokens: tokens.OfBytes(len(tools))}
	inPreamble := true
	for i, message := range messages {
		switch {
		case inPreamble && message.Role == "system":
			h.preambleTokens += tokens.OfBytes(len(message.Text))
		case inPreamble:
			inPreamble, h.preamble = false, hash.Sum64()
			h.warm(now, m.lookup(h.preamble))
		case message.Role == "assistant":
			// One answer may come back as several messages in a row.
			if earlier := m.lookup(hash.Sum64()); earlier.last != (Author{}) || messages[i-1].Role != "assistant" {
				h.warm(now, earlier)
				h.Last = earlier.last
			}
			if h.Last != (Author{}) {
				if h.Authors == nil {
					h.Authors = map[int]Author{}
				}
				h.Authors[i] = h.Last
			}
		}
		write(message.Role, message.Text)
	}
	h.whole = hash.Sum64()
	return h
}

func (m *Memory) lookup(prefix uint64) served {
	s, _ := m.prefixes.Get(prefix)
	return s
}

// warm notes the caches that hold a prefix. Prefixes come shortest first, so the longest stands.
func (h *History) warm(now time.Time, s served) {
	for entry, at := range s.when {
		if s.tokens >= leastCached && now.Sub(at) < cacheLife {
			if h.Cached == nil {
				h.Cached = map[string]int{}
			}
			h.Cached[entry], h.Cacheable = s.tokens, s.tokens
		}
	}
}

// Remember notes that an entry answered the request, which was so many tokens long.
func (m *Memory) Remember(now time.Time, h *History, by Author, inputTokens int) {
	m.add(now, h.whole, by, inputTokens)
	if h.preambleTokens >= leastCached && h.preamble != 0 {
		m.add(now, h.preamble, by, min(h.preambleTokens, inputTokens))
	}
}

func (m *Memory) add(now time.Time, prefix uint64, by Author, tokens int) {
	s := served{tokens: tokens, last: by}
	if tokens >= leastCached {
		s.when = map[string]time.Time{}
		maps.Copy(s.when, m.lookup(prefix).when)
		s.when[by.Entry] = now
	}
	m.prefixes.Add(prefix, s)
}
