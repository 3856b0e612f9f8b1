package corpus

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"osr/internal/corpus/document"
	"osr/internal/embed"
)

// A space is the vectors of one generation of the index, in memory. It does not change once loaded.
type space struct {
	indexState
	// sections are in the order of their ids.
	sections []placed
	// length is that of each vector, and missing counts the sections that have none.
	length, missing int
	// centre is the mean of the vectors when there were centreOf of them. A small corpus has none.
	centre   []float32
	centreOf int
}

// A placed is a section in its file.
type placed struct {
	id, digest int64
	file       *placedFile
	group      // Empty until the section is embedded.
}

type placedFile struct {
	path string
	day  document.Day
}

// currentSpace returns the index's vectors. After a change it reads only those that are new.
func (c *Corpus) currentSpace(ctx context.Context) (*space, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	state, err := c.state(ctx)
	if err != nil {
		return nil, err
	}
	if c.space != nil && c.space.indexState == state {
		return c.space, nil
	}
	next, known := &space{indexState: state}, map[int64]group{}
	if old := c.space; old != nil && old.embedder == state.embedder {
		next.length, next.centre, next.centreOf = old.length, old.centre, old.centreOf
		for _, section := range old.sections {
			if section.packed != nil {
				known[section.digest] = section.group
			}
		}
	}
	if err := next.loadSections(ctx, c.db); err != nil {
		return nil, err
	}
	if err := next.loadVectors(ctx, c.db, known); err != nil {
		return nil, err
	}
	next.sign()
	c.space = next
	return next, nil
}

func (s *space) loadSections(ctx context.Context, db querier) error {
	var id int64
	var f placedFile
	files := map[int64]*placedFile{}
	err := eachRow(ctx, db, "SELECT id, path, day FROM files", nil, []any{&id, &f.path, &f.day}, func() { files[id] = new(f) })
	if err != nil {
		return err
	}
	// Without an order, SQLite reads the small index and not the sections' text.
	var p placed
	err = eachRow(ctx, db, "SELECT id, digest FROM sections", nil, []any{&p.id, &p.digest}, func() {
		if p.file = files[p.id>>fileShift]; p.file != nil {
			s.sections = append(s.sections, p)
		}
	})
	slices.SortFunc(s.sections, func(a, b placed) int { return cmp.Compare(a.id, b.id) })
	return err
}

// loadVectors gives each section its vectors, and reads those that are not known by their digest.
func (s *space) loadVectors(ctx context.Context, db querier, known map[int64]group) error {
	query, args := "SELECT digest, length, norm, data FROM vectors", []any(nil)
	if len(known) > 0 {
		lacking := []int64{}
		for _, section := range s.sections {
			if _, ok := known[section.digest]; !ok {
				lacking = append(lacking, section.digest)
			}
		}
		list, err := json.Marshal(lacking)
		if err != nil {
			return err
		}
		query, args = query+" WHERE digest IN (SELECT value FROM json_each(?))", []any{string(list)}
	}
	var digest int64
	var length int
	var g group
	err := eachRow(ctx, db, query, args, []any{&digest, &length, &g.norm, &g.packed}, func() {
		if s.length = cmp.Or(s.length, length); length == s.length && len(g.packed) > 0 && len(g.packed)%embed.PackedSize(length) == 0 {
			known[digest] = g
		}
	})
	for i := range s.sections {
		section := &s.sections[i]
		if section.group = known[section.digest]; section.packed == nil {
			s.missing++
		}
	}
	return err
}

// groupOf returns the vectors of a section, or false if it has none.
func (s *space) groupOf(id int64) (group, bool) {
	i, ok := slices.BinarySearchFunc(s.sections, id, func(p placed, id int64) int { return cmp.Compare(p.id, id) })
	if !ok {
		return group{}, false
	}
	return s.sections[i].group, s.sections[i].packed != nil
}

// A group is the vectors of one section: its title's, then its passages'.
type group struct {
	packed []byte
	// norm is the length of the sum of the passages, whose direction is that of the section as a whole.
	norm float32
	// signs has a bit for each number, for the shortlist.
	signs []uint64
}

// passagesOf leaves out what belongs to the title, unless the title is all there is.
func passagesOf[T any](all []T) []T { return all[min(1, len(all)-1):] }

func newGroup(vectors [][]float32) group {
	var g group
	for _, v := range vectors {
		g.packed = embed.Pack(g.packed, v)
	}
	sum := make([]float32, len(vectors[0]))
	g.addWhole(sum, 1)
	g.norm = max(float32(math.Sqrt(float64(embed.Dot(sum, sum)))), 1e-6)
	return g
}

// addWhole adds the sum of the passages, times weight, to sum.
func (g group) addWhole(sum []float32, weight float32) {
	for _, packed := range passagesOf(slices.Collect(slices.Chunk(g.packed, embed.PackedSize(len(sum))))) {
		embed.AddPacked(sum, packed, weight)
	}
}

// A probe compares sections with one vector.
type probe struct {
	vector, scores []float32
}

// compare returns the similarity of the section's title, of its best passage and of the whole.
func (p *probe) compare(g group) (title, passage, whole float32) {
	p.scores = embed.Similarities(p.scores[:0], p.vector, g.packed)
	passage = -1
	for _, score := range passagesOf(p.scores) {
		passage, whole = max(passage, score), whole+score
	}
	return p.scores[0], passage, whole / g.norm
}
