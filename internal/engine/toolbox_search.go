package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"osr/internal/corpus"
	"osr/internal/offload"
	"osr/internal/search"
	"osr/internal/tokens"
	"osr/internal/toolbox"
	"osr/internal/wire"
)

// toolTop is how many documents a tool returns unless told. A model pays for every one.
const toolTop = 5

func (t *toolCall) search(ctx context.Context, args toolbox.SearchArgs) (toolbox.Result, error) {
	if offload.IsPath(args.Path) {
		return t.grepStored(ctx, args.Path, corpus.Query{Text: args.Query})
	}
	return t.searchFor(ctx, search.Request{
		Query: args.Query, Corpus: args.Corpus, Path: args.Path, Method: args.Method, Delivery: cmp.Or(args.Delivery, search.Auto),
		Since: args.Since, Until: args.Until, Top: cmp.Or(args.Top, toolTop),
	})
}

func (t *toolCall) grep(ctx context.Context, args toolbox.GrepArgs) (toolbox.Result, error) {
	const most = 100
	request := search.Request{
		Query: args.Pattern, Corpus: args.Corpus, Path: args.Path, Method: string(corpus.Grep), Delivery: search.Inline, Syntax: corpus.Regexp,
		IgnoreCase: args.IgnoreCase, Context: min(max(args.Context, 0), most), Excerpts: min(max(args.Matches, 0), most),
	}
	if args.Literal {
		request.Syntax = corpus.Literal
	}
	if offload.IsPath(args.Path) {
		return t.grepStored(ctx, args.Path, request.CorpusQuery())
	}
	return t.searchFor(ctx, request)
}

func (t *toolCall) searchFor(ctx context.Context, request search.Request) (toolbox.Result, error) {
	answer, err := t.runSearch(ctx, t.onwardCall(), request)
	if err != nil {
		return toolbox.Result{}, err
	}
	return resultOf(answer), nil
}

func resultOf(answer *search.Answer) toolbox.Result {
	r := toolbox.OfHits(answer.Hits)
	r.Notes, r.OnPrem = append(r.Notes, answer.Notes...), answer.OnPrem
	if answer.Delivery == search.Pointers && len(answer.Hits) > 0 {
		r.Note("These are previews. Read a source, from its first line, for the whole passage.")
	}
	return r
}

// runSearch runs a search in the name of the session's harness and model, for which the router learns.
func (t *toolCall) runSearch(ctx context.Context, call Call, request search.Request) (*search.Answer, error) {
	request.Client, request.Model = t.session.client, t.session.model
	if only := t.session.call.Only; only != nil {
		request.Corpus = only.Corpus
		request.Method = only.Method
		request.Delivery = only.Delivery
		request.Client = "osr eval" // Under another name than its reads, which then teach nothing.
	}
	answer, receipt, err := (&searchExchange{exchange: t.newExchange(call), asked: request, forTool: true}).serve(ctx)
	t.charge(receipt)
	return answer, err
}

func (t *toolCall) grepStored(ctx context.Context, path string, query corpus.Query) (toolbox.Result, error) {
	stored, err := t.stored(ctx, path)
	if err != nil {
		return toolbox.Result{}, err
	}
	hits, err := stored.Grep(ctx, query)
	if errors.Is(err, corpus.ErrQuery) {
		err = wire.Invalid("pattern", "cannot be used: %v", err)
	}
	return t.readBack(stored, toolbox.OfHits(hits)), err
}

// readBack takes a part of a stored result off the tokens that were kept out.
func (t *toolCall) readBack(stored offload.Result, r toolbox.Result) toolbox.Result {
	t.keptOut -= tokens.Estimate(r.Plain())
	r.OnPrem = stored.OnPrem()
	return r
}

func (t *toolCall) lookup(args toolbox.PageArgs) Lookup {
	return Lookup{Corpus: args.Corpus, Path: args.Path, Offset: args.Offset, Limit: args.Limit, Client: t.session.client}
}

func (t *toolCall) readPage(ctx context.Context, args toolbox.PageArgs) (toolbox.Result, error) {
	if only := t.session.call.Only; only != nil {
		args.Corpus = only.Corpus
	}
	if !offload.IsPath(args.Path) {
		page, err := t.newExchange(t.onwardCall()).readDocument(ctx, t.lookup(args))
		return t.fromCorpus(args.Corpus, toolbox.OfPage(page)), err
	}
	stored, err := t.stored(ctx, args.Path)
	if err != nil {
		return toolbox.Result{}, err
	}
	page, err := stored.Read(args.Offset, args.Limit, t.setup.Config.Toolbox.OffloadTokens)
	if err != nil {
		return toolbox.Result{}, documentError(err)
	}
	t.bounded = true
	return t.readBack(stored, toolbox.OfPage(page)), nil
}

func (t *toolCall) list(_ context.Context, args toolbox.PageArgs) (toolbox.Result, error) {
	if corpora := t.setup.Config.Corpora; args.Corpus == "" && len(corpora) > 1 {
		r := toolbox.Result{Notes: []string{"Name one of these as corpus:"}}
		for _, c := range corpora {
			r.Note("- %s", strings.TrimSuffix(c.ID+": "+c.Description, ": "))
		}
		return r, t.admitAlone()
	}
	listing, err := t.ListDocuments(t.onwardCall(), t.lookup(args))
	return t.fromCorpus(args.Corpus, toolbox.OfListing(listing)), err
}

// fromCorpus marks a result as coming from a corpus. One that a reload has just brought may be on-premises, for all that the snapshot tells.
func (t *toolCall) fromCorpus(corpusID string, r toolbox.Result) toolbox.Result {
	c, err := search.Find(t.setup.Config, corpusID)
	r.OnPrem = err != nil || c.OnPrem
	return r
}
