// Package conversation recognises a conversation from its own prefix, so that
// osr knows whose prompt cache holds it and who wrote each earlier answer.
// It keeps hashes and counts, never text: two users can share a prefix.
package conversation

import (
	"context"
	"encoding/binary"
	"maps"
	"time"

	"github.com/cespare/xxhash/v2"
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
	seed     uint64
	shelf    Shelf
	prefixes *lru.Cache[uint64, served]
	seals    *lru.Cache[uint64, Source]
}

// served says who was sent a prefix. It is replaced, never changed.
type served struct {
	Tokens int    `json:"tokens"`
	Last   Author `json:"last"`
	// When gives the time at which each entry last got it.
	When map[string]time.Time `json:"when,omitempty"`
}

// An Author is an entry that answered.
type Author struct {
	Entry    string `json:"entry"`
	Provider string `json:"provider"`
}

// NewMemory returns an empty memory. Those with the same secret and shelf know each other's conversations. The shelf may be nil.
func NewMemory(secret []byte, shelf Shelf) *Memory {
	// These only refuse a size below 1.
	prefixes, _ := lru.New[uint64, served](remembered)
	seals, _ := lru.New[uint64, Source](remembered)
	return &Memory{xxhash.Sum64(secret), shelf, prefixes, seals}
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

	key string
	// preamble covers the tools and the system prompt, which conversations share.
	preamble, whole uint64
	preambleTokens  int
}

// Recall looks up every prefix of a key's request.
func (m *Memory) Recall(ctx context.Context, now time.Time, key, tools string, messages []learn.Message) *History {
	h := &History{key: key, preambleTokens: tokens.OfBytes(len(tools))}
	answers, prefixes := h.split(m.seed, tools, messages)
	// Another replica may have served the latest turns. If the shelf fails, the request only loses a bonus.
	_ = fetch(ctx, m.shelf, now, key, prefixes[max(len(prefixes)-mostFetched, 0):], m.prefixes)

	h.warm(now, m.lookup(h.preamble))
	for n, i := range answers {
		// One answer may come back as several messages in a row.
		if earlier := m.lookup(prefixes[n]); earlier.Last != (Author{}) || messages[i-1].Role != "assistant" {
			h.warm(now, earlier)
			h.Last = earlier.Last
		}
		if h.Last != (Author{}) {
			if h.Authors == nil {
				h.Authors = map[int]Author{}
			}
			h.Authors[i] = h.Last
		}
	}
	return h
}

// split hashes the preamble and the whole, and returns the index of each of the assistant's messages and the hash of all before it.
func (h *History) split(seed uint64, tools string, messages []learn.Message) (answers []int, prefixes []uint64) {
	var hash xxhash.Digest
	hash.ResetWithSeed(seed)
	write := func(parts ...string) {
		var length [8]byte
		for _, part := range parts {
			binary.BigEndian.PutUint64(length[:], uint64(len(part)))
			_, _ = hash.Write(length[:]) // A hash takes all that it is given.
			_, _ = hash.WriteString(part)
		}
	}
	write(h.key, tools)
	inPreamble := true
	for i, message := range messages {
		switch {
		case inPreamble && message.Role == "system":
			h.preambleTokens += tokens.OfBytes(len(message.Text))
		case inPreamble:
			inPreamble, h.preamble = false, hash.Sum64()
		case message.Role == "assistant":
			answers, prefixes = append(answers, i), append(prefixes, hash.Sum64())
		}
		write(message.Role, message.Text)
	}
	h.whole = hash.Sum64()
	return answers, prefixes
}

func (m *Memory) lookup(prefix uint64) served {
	s, _ := m.prefixes.Get(prefix)
	return s
}

// warm notes the caches that hold a prefix. Prefixes come shortest first, so the longest stands.
func (h *History) warm(now time.Time, s served) {
	for entry, at := range s.When {
		if s.Tokens >= leastCached && now.Sub(at) < cacheLife {
			if h.Cached == nil {
				h.Cached = map[string]int{}
			}
			h.Cached[entry], h.Cacheable = s.Tokens, s.Tokens
		}
	}
}

// Remember notes that an entry answered the request, which was so many tokens long.
func (m *Memory) Remember(now time.Time, h *History, by Author, inputTokens int) {
	m.share(h.key, h.whole, m.add(now, h.whole, by, inputTokens))
	if h.preambleTokens >= leastCached && h.preamble != 0 {
		m.add(now, h.preamble, by, min(h.preambleTokens, inputTokens))
	}
}

func (m *Memory) add(now time.Time, prefix uint64, by Author, tokens int) served {
	s := served{Tokens: tokens, Last: by}
	if tokens >= leastCached {
		s.When = map[string]time.Time{}
		maps.Copy(s.When, m.lookup(prefix).When)
		s.When[by.Entry] = now
	}
	m.prefixes.Add(prefix, s)
	return s
}
