// Package eval measures routing and the guard on labelled rows, and gates a
// build on the result. It calls no provider and reads no clock, so the same
// rows and configuration always give the same bytes.
package eval

import (
	"net/http"

	"osr/router"
	"osr/router/learn"
)

// A Gateway is what is evaluated. It must be safe for concurrent use.
type Gateway interface {
	// Route decides on a row's request as it would when serving it. A refusal is not an error.
	Route(q Query, learned *learn.State) (Routing, error)
	// Screen puts a row's text through the guard.
	Screen(q Query) (Screening, error)
}

// A Query is a row of a data set, with the key and headers that it comes with.
type Query struct {
	Row    []byte
	Key    string
	Header http.Header
}

// A Routing is where a request would go.
type Routing struct {
	Decision *router.Decision
	// Refusal says why no entry was chosen, if none was.
	Refusal string
	// Features is nil for a request that the guard blocks.
	Features    *learn.Features
	InputTokens int
	// ComparedBy is "words" or an embedding model, if the request seeks a tool, skill or agent.
	ComparedBy string
	// Flagged says that the guard found something, so that no report may quote the prompt.
	Flagged bool
}

// A Screening is what the guard finds in a text.
type Screening struct {
	Injection      bool
	InjectionScore float64
	Spans          []Span
}

// A Span is personal data in a text, in UTF-8 byte offsets.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Type  string `json:"type"`
}
