package eval

import (
	"context"
	"fmt"
	"slices"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/internal/relevance"
	"osr/router"
	"osr/router/learn"
)

const (
	// mostRivals bounds the entries that one expect row marks as bad, so that a large catalogue stays cheap to teach.
	mostRivals = 10
	// usualOutput is the length of answer, in tokens, at which list prices are compared.
	usualOutput = 500
)

// Lessons returns what the rows teach, for learn.State's Learn, and how many of them teach anything.
// It returns all or nothing, so that a bad row cannot leave a file half learned. progress may be nil.
func (d *Dataset) Lessons(ctx context.Context, progress Progress) (lessons []learn.Outcome, rows int, err error) {
	blank := learn.NewState()
	trials, err := d.each(ctx, d.rows, progress.of("Learning "+d.name), func(r *row) (*trial, error) {
		if r.forGuard() {
			return &trial{}, nil
		}
		routing, err := d.gateway.Route(r.question(), blank)
		if err != nil {
			return nil, err
		}
		return &trial{lessons: d.teach(r, routing)}, nil
	})
	if err != nil {
		return nil, 0, err
	}
	for _, t := range trials {
		if len(t.lessons) > 0 {
			lessons, rows = append(lessons, t.lessons...), rows+1
		}
	}
	if rows == 0 {
		return nil, 0, fmt.Errorf("%s teaches nothing; give it rows with outcomes or expect that the guard does not block", d.name)
	}
	return lessons, rows, nil
}

func (d *Dataset) teach(r *row, routing *engine.Explanation) []learn.Outcome {
	if routing.Features == nil {
		return nil // The guard blocks the row.
	}
	if routing.Compared != nil && r.expect != nil {
		return d.teachRelevance(r, routing.Features)
	}
	var lessons []learn.Outcome
	rivals := d.rivals(r, routing)
	for _, id := range d.ids {
		lesson := learn.Outcome{Features: routing.Features, Graded: true}
		if o, ok := r.outcomes[id]; ok {
			lesson.Score = *o.Score
			lesson.Observed = true
			lesson.OutputTokens = o.Output
		} else if slices.Contains(r.expect, id) {
			lesson.Score = 1
		} else if !slices.Contains(rivals, id) {
			continue
		}
		lesson.Prior = router.Prior(d.entries[id])
		lessons = append(lessons, lesson)
	}
	return lessons
}

// teachRelevance returns what an expect row says of tools, skills or agents: that the listed ones fit, and no others.
func (d *Dataset) teachRelevance(r *row, features *learn.Features) []learn.Outcome {
	lessons := []learn.Outcome{{Features: features, Prior: learn.Prior{Entry: relevance.Nothing}, Graded: true}}
	if len(r.expect) == 0 {
		lessons[0].Score = 1
	}
	for _, id := range r.expect {
		lessons = append(lessons, learn.Outcome{Features: features, Prior: router.Prior(d.entries[id]), Graded: true, Score: 1})
	}
	return lessons
}

// rivals returns the entries that an expect row shows to be bad for its prompt:
// those that were permitted and cost no more than a listed one, yet are not
// listed. A dearer entry may have been left out for its price alone.
func (d *Dataset) rivals(r *row, routing *engine.Explanation) []string {
	if r.expect == nil {
		return nil
	}
	usage := catalogue.Usage{Input: routing.InputTokens, Output: usualOutput}
	var dearest catalogue.Money
	for _, id := range r.expect {
		dearest = max(dearest, d.entries[id].Price.Cost(usage))
	}
	var rivals []string
	for _, c := range routing.Ranked {
		bad := !slices.Contains(r.expect, c.Entry.ID) && c.Entry.Price.Cost(usage) <= dearest
		if len(r.expect) == 0 {
			// No tool may fit a prompt, but only a rule leaves it without a model.
			bad = c.Entry.Kind != catalogue.Model
		}
		if bad && len(rivals) < mostRivals {
			rivals = append(rivals, c.Entry.ID)
		}
	}
	return rivals
}
