package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/explore"
	"osr/internal/habit"
	"osr/internal/provider"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/router"
)

// searching is what the engine keeps for searches.
type searching struct {
	library search.Library
	recent  search.Recent
	// explorer is their own, so that grades of searches earn no trials of models.
	explorer *explore.Explorer
}

// A searchExchange is the exchange of a search.
type searchExchange struct {
	*exchange
	asked  search.Request
	scope  *search.Scope
	caller habit.Setting
	answer search.Answer
	// embedded says that a method by meaning has had its turn. Whatever stopped it would stop the other.
	embedded bool
	// forTool says that a tool asks, which passes the hits through the guard itself.
	forTool bool
}

// Search serves a search: call.Body, which may be nil, laid over request. It
// always returns a receipt. Its error is a *wire.Error.
func (e *Engine) Search(ctx context.Context, call Call, request search.Request) (*search.Answer, *Receipt, error) {
	return (&searchExchange{exchange: e.newExchange(call), asked: request}).serve(ctx)
}

func (q *searchExchange) serve(ctx context.Context) (*search.Answer, *Receipt, error) {
	if err := q.read(); err != nil {
		return nil, &q.receipt, err
	}
	if err := q.admit(); err != nil {
		return nil, &q.receipt, err
	}

	// From here on every ending, a refusal too, has its row in the ledger.
	err := q.passGuard(ctx)
	if err == nil {
		err = q.choose()
	}
	if err == nil {
		q.explore(q.searching.explorer)
		err = q.escalate(ctx)
	}
	if err == nil {
		q.deliverHits(ctx)
	}
	if err := cmp.Or(q.record(err), err); err != nil {
		return nil, &q.receipt, err
	}
	q.rememberHits()
	return &q.answer, &q.receipt, nil
}

// read checks the request, and plans it among the entries of its scope.
func (q *searchExchange) read() error {
	setup := q.snapshot()
	view, err := q.asked.Read(q.call.Body, q.call.Header)
	if err != nil {
		return err
	}
	if q.scope, err = q.asked.Scope(setup.Config); err != nil {
		return err
	}
	view.Model = cmp.Or(q.scope.Named, search.Auto)
	if q.plan, err = setup.planSearch(view, q.call, q.scope.Corpus); err != nil {
		return err
	}
	q.caller = habit.Setting{Key: q.call.Key, Client: q.asked.Client, Model: q.asked.Model}
	q.query.Expect = q.expect
	return nil
}

// planSearch plans a request that concerns a corpus, or none, under that corpus's own rule.
func (s *Setup) planSearch(view *wire.View, call Call, c *configs.Corpus) (*plan, error) {
	p, err := s.newPlan(bridge.Of(&wire.Request{View: *view}), catalogue.Search, call)
	if err == nil {
		p.query.Rules = slices.Concat(p.query.Rules, corpusRules(c))
	}
	return p, err
}

func corpusRules(c *configs.Corpus) []router.Rule {
	if c == nil || !c.OnPrem {
		return nil
	}
	return []router.Rule{{Name: "corpus " + c.ID + " is on-premises", Require: router.Requirement{OnPrem: true}}}
}

// escalate goes down the ranking until an entry finds something. If none does, the last that ran has answered.
func (q *searchExchange) escalate(ctx context.Context) error {
	var setbacks setbacks
	for i := range q.decision.Ranked {
		candidate := &q.decision.Ranked[i]
		_, method := search.MethodOf(q.setup.Config, candidate.Entry.ID)
		if _, outside := q.setup.Config.SearchAPIs[candidate.Entry.ID]; !outside && method.Embeds() {
			if q.embedded {
				continue
			}
			q.embedded = true
		}
		var failure *provider.Failure
		switch err := q.try(ctx, candidate, method); {
		case ctx.Err() != nil:
			return hungUp()
		case errors.As(err, &failure):
			setbacks.note(candidate.Entry.ID, failure)
			q.note(candidate.Entry.ID + " could not search: " + failure.Detail)
		case err != nil || len(q.answer.Hits) > 0:
			return err
		}
	}
	if q.served == nil {
		return setbacks.error()
	}
	return nil
}

