package engine

import (
	"context"
	"errors"
	"io/fs"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/corpus/folder"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/router/learn"
)

// A Lookup asks for a part of a document, or of a listing. Offset and Limit are as package folder takes them.
type Lookup struct {
	Corpus string `json:"corpus"`
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
	// Client is the harness, as its searches named it.
	Client string `json:"client"`
}

// A Page is lines of a document that have passed the guard.
type Page struct {
	folder.Page
	corpus.Ruling
}

// ReadDocument returns lines of a document, and credits the search that led to it. call.Body, which may be
// nil, is laid over the lookup. Like the tool, a read has a row in the ledger only if the guard had work to do.
func (e *Engine) ReadDocument(ctx context.Context, call Call, l Lookup) (Page, error) {
	x := e.newExchange(call)
	page, err := x.readDocument(ctx, l)
	if err != nil {
		return Page{}, err
	}
	t := (&toolSession{exchange: x}).newToolCall("read")
	ruling := t.screenRetrieved(ctx, &page.Text)[0]
	if ruling.WithheldFor != nil {
		page.Text = ""
	}
	t.notable = t.foundAny() || t.spent > 0
	if err := t.recordCall(nil); err != nil {
		return Page{}, err
	}
	return Page{page, ruling}, nil
}

// readDocument leaves the guard to its caller.
func (x *exchange) readDocument(ctx context.Context, l Lookup) (folder.Page, error) {
	c, opened, err := x.browse(&l)
	if err != nil {
		return folder.Page{}, err
	}
	if l.Path == "" {
		return folder.Page{}, wire.Invalid("path", "is required: that of a hit, or one from a listing")
	}
	page, err := opened.Read(l.Path, l.Offset, l.Limit)
	if err != nil {
		return folder.Page{}, documentError(err)
	}
	if err := x.noteRead(ctx, x.call.Key, search.ClientName(l.Client, x.call.Header), c.ID, page.Path); err != nil {
		x.log.Warn("a read teaches nothing, since the ledger cannot be written", "error", err)
	}
	return page, nil
}

// ListDocuments lists the documents under a path. It takes its arguments as ReadDocument does.
func (e *Engine) ListDocuments(call Call, l Lookup) (folder.Listing, error) {
	_, opened, err := e.newExchange(call).browse(&l)
	if err != nil {
		return folder.Listing{}, err
	}
	listing, err := opened.List(l.Path, l.Offset, l.Limit)
	if err != nil {
		return folder.Listing{}, documentError(err)
	}
	return listing, nil
}

// browse opens a corpus for a caller whom the rules would let search it in some way.
func (x *exchange) browse(l *Lookup) (*configs.Corpus, *corpus.Corpus, error) {
	setup, call := x.snapshot(), x.call
	options, err := search.ReadRow(call.Body, call.Header, l)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case l.Offset < 0:
		return nil, nil, wire.Invalid("offset", "must be a whole number of 0 or more")
	case l.Limit < 0:
		return nil, nil, wire.Invalid("limit", "must be a whole number of 0 or more")
	}
	c, err := search.Find(setup.Config, l.Corpus)
	if err != nil {
		return nil, nil, err
	}
	if x.plan, err = setup.planSearch(&wire.View{Model: search.Auto, Options: options}, call, c); err != nil {
		return nil, nil, err
	}
	x.query.Expect = func(entry *catalogue.Entry, p learn.Prediction) (learn.Prediction, bool) {
		of, _ := search.MethodOf(setup.Config, entry.ID)
		return p, of == c
	}
	if err := x.admit(); err != nil {
		return nil, nil, err
	}
	x.screen()
	if err := x.decide(x.learner.State()); err != nil {
		return nil, nil, err
	}
	opened, err := x.searching.library.Open(setup.Config, c)
	if err != nil {
		return nil, nil, wire.Errorf(wire.NoEntryAvailable, "%v", err)
	}
	return c, opened, nil
}

func documentError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return wire.Errorf(wire.DocumentNotFound, "%v", err).At("path")
	}
	return wire.Errorf(wire.InvalidRequest, "%v", err)
}
