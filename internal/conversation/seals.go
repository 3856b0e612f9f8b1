package conversation

import "hash/maphash"

// A Source is the request that some signed or encrypted reasoning came from. The
// guard cannot read that reasoning, so what it found in the request stands for it.
type Source struct {
	Author
	PII       []string
	Injection bool
}

// RememberSeals notes where the seals in an answer to a key came from.
func (m *Memory) RememberSeals(key string, seals []string, source Source) {
	for _, seal := range seals {
		m.seals.Add(maphash.Comparable(m.seed, [2]string{key, seal}), source)
	}
}

// SourceOf returns where a seal came from, if the key was given it lately.
func (m *Memory) SourceOf(key, seal string) (Source, bool) {
	return m.seals.Get(maphash.Comparable(m.seed, [2]string{key, seal}))
}
