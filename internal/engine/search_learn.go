package engine

import (
	"context"
	"encoding/json"
	"time"

	"osr/catalogue"
	"osr/internal/corpus"
	"osr/internal/explore"
	"osr/internal/learning"
	"osr/internal/search"
	"osr/ledger"
	"osr/router/learn"
)

// expect tells the router which entries are in the search's scope, and how well each will do for this caller.
func (q *searchExchange) expect(e *catalogue.Entry, _ learn.Prediction) (learn.Prediction, bool) {
	prior, inScope := q.scope.Prior(q.setup.Config, e)
	if !inScope {
		return learn.Prediction{}, false
	}
	p := learn.Prediction{Seconds: e.Latency.Seconds()}
	p.Quality, p.Uncertainty, p.Evidence = q.learner.Habits().Expect(search.NewTrace(q.caller, e.ID, q.scope, "").Method, prior)
	if _, outside := q.setup.Config.SearchAPIs[e.ID]; outside && q.outsideHealth(e).Ailing(q.began) {
		p.Quality, p.Uncertainty = 0, 0
	} else if !outside && len(q.scope.Outside) > 0 {
		p.Quality, p.Uncertainty = search.Staleness*p.Quality, 0
	}
	return p, true
}

// expectOfAnyCorpus ranks the methods of every corpus as a search by a new caller would, for a question that names neither.
func (p *plan) expectOfAnyCorpus() {
	query := corpus.Query{}
	if n := len(p.request.Messages); n > 0 {
		query.Text = p.request.Messages[n-1].Text
	}
	shape, fresh := query.Shape(), search.NeedsFresh(query.Text) && len(p.setup.Config.SearchAPIs) > 0
	p.query.Expect = func(e *catalogue.Entry, prediction learn.Prediction) (learn.Prediction, bool) {
		if of, method := search.MethodOf(p.setup.Config, e.ID); of != nil {
			prediction.Quality = search.Fit(shape, method)
			if fresh {
				prediction.Quality *= search.Staleness
			}
		}
		return prediction, true
	}
}

// deliverHits shapes the answer as the client asked or, if it left that open, as has served it best.
func (q *searchExchange) deliverHits(ctx context.Context) {
	delivery := q.asked.Delivery
	if delivery == search.Auto {
		delivery = q.chooseDelivery()
	}
	q.answer.RequestID = q.receipt.RequestID
	q.answer.Deliver(delivery)
	if !q.forTool {
		q.screenHits(ctx, &q.answer)
	}
	q.answer.CountTokens()
	q.trace = search.NewTrace(q.caller, q.answer.Entry, q.scope, delivery)
	// Only a caller that can be handed pointers is taken to read through osr, so that its silence means something.
	q.trace.Hinted = q.asked.Delivery == search.Auto && q.answer.Corpus != "" && len(q.answer.Hits) > 0
}

func (q *searchExchange) chooseDelivery() search.Delivery {
	if q.answer.Corpus == "" {
		return search.Inline // osr cannot read an outside hit for the caller.
	}
	var options []explore.Option
	for _, d := range []search.Delivery{search.Inline, search.Pointers} {
		o := explore.Option{Entry: string(d), QualityWeight: 1}
		o.Score, o.Prediction.Uncertainty, _ = q.learner.Habits().Expect(search.NewTrace(q.caller, "", q.scope, d).Delivery, d.Prior())
		options = append(options, o)
	}
	if options[1].Score > options[0].Score {
		options[0], options[1] = options[1], options[0]
	}
	// One trial at a time, or a grade could not tell which change it was for.
	if q.route == ledger.Trial || q.learner.Frozen() {
		return search.Delivery(options[0].Entry)
	}
	return search.Delivery(options[q.searching.explorer.Pick(q.began, q.setup.Config.Explore, options)].Entry)
}

// rememberHits lets a later read be credited to the search.
func (q *searchExchange) rememberHits() {
	q.searching.explorer.Spent(q.receipt.Cost.Dollars(), q.route == ledger.Trial)
	if q.answer.Corpus != "" && len(q.answer.Hits) > 0 {
		q.searching.recent.Add(q.began, q.receipt.RequestID, q.trace, q.answer.Corpus, q.answer.Hits)
	}
}

// addTrace completes a search's row, and returns what the search teaches by itself.
// osr claims no saving for a search: nobody can say what the client would have used.
func (x *exchange) addTrace(row *ledger.Request) (outcomes []ledger.Outcome, err error) {
	row.BaselineEntry = row.Entry
	row.Baseline = row.Cost
	row.BaselineKnown = false
	row.CeilingEntry = row.Entry
	row.Ceiling = row.Cost
	if x.trace == nil {
		return nil, nil
	}
	row.Features, err = json.Marshal(x.trace)
	if err != nil || !x.trace.Hinted {
		return nil, err
	}
	hint, err := learning.Hint(row.ID, x.began, x.trace.Hint())
	return []ledger.Outcome{hint}, err
}

func (e *Engine) gradeSearch(ctx context.Context, row *ledger.Request, score float64) error {
	trace, err := search.ReadTrace(row.Features)
	if err != nil {
		return err
	}
	e.searching.explorer.Graded(time.Now())
	return e.learner.GradeSearch(ctx, row.ID, learning.FromFeedback, score, trace.Feedback(score), trace.Hint())
}

// noteRead credits the search, if any, that lately showed a document to this key and client.
func (e *Engine) noteRead(ctx context.Context, key, client, corpusID, path string) error {
	past, rank := e.searching.recent.Find(time.Now(), key, client, corpusID, path)
	if rank == 0 {
		return nil
	}
	e.searching.explorer.Graded(time.Now())
	score, lessons := past.Trace.Read(rank)
	return e.learner.GradeSearch(ctx, past.RequestID, learning.FromRead, score, lessons, past.Trace.Hint())
}
