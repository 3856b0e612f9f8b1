package eval

import (
	"osr/internal/engine"
	"osr/router/learn"
)

// A gateway decides on rows as it would on requests, and calls nobody. It is safe for concurrent use.
// Tests put one with simple arithmetic in the place of *engine.Setup.
type gateway interface {
	// Route says where a request would go. A refusal is not an error.
	Route(q engine.Question, learned *learn.State) (*engine.Explanation, error)
	// Guard puts a row's text through the guard of a key.
	Guard(row []byte, key string) (*engine.Screening, error)
}
