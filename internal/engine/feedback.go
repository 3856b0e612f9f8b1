package engine

import (
	"context"
	"errors"
	"time"

	"osr/catalogue"
	"osr/internal/learning"
	"osr/internal/wire"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// Request returns a request's row by its id or its completion's. If key is not nil, only that key's are seen.
func (e *Engine) Request(ctx context.Context, key *string, id string) (*ledger.Request, error) {
	row, err := e.ledger.Request(ctx, id, key)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, wire.Errorf(wire.RequestNotFound,
			"request_id is not known; send the answer's X-OSR-Request-Id or the completion's id, with the same key").At("request_id")
	}
	if err != nil {
		return nil, e.cannotUseLedger(err)
	}
	return row, nil
}

// Feedback grades the answer to a request that Request finds, in place of any earlier grade. It returns the request's id.
func (e *Engine) Feedback(ctx context.Context, key *string, id string, score float64) (string, error) {
	if !(score >= 0 && score <= 1) {
		return "", wire.Invalid("score", "must be a number from 0 to 1")
	}
	row, err := e.Request(ctx, key, id)
	if err != nil {
		return "", err
	}
	if row.Entry == "" {
		return "", wire.Errorf(wire.NothingToGrade, "request_id names a request that got no answer; grade only those that did").At("request_id")
	}
	if err := e.grade(ctx, row, learning.FromFeedback, score); err != nil {
		return "", e.cannotUseLedger(err)
	}
	return row.ID, nil
}

func (e *Engine) grade(ctx context.Context, row *ledger.Request, source string, score float64) error {
	if row.Kind == catalogue.Search {
		return e.gradeSearch(ctx, row, score)
	}
	// The grade is kept but teaches nothing if the entry is gone, or osr's own limit cut the answer.
	var prior *learn.Prior
	if entry := e.current.Load().entries[row.Entry]; entry != nil && !row.CutByLimit {
		prior = new(router.Prior(entry))
	}
	e.explorer.Graded(time.Now())
	return e.learner.Grade(ctx, row.ID, prior, source, score)
}
