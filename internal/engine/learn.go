package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"osr/catalogue"
	"osr/internal/explore"
	"osr/internal/learning"
	"osr/internal/wire"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// explore now and then puts another entry first, to learn about it.
func (x *exchange) explore(explorer *explore.Explorer) {
	ranked := x.decision.Ranked
	// A trial never breaks into a conversation, nor goes to a lesser entry under attack.
	inConversation := x.history.Last.Entry != "" || x.query.Pinned != "" || x.request.InToolLoop()
	if x.route != ledger.Routed || inConversation || x.query.Injection || x.learner.Frozen() || x.setup.Config.Explore == 0 {
		return
	}
	options := make([]explore.Option, 0, len(ranked))
	for _, c := range ranked {
		if c.Standing != ranked[0].Standing {
			break
		}
		options = append(options, explore.Option{
			Entry: c.Entry.ID, Score: c.Score, QualityWeight: x.decision.Weights.Quality, CostUSD: c.Cost.Dollars(), Prediction: c.Prediction,
		})
	}
	if i := explorer.Pick(x.began, x.setup.Config.Explore, options); i > 0 {
		trial := ranked[i]
		copy(ranked[1:], ranked[:i])
		ranked[0], x.route = trial, ledger.Trial
	}
}

// observations returns what the attempts showed of their entries, for the log.
func (x *exchange) observations() ([]ledger.Outcome, error) {
	var seen []learn.Outcome
	for _, a := range x.tried {
		o := learn.Outcome{Prior: router.Prior(a.entry), Observed: true, Failed: a.failure != nil}
		if a.failure != nil && !a.failure.EntrysFault() || a.cutByLimit() {
			continue // The request, or a limit of osr's, was at fault.
		}
		if a.failure == nil {
			o.Latency, o.Defective = a.latency, a.defect != ""
			if a.answer.Usage != nil && a.answer.Finish != wire.Cut {
				o.OutputTokens = a.usage.Output / max(x.request.Size.Answers, 1)
			}
		}
		// Repeats of a failing entry are one piece of evidence, not several.
		if !o.Failed || !slices.ContainsFunc(seen, func(s learn.Outcome) bool { return s.Prior.Entry == a.entry.ID }) {
			seen = append(seen, o)
		}
	}
	if len(seen) == 0 || x.call.parent != nil {
		return nil, nil
	}
	outcome, err := learning.Calls(x.receipt.RequestID, x.began, seen)
	return []ledger.Outcome{outcome}, err
}

// learn notes what the next requests need to know, and has a sample of the answers graded.
func (x *exchange) learn(answered bool) {
	if x.isRouted() {
		x.explorer.Spent(x.receipt.Cost.Dollars(), x.route == ledger.Trial)
	}
	if x.served != nil && x.call.parent == nil {
		x.ledger.Charge(x.call.Key, x.call.Terms, x.served.usage.Input+x.served.usage.Output-x.query.Size.Input)
	}
	// A judge at work beside a loop's next step would spend from the same cap.
	if answered && !x.call.Own && (x.call.step == nil || x.served.answer.ToolCalls == nil) {
		x.judgeSample()
	}
}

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
