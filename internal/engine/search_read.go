package engine

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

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

// ReadDocument returns lines of a document, and credits the search that led to it.
// call.Body, which may be nil, is laid over the lookup. A read has no row in the ledger.
func (e *Engine) ReadDocument(ctx context.Context, call Call, l Lookup) (folder.Page, error) {
	c, opened, err := e.browse(call, &l)
	if err != nil {
		return folder.Page{}, err
	}
	page, err := opened.Read(l.Path, l.Offset, l.Limit)
	if err != nil {
		return folder.Page{}, documentError(err)
	}
	if err := e.NoteRead(ctx, call.Key, search.ClientName(l.Client, call.Header), c.ID, page.Path); err != nil {
		e.log.Warn("a read teaches nothing, since the ledger cannot be written", "error", err)
	}
	return page, nil
}

// ListDocuments lists the documents under a path. It takes its arguments as ReadDocument does.
func (e *Engine) ListDocuments(call Call, l Lookup) (folder.Listing, error) {
	_, opened, err := e.browse(call, &l)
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
func (e *Engine) browse(call Call, l *Lookup) (*configs.Corpus, *corpus.Corpus, error) {
	x := e.newExchange(call)
	setup := x.snapshot()
	options, err := search.ReadRow(call.Body, call.Header, l)
	if err != nil {
		return nil, nil, err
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
	if err := x.decide(e.learner.State()); err != nil {
		return nil, nil, err
	}
	opened, err := e.searching.library.Open(setup.Config, c)
	if err != nil {
		return nil, nil, noEntryAvailable(err.Error())
	}
	return c, opened, nil
}

func documentError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return &wire.Error{Status: http.StatusNotFound, Code: "document_not_found", Param: "path", Message: err.Error()}
	}
	return wire.Errorf(http.StatusBadRequest, "invalid_request", "%v", err)
}
