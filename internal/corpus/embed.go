package corpus

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"osr/internal/corpus/document"
	"osr/internal/embed"
)

// batchSize is how many texts go to the embedder at once.
const batchSize = 64

// Embed brings the whole index up to date, vectors too. It reports its progress
// in sections, to a function that may be nil. What it has done survives an interruption.
func (c *Corpus) Embed(ctx context.Context, model Model, progress func(done, total int)) error {
	if _, err := c.follow(ctx); err != nil {
		return err
	}
	select {
	case c.embedding <- struct{}{}:
		defer func() { <-c.embedding }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return c.embedMissing(ctx, model, progress)
}

// embedMissing embeds the sections that have no vectors by this model. The caller holds c.embedding.
func (c *Corpus) embedMissing(ctx context.Context, model Model, progress func(done, total int)) error {
	if err := c.adopt(ctx, model); err != nil {
		return err
	}
	var missing []int64
	var digest int64
	err := eachRow(ctx, c.db, "SELECT digest FROM sections WHERE digest NOT IN (SELECT digest FROM vectors) GROUP BY digest ORDER BY min(id)",
		nil, []any{&digest}, func() { missing = append(missing, digest) })
	if err != nil {
		return err
	}
	var batch []unembedded
	size := 0
	for i, digest := range missing {
		var s document.Section
		switch err := c.db.QueryRowContext(ctx, "SELECT title, text FROM sections WHERE digest = ?", digest).Scan(&s.Title, &s.Text); {
		case err == nil:
			texts := append([]string{s.Title}, s.Passages()...)
			batch, size = append(batch, unembedded{digest, texts}), size+len(texts)
		case !errors.Is(err, sql.ErrNoRows):
			return err
		}
		if size < batchSize*3/4 && i < len(missing)-1 {
			continue
		}
		if err := c.embedBatch(ctx, model, batch); err != nil {
			return err
		}
		if batch, size = nil, 0; progress != nil {
			progress(i+1, len(missing))
		}
	}
	return nil
}

// An unembedded is a section's title and passages.
type unembedded struct {
	digest int64
	texts  []string
}

func (c *Corpus) embedBatch(ctx context.Context, model Model, batch []unembedded) error {
	var texts []string
	for _, section := range batch {
		texts = append(texts, section.texts...)
	}
	slices.Sort(texts)
	texts = slices.Compact(texts) // The parts of a long section share a title.
	vectors, err := model.vectors(ctx, texts)
	if err != nil {
		return err
	}
	return c.change(ctx, func(tx *sql.Tx) error {
		for _, section := range batch {
			var own [][]float32
			for _, text := range section.texts {
				i, _ := slices.BinarySearch(texts, text)
				own = append(own, vectors[i])
			}
			g := newGroup(own)
			// Another process may have turned to another model meanwhile.
			_, err := tx.ExecContext(ctx, "INSERT OR IGNORE INTO vectors (digest, length, norm, data) SELECT ?, ?, ?, ? FROM state WHERE embedder = ?",
				section.digest, len(vectors[0]), g.norm, g.packed, model.Name)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// adopt makes the model the index's own, and drops the vectors of any other.
//
// Models differ in how alike they find unrelated texts, from 0 to 0.8. Measuring
// that lets one set of weights fuse the similarities of any model with BM25.
func (c *Corpus) adopt(ctx context.Context, model Model) error {
	if state, err := c.state(ctx); err != nil || state.embedder == model.Name {
		return err
	}
	vectors, err := model.vectors(ctx, []string{
		"Whisk three eggs with sugar until pale.", "Quarterly bond yields fell sharply.",
		"A null pointer crashed my compiler.", "Glaciers carved these valleys long ago.",
	})
	if err != nil {
		return err
	}
	unrelated := 0.0
	for i, v := range vectors {
		unrelated += float64(embed.Dot(v, vectors[(i+1)%len(vectors)])) / float64(len(vectors))
	}
	return c.change(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM vectors WHERE (SELECT embedder FROM state) != ?", model.Name); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE state SET embedder = ?, unrelated = ?", model.Name, min(max(unrelated, 0), 0.85))
		return err
	})
}

// vectors returns a vector of length 1 for each text, whatever the embedder's habits.
func (m Model) vectors(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := m.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("%s returned %d vectors for %d texts", m.Name, len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, v := range vectors {
		if len(v) == 0 || len(v) != len(vectors[0]) {
			return nil, fmt.Errorf("%s returned empty vectors, or vectors of different lengths", m.Name)
		}
		if units[i] = slices.Clone(v); !embed.Normalize(units[i]) {
			clear(units[i])
		}
	}
	return units, nil
}
