// Package search holds what the engine needs to route a search: the request and
// its answer, the open corpora and outside searches, and what to expect of each entry.
package search

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"osr/guard"
	"osr/internal/corpus"
	"osr/internal/corpus/document"
	"osr/internal/suggest"
	"osr/internal/tokens"
	"osr/internal/wire"
	"osr/router"
	"osr/router/learn"
)

// Auto leaves the method, or the delivery, to the router.
const Auto = "auto"

const longestQuery, longestName = 32 << 10, 100

// A Request is a search as a client asks for it. Only Query is required.
type Request struct {
	Query  string `json:"query"`
	Corpus string `json:"corpus"`
	// Method is Auto, a method of the corpus, or the id of an entry.
	Method string `json:"method"`
	// Fresh says whether an outside search is wanted. If nil, the query's words tell.
	Fresh    *bool    `json:"fresh"`
	Delivery Delivery `json:"delivery"`
	// Client and Model say who is searching: the harness, and the model that it runs.
	Client string `json:"client"`
	Model  string `json:"model"`

	// The rest is as in corpus.Query.
	Top        int           `json:"top"`
	Since      document.Day  `json:"since"`
	Until      document.Day  `json:"until"`
	Path       string        `json:"path"`
	Among      []string      `json:"-"`
	Excerpts   int           `json:"excerpts"`
	Whole      bool          `json:"whole"`
	Syntax     corpus.Syntax `json:"syntax"`
	IgnoreCase bool          `json:"ignore_case"`
	Context    int           `json:"context"`
}

// Read lays a JSON row, which may be nil, over r. It checks the result, fills in
// its defaults and returns its view. Its errors are *wire.Error.
func (r *Request) Read(row []byte, header http.Header) (*wire.View, error) {
	if r.Fresh != nil {
		r.Fresh = new(*r.Fresh) // The row must not write to the caller's.
	}
	options, err := ReadRow(row, header, r)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, err
	}
	// A program that only wants hits must not be handed pointers.
	if r.Delivery == "" && r.Client+r.Model == "" {
		r.Delivery = Inline
	}
	r.Query = norm.NFC.String(r.Query) // As documents are.
	r.Method, r.Delivery = cmp.Or(r.Method, Auto), cmp.Or(r.Delivery, Auto)
	r.Client, r.Model = ClientName(r.Client, header), document.Clip(r.Model, longestName)
	return &wire.View{
		Model: Auto, Options: options,
		Texts:    []guard.Text{{Role: guard.User, Content: r.Query}},
		Places:   []wire.Place{{Message: -1, Field: "query"}},
		Messages: []learn.Message{{Role: string(guard.User), Text: r.Query}},
		Size:     router.Size{Input: tokens.Estimate(r.Query), TextBound: len(r.Query)},
	}, nil
}

// ClientName is the name that a client gave itself or else the product in its User-Agent, without a version.
func ClientName(given string, header http.Header) string {
	product, _, _ := strings.Cut(header.Get("User-Agent"), "/")
	return document.Clip(cmp.Or(given, product), longestName)
}

// ReadRow decodes a row, which may be nil, into fields, and returns osr's
// options: from the headers, the row's "osr" object and the row itself.
func ReadRow(row []byte, header http.Header, fields any) (options wire.Options, err error) {
	if err := options.ReadHeaders(header); err != nil || row == nil {
		return options, err
	}
	if err := wire.CheckObject(row); err != nil {
		return options, err
	}
	var mismatch *json.UnmarshalTypeError
	if err := json.Unmarshal(row, fields); errors.As(err, &mismatch) {
		want := map[reflect.Kind]string{reflect.String: "a string", reflect.Int: "a whole number", reflect.Bool: "true or false"}
		return options, wire.Invalid(mismatch.Field, "must be %s", want[mismatch.Type.Kind()])
	} else if err != nil {
		return options, wire.Invalid("the request", "is not valid: %v", err)
	}
	loose := gjson.GetBytes(row, "{"+strings.Join(wire.OptionKeys(), ",")+"}")
	if err := options.ReadObject("osr", loose); err != nil {
		return options, err
	}
	return options, options.ReadObject("osr", gjson.GetBytes(row, "osr"))
}

func (r *Request) check() (err error) {
	if strings.TrimSpace(r.Query) == "" || len(r.Query) > longestQuery {
		return wire.Invalid("query", "is required, as a text of at most %d bytes", longestQuery)
	}
	for _, n := range []struct {
		name        string
		value, most int
	}{{"top", r.Top, 1000}, {"excerpts", r.Excerpts, 100}, {"context", r.Context, 100}} {
		if n.value < 0 || n.value > n.most {
			return wire.Invalid(n.name, "must be a whole number from 0 to %d", n.most)
		}
	}
	if r.Since, err = document.ParseDay(string(r.Since)); err != nil {
		return wire.Invalid("since", "is not valid: %v", err)
	}
	if r.Until, err = document.ParseDay(string(r.Until)); err != nil {
		return wire.Invalid("until", "is not valid: %v", err)
	}
	if r.Until != "" && r.Since > r.Until {
		return wire.Invalid("since", "is after until; swap them")
	}
	return cmp.Or(oneOf("syntax", r.Syntax, corpus.Literal, corpus.Regexp), oneOf("delivery", r.Delivery, Inline, Pointers, Auto))
}

func oneOf[S ~string](name string, value S, known ...S) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return wire.Invalid(name, "cannot be %.40q; %s", value, suggest.Fix(string(value), suggest.Strings(known)))
}

// CorpusQuery returns the request as a corpus takes it.
func (r *Request) CorpusQuery() corpus.Query {
	return corpus.Query{
		Text: r.Query, Top: cmp.Or(r.Top, corpus.DefaultTop), Since: r.Since, Until: r.Until, Path: r.Path, Among: r.Among,
		Excerpts: r.Excerpts, Whole: r.Whole, Syntax: r.Syntax, IgnoreCase: r.IgnoreCase, Context: r.Context,
	}
}
