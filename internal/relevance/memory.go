package relevance

import (
	"slices"
	"sync"

	"osr/catalogue"
)

// Nothing stands in a lesson for the answer that no entry fits.
const Nothing = ""

// A Lesson is what is known of one prompt.
type Lesson struct {
	Prompt *Prompt
	// Fits says, by id, whether entries fit. If it says either of [Nothing], it lists all that do.
	Fits map[string]bool
}

// A Memory is what lessons have taught. It is a function of the lessons and their order, and not of
// the catalogue, so entries may come and go. The zero value is empty, and it is safe for concurrent use.
type Memory struct {
	mu    sync.RWMutex
	kinds map[catalogue.Kind]*classifier
}

// Learn takes in lessons. Those of one call are fitted together, each telling the others' entries what they are not for.
func (m *Memory) Learn(lessons ...Lesson) {
	byKind := map[catalogue.Kind][]Lesson{}
	for _, l := range lessons {
		byKind[l.Prompt.kind] = append(byKind[l.Prompt.kind], l)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kinds == nil {
		m.kinds = map[catalogue.Kind]*classifier{}
	}
	for kind, lessons := range byKind {
		if m.kinds[kind] == nil {
			m.kinds[kind] = newClassifier()
		}
		for batch := range slices.Chunk(lessons, mostBatch) {
			m.kinds[kind].fit(batch)
		}
	}
}

// Forget drops what was learned of an entry.
func (m *Memory) Forget(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.kinds {
		if position, ok := c.positions[id]; ok {
			c.classes[position] = class{id: id}
			c.drop(func(w weight) bool { return w.entry == position })
		}
	}
}

// Examples returns how many labelled rows have listed an entry.
func (m *Memory) Examples(id string) (examples int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, c := range m.kinds {
		if position, ok := c.positions[id]; ok {
			examples += int(c.classes[position].examples)
		}
	}
	return examples
}

// A recollection is what lessons say of one entry for one prompt, and on how many examples.
type recollection struct {
	score    float32
	examples uint32
}

// recall returns what lessons say of the entries, and the score of Nothing.
func (m *Memory) recall(p *Prompt, ids []string) (recalled []recollection, nothing float32) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	recalled = make([]recollection, len(ids))
	c := m.kinds[p.kind]
	if c == nil {
		return recalled, 0
	}
	scores := make([]float32, len(c.classes))
	c.score(c.input(p), scores)
	for i, id := range ids {
		if position, ok := c.positions[id]; ok {
			recalled[i] = recollection{scores[position], c.classes[position].examples}
		}
	}
	if position, ok := c.positions[Nothing]; ok {
		nothing = scores[position]
	}
	return recalled, nothing
}
