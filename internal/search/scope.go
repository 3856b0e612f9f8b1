package search

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/suggest"
	"osr/internal/wire"
)

// freshCues are words that ask about the world as it is now.
var freshCues = regexp.MustCompile(`(?i)\b(latest|newest|today|tonight|yesterday|right now|breaking|news|this (week|month|year)|current(ly)?)\b`)

// NeedsFresh reports whether a query seems to need fresher results than a corpus has.
func NeedsFresh(query string) bool { return freshCues.MatchString(query) }

// Staleness is the share of its quality that a corpus keeps for a query that needs fresh
// results. It is low enough that the usual price of an outside search does not outweigh it.
const Staleness = 0.25

// A Scope is the entries among which a search is routed.
type Scope struct {
	// Corpus is nil if only outside searches can answer.
	Corpus *configs.Corpus
	// Outside lists the outside searches, if the query needs one.
	Outside []string
	// Named is the entry that the client asked for, or "".
	Named string
	Shape corpus.Shape
	// onlyGrep says that no other method could honour the query's syntax.
	onlyGrep bool
}

// Scope works out where a request that has been read may go. Its errors are *wire.Error.
func (r *Request) Scope(config *configs.Config) (*Scope, error) {
	query := r.CorpusQuery()
	s := &Scope{Shape: query.Shape(), onlyGrep: r.Syntax != ""}
	id, isMethod := r.Corpus, slices.Contains(corpus.Methods(), corpus.Method(r.Method))
	_, isOutside := config.SearchAPIs[r.Method]
	if of, method := MethodOf(config, r.Method); of != nil && (id == "" || id == of.ID) {
		id, r.Method, isMethod = of.ID, string(method), true
	} else if r.Method != Auto && !isMethod && !isOutside {
		known := slices.Concat([]string{Auto}, suggest.Strings(corpus.Methods()), slices.Sorted(maps.Keys(config.SearchAPIs)))
		return nil, wire.Invalid("method", "cannot be %.100q; %s", r.Method, suggest.Fix(r.Method, known))
	}

	// Words alone never send away a query that names a corpus.
	fresh := r.Corpus == "" && (len(config.Corpora) == 0 || NeedsFresh(r.Query))
	if r.Fresh != nil {
		fresh = *r.Fresh
	}
	if !isMethod && (isOutside || fresh && !s.onlyGrep && r.Path == "") {
		s.Outside = slices.Sorted(maps.Keys(config.SearchAPIs))
	}
	// The only corpus goes without saying, unless the client asks for an outside search in so many words.
	if id != "" || len(s.Outside) == 0 || len(config.Corpora) == 1 && !isOutside && r.Fresh == nil {
		var err error
		if s.Corpus, err = Find(config, id); err != nil {
			return nil, err
		}
	}
	if isMethod {
		s.Named = s.Corpus.ID + "/" + r.Method
	} else if isOutside {
		s.Named = r.Method
	}
	if s.onlyGrep && r.Method != Auto && r.Method != string(corpus.Grep) {
		return nil, wire.Invalid("syntax", "is for grep alone; leave it out, or the method")
	}
	return s, nil
}

// Find returns the corpus with that id or, for "", the only one. Its error is a *wire.Error.
func Find(config *configs.Config, id string) (*configs.Corpus, error) {
	switch found := config.Corpus(id); {
	case found != nil:
		return found, nil
	case id == "" && len(config.Corpora) == 1:
		return &config.Corpora[0], nil
	case id == "" && len(config.Corpora) > 1:
		return nil, wire.Invalid("corpus", "is required; %s", suggest.Fix("", config.CorpusIDs()))
	}
	err := wire.Errorf(wire.CorpusNotFound, "unknown corpus %.100q; %s", id, suggest.Fix(id, config.CorpusIDs()))
	err.Param = "corpus"
	if len(config.Corpora) == 0 {
		err.Message = "the configuration has no corpus; add one, such as corpora: [{id: docs, path: ./docs}]"
	}
	return nil, err
}

// MethodOf returns the corpus and the method that an entry stands for, or nil if no corpus brought it.
func MethodOf(config *configs.Config, entry string) (*configs.Corpus, corpus.Method) {
	for _, method := range corpus.Methods() {
		if id, ok := strings.CutSuffix(entry, "/"+string(method)); ok {
			return config.Corpus(id), method
		}
	}
	return nil, ""
}

// Prior returns the chance that an entry answers the query well, before
// anything is learned, or false if the entry is not in the scope.
func (s *Scope) Prior(config *configs.Config, e *catalogue.Entry) (float64, bool) {
	of, method := MethodOf(config, e.ID)
	switch {
	case of == nil:
		return e.Quality, slices.Contains(s.Outside, e.ID)
	case of != s.Corpus || s.onlyGrep && method != corpus.Grep:
		return 0, false
	}
	return Fit(s.Shape, method), true
}

// Fit is how well a method suits a shape of query. Exact words go up the methods
// from the cheapest. For the rest, fusing words and meaning beats either alone.
func Fit(shape corpus.Shape, method corpus.Method) float64 {
	if shape == corpus.Exact || shape == corpus.Pattern {
		return map[corpus.Method]float64{corpus.Grep: 0.85, corpus.FTS: 0.76, corpus.Hybrid: 0.74, corpus.Vector: 0.6}[method]
	}
	return map[corpus.Method]float64{corpus.Hybrid: 0.85, corpus.Vector: 0.75, corpus.FTS: 0.74, corpus.Grep: 0.65}[method]
}
