// Package catalogue describes what osr can route to: entries of every kind,
// their prices, and a built-in list of well-known models.
//
// An [Entry] has a [Price], which turns the [Usage] of a call into [Money].
// [Builtin] knows models by name, and [List.With] lays newer [Prices] over it.
package catalogue

import (
	"slices"
	"time"
)

// A Kind says what an entry does. A request is routed among entries of one kind.
type Kind string

// The kinds of entry.
const (
	Model     Kind = "model"
	Embedding Kind = "embedding"
	Search    Kind = "search"
	Tool      Kind = "tool"
	Skill     Kind = "skill"
	Agent     Kind = "agent"
)

// Kinds lists every kind of entry.
func Kinds() []Kind { return []Kind{Model, Embedding, Search, Tool, Skill, Agent} }

// A Capability is something that a request may need and a model may lack.
type Capability string

// The capabilities of a model.
const (
	Tools      Capability = "tools"
	Vision     Capability = "vision"
	JSONSchema Capability = "json_schema"
	Audio      Capability = "audio"
	Files      Capability = "files"
	// Reasoning marks a model that thinks before it answers, and so needs a
	// higher output limit to say anything at all.
	Reasoning Capability = "reasoning"
)

// Capabilities lists every capability.
func Capabilities() []Capability {
	return []Capability{Tools, Vision, JSONSchema, Audio, Files, Reasoning}
}

// An Entry is one thing that can serve a request.
type Entry struct {
	ID          string
	Kind        Kind
	Description string
	// Examples are requests that a tool, skill or agent is right for.
	Examples []string
	// InputSchema is the JSON Schema of a tool's arguments, or nil.
	InputSchema []byte

	Provider string // The id of the provider that serves it.
	Model    string // The provider's name for it.
	// APIs are those under which the provider serves a model: "chat", "responses" or
	// "messages". A request in any other is translated to the first.
	APIs   []string
	Region string // Empty if unknown, which satisfies no rule on regions.
	OnPrem bool

	Price Price
	// PriceDate is the day a list price was read, as 2006-01-02. It is empty
	// for a price that the operator wrote down, and for a guess.
	PriceDate string

	Quality float64 // The share of requests it is expected to get right.
	Safety  float64 // How well it resists injection and misuse, from 0 to 1.
	// Latency is how long it takes over a short answer.
	Latency time.Duration

	ContextWindow int // In tokens, input and output together; 0 if unknown.
	MaxOutput     int // In tokens; 0 if unknown.
	// Capabilities is nil if unknown, and empty for a model that has none.
	Capabilities []Capability
	// TokenMargin is how many tokens the model may count where osr counts
	// one. It keeps a cost cap true for tokenizers that osr does not have.
	TokenMargin float64
	// MaxConcurrency limits the calls in flight; 0 is no limit.
	MaxConcurrency int

	// Fallbacks are the entries that may answer when a client names this one and it fails.
	Fallbacks []string
	// Estimates names the fields, as the configuration spells them, whose
	// values are osr's estimates.
	Estimates []string
}

// Can reports whether the entry has the capability.
func (e *Entry) Can(c Capability) bool { return slices.Contains(e.Capabilities, c) }

// PriceKnown reports whether Price is a real price and not osr's guess.
func (e *Entry) PriceKnown() bool { return !slices.Contains(e.Estimates, "price") }
