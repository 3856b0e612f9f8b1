package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrNoVectors is wrapped by the error of a search by meaning before Embed has done half its work.
var ErrNoVectors = errors.New("the corpus has not been embedded")

const (
	// A section's similarity to a query is that of its best passage, of the
	// section as a whole and of its title, in these shares.
	passageShare, wholeShare, titleShare = 0.5, 0.375, 0.125
	// leastSimilarity is the lowest at which a section is a hit, where unrelated texts have 0.
	leastSimilarity = 0.08
	// wordsWeight is what the best BM25 of a query adds to a similarity.
	wordsWeight = 0.28
	// The best few sections say more of the topic than the query does, so a
	// section also gains by its likeness to them (Rocchio's feedback).
	feedbackSections, feedbackWeight = 3, 0.4

	// mostInPassing is how many sections a search embeds before it answers.
	mostInPassing = 64
)

// byMeaning ranks sections by their vectors and, if fused, by their words too.
func (c *Corpus) byMeaning(ctx context.Context, q *Query, model Model, fused bool) (ranked []scored, notes []string, err error) {
	s, notes, err := c.spaceFor(ctx, model)
	if err != nil || len(s.sections) == 0 {
		return nil, nil, err
	}
	var byWords []scored
	var wordsErr error
	var beside sync.WaitGroup
	defer beside.Wait()
	if fused {
		beside.Go(func() { byWords, wordsErr = c.byWords(ctx, q) })
	}
	vectors, err := model.vectors(ctx, []string{q.Text})
	if err != nil {
		return nil, nil, err
	}
	query := &probe{vector: vectors[0]}
	if len(query.vector) != s.length {
		return nil, nil, fmt.Errorf("%s now gives vectors of length %d, and the index has %d; delete %s and run `osr index`",
			model.Name, len(query.vector), s.length, c.indexPath)
	}
	ranked = s.nearest(q, query)
	if beside.Wait(); fused {
		ranked = s.withFeedback(s.fuse(query, ranked, byWords))
	}
	return ranked, notes, wordsErr
}

// spaceFor returns the model's vectors, after embedding what has changed if that is little, and notes what they lack.
func (c *Corpus) spaceFor(ctx context.Context, model Model) (*space, []string, error) {
	s, err := c.currentSpace(ctx)
	if err != nil {
		return nil, nil, err
	}
	why := errors.New("run `osr index`")
	if missing := s.missingFor(model); missing > 0 && missing <= mostInPassing {
		why = cmp.Or(c.Embed(ctx, model, nil), why)
		if s, err = c.currentSpace(ctx); err != nil {
			return nil, nil, err
		}
	}
	switch missing := s.missingFor(model); {
	case 2*missing > len(s.sections):
		return nil, nil, fmt.Errorf("%w with %s; %w", ErrNoVectors, model.Name, why)
	case missing > 0:
		return s, []string{fmt.Sprintf("%d of %d sections have no vectors yet; %v", missing, len(s.sections), why)}, nil
	}
	return s, nil, nil
}

func (s *space) missingFor(model Model) int {
	if s.embedder != model.Name {
		return len(s.sections)
	}
	return s.missing
}

// Unembedded counts the sections that Embed would have to do.
func (c *Corpus) Unembedded(ctx context.Context, model Model) (int, error) {
	if _, err := c.follow(ctx); err != nil {
		return 0, err
	}
	s, err := c.currentSpace(ctx)
	if err != nil {
		return 0, err
	}
	return s.missingFor(model), nil
}

// nearest returns the sections most like the query, of those that its filters admit.
func (s *space) nearest(q *Query, query *probe) []scored {
	var file *placedFile
	candidates, admitted, filtered := make([]int32, 0, len(s.sections)), true, q.filters()
	for i := range s.sections {
		section := &s.sections[i]
		if filtered && section.file != file {
			file, admitted = section.file, q.Admits(section.file.path, section.file.day)
		}
		if section.packed != nil && admitted {
			candidates = append(candidates, int32(i))
		}
	}
	var ranked []scored
	for _, i := range s.shortlist(candidates, query.vector, max(shortlistSize, 2*q.depth())) {
		if score := s.similarity(query, s.sections[i].group); score >= leastSimilarity {
			ranked = append(ranked, scored{s.sections[i].id, score})
		}
	}
	sortBest(ranked)
	return ranked[:min(len(ranked), q.depth())]
}

func (s *space) similarity(query *probe, g group) float64 {
	title, passage, whole := query.compare(g)
	return s.aboveChance(passageShare*passage + wholeShare*whole + titleShare*title)
}

func (s *space) aboveChance(similarity float32) float64 {
	return (float64(similarity) - s.unrelated) / (1 - s.unrelated)
}

// fuse adds the two rankings' scores. Unlike their ranks, these tell when one method is sure and the other is not.
func (s *space) fuse(query *probe, byMeaning, byWords []scored) []scored {
	ranked, places := slices.Clone(byMeaning), map[int64]int{}
	for i, r := range ranked {
		places[r.section] = i
	}
	for _, r := range byWords {
		place, ok := places[r.section]
		if !ok {
			place, ranked = len(ranked), append(ranked, scored{section: r.section})
			if g, ok := s.groupOf(r.section); ok {
				ranked[place].score = s.similarity(query, g)
			} else if len(byMeaning) > 0 {
				ranked[place].score = byMeaning[0].score // Not embedded yet: its words alone decide.
			}
		}
		ranked[place].score += wordsWeight * r.score / byWords[0].score
	}
	sortBest(ranked)
	return ranked
}

// withFeedback raises the sections that are like the best ones.
func (s *space) withFeedback(ranked []scored) []scored {
	const unknownLikeness = 0.5
	topic := &probe{vector: make([]float32, s.length)}
	best := ranked[:min(len(ranked), feedbackSections)]
	for _, r := range best {
		if g, ok := s.groupOf(r.section); ok {
			g.addWhole(topic.vector, 1/g.norm/float32(len(best)))
		}
	}
	for i, r := range ranked {
		likeness := unknownLikeness
		if g, ok := s.groupOf(r.section); ok {
			_, _, whole := topic.compare(g)
			likeness = max(0, s.aboveChance(whole))
		}
		ranked[i].score += feedbackWeight * likeness
	}
	sortBest(ranked)
	return ranked
}