// try runs one entry. If another may still do better, the error is a *provider.Failure.
func (q *searchExchange) try(ctx context.Context, candidate *router.Candidate, method corpus.Method) error {
	a := &attempt{entry: candidate.Entry, began: time.Now()}
	api, outside := q.setup.Config.SearchAPIs[a.entry.ID]
	if err := q.Ready(); err != nil {
		return err
	}
	var err error
	if a.allowance, err = q.decision.Allow(a.entry, q.spent); err != nil {
		return overCap(err)
	}
	// Masking is for what leaves. A corpus has to be searched for the value itself.
	query := q.asked.CorpusQuery()
	if outside || candidate.Standing.Masked {
		a.encoding.Mask = q.mask(candidate)
		query.Text = q.quote(0, a.encoding.Mask)
	}

	var result corpus.Result
	if outside {
		result.Hits, err = q.searchOutside(ctx, a, api, query)
	} else {
		result, err = q.searchCorpus(ctx, method, query)
	}
	if err != nil && (!errors.As(err, &a.failure) || a.failure.Cause == passedOver) {
		return err
	}
	if err != nil && !outside {
		// The error may be a provider's, which can quote the query, and the ledger holds none of that.
		a.failure = &provider.Failure{Cause: provider.Unavailable, Detail: "its index or its embedding failed"}
	}
	q.settlePerCall(a)
	if err == nil {
		q.take(a, result, outside)
	}
	return err
}

// take makes an attempt's result the answer so far.
func (q *searchExchange) take(a *attempt, result corpus.Result, outside bool) {
	if q.served != nil {
		q.answer.Tried = append(q.answer.Tried, q.served.entry.ID)
	}
	if len(result.Hits) == 0 {
		a.defect = "found nothing"
	}
	q.served, q.receipt.Entry = a, a.entry.ID
	q.answer.Entry = a.entry.ID
	q.answer.Hits = append([]corpus.Hit{}, result.Hits...)
	q.answer.Corpus = ""
	q.answer.OnPrem = false
	if !outside {
		q.answer.Corpus, q.answer.OnPrem = q.scope.Corpus.ID, q.scope.Corpus.OnPrem
	}
	for _, note := range result.Notes {
		q.note(note)
	}
}

func (q *searchExchange) note(text string) {
	if !slices.Contains(q.answer.Notes, text) {
		q.answer.Notes = append(q.answer.Notes, text)
	}
}

func (q *searchExchange) searchCorpus(ctx context.Context, method corpus.Method, query corpus.Query) (corpus.Result, error) {
	var model corpus.Model
	opened, err := q.searching.library.Open(q.setup.Config, q.scope.Corpus)
	if err == nil && method.Embeds() {
		model, err = q.embeddingModel(q.scope.Corpus, q.setup.Config, q.exchange)
	}
	if err != nil {
		return corpus.Result{}, &provider.Failure{Cause: passedOver, Detail: err.Error()}
	}
	result, err := opened.Search(ctx, method, query, model)
	refusal, fromEmbedding := errors.AsType[*wire.Error](err)
	switch {
	case err == nil:
		return result, nil
	case fromEmbedding && refusal.Code == wire.BudgetExceeded:
		return result, refusal // A budget refuses; it never reroutes.
	case errors.Is(err, corpus.ErrQuery):
		return result, wire.Errorf(wire.InvalidRequest, "%v", err).At("query")
	case errors.Is(err, fs.ErrNotExist) && query.Path != "":
		return result, documentError(err)
	case errors.Is(err, corpus.ErrNoVectors):
		return result, &provider.Failure{Cause: passedOver, Detail: err.Error()}
	case fromEmbedding:
		return result, &provider.Failure{Cause: provider.Unavailable, Detail: err.Error()}
	}
	return result, &provider.Failure{Cause: badIndex, Detail: err.Error()}
}

func (q *searchExchange) searchOutside(ctx context.Context, a *attempt, api configs.SearchAPI, query corpus.Query) (hits []corpus.Hit, err error) {
	var outside search.Outside = &search.API{SearchAPI: api, Transport: q.connections.Transport(a.entry), MaxBody: q.setup.Config.MaxBody}
	if api.Server != "" {
		outside = &search.Tool{SearchAPI: api, Client: q.setup.listing.Server(api.Server)}
	}
	err = q.callOutside(ctx, a, func() error {
		hits, err = outside.Search(ctx, query)
		return err
	})
	return hits, err
}
