package relevance

import (
	"context"
	"sync"

	"osr/catalogue"
	"osr/internal/embed"
)

// A Matcher matches prompts with a fixed set of entries. It does no work until it is asked, so when
// entries change, make another with the same Embedder. It is safe for concurrent use.
type Matcher struct {
	embedder *Embedder
	pools    map[catalogue.Kind]*pool
}

// A pool holds the entries of one kind.
type pool struct {
	entries []*catalogue.Entry
	byWords func() *index

	mu        sync.Mutex
	byMeaning *index // Nil until the entries have been embedded.
}

// NewMatcher returns a matcher for the tools, skills and agents among the entries, which must not change afterwards.
func NewMatcher(entries []catalogue.Entry, embedder *Embedder) *Matcher {
	m := &Matcher{embedder: embedder, pools: map[catalogue.Kind]*pool{}}
	for _, kind := range catalogue.Kinds() {
		if !Applies(kind) {
			continue
		}
		p := &pool{}
		for i := range entries {
			if entries[i].Kind == kind {
				p.entries = append(p.entries, &entries[i])
			}
		}
		p.byWords = sync.OnceValue(func() *index { return newIndex(p.entries) })
		m.pools[kind] = p
	}
	return m
}

// Embedder returns the embedder that the matcher was made with.
func (m *Matcher) Embedder() *Embedder { return m.embedder }

// A Match says how well each entry of a kind fits a prompt.
type Match struct {
	// Prompt is what a lesson about this request needs.
	Prompt *Prompt
	// Model names the embedding model. If it is "", only words were compared, and Lack says why.
	Model string
	Lack  error

	index   *index
	chances []float64
}

// Fit returns an entry's chance of fitting the prompt, and whether that is enough to choose it.
func (m *Match) Fit(e *catalogue.Entry) (chance float64, fits bool) {
	if position, ok := m.index.positions[e.ID]; ok {
		chance = m.chances[position]
	}
	return chance, chance >= floor
}

// Match matches a prompt with the entries of a kind to which relevance [Applies].
func (m *Matcher) Match(ctx context.Context, kind catalogue.Kind, text string, memory *Memory) *Match {
	text = text[:min(len(text), mostBytes)]
	match := &Match{index: m.pools[kind].byWords()}
	var vector []float32
	if len(match.index.ids) > 0 {
		vector, match.Lack = m.embed(ctx, m.pools[kind], text, match)
	}
	match.Prompt = newPrompt(kind, text, match.Model, vector)
	match.chances = match.index.chances(match.Prompt, memory)
	return match
}

// embed returns the text's vector and, if it can, gives the match the entries' vectors too.
func (m *Matcher) embed(ctx context.Context, p *pool, text string, match *Match) ([]float32, error) {
	model, err := m.embedder.open()
	if err != nil {
		return nil, err
	}
	ix, err := p.embedded(ctx, m.embedder, model)
	if err != nil {
		return nil, err
	}
	vectors, err := model.Embed(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	match.index, match.Model = ix, model.Name()
	return vectors[0], nil
}

func (p *pool) embedded(ctx context.Context, embedder *Embedder, model *embed.Model) (*index, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byMeaning == nil || p.byMeaning.model != hash(model.Name()) {
		vectors, err := embedder.vectors(ctx, model, p.entries, func(int, int) {})
		if err != nil {
			return nil, err
		}
		ix := *p.byWords()
		ix.model, ix.vectors = hash(model.Name()), vectors
		p.byMeaning = &ix
	}
	return p.byMeaning, nil
}
