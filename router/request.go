package router

import (
	"osr/catalogue"
	"osr/router/learn"
)

// A Request is all that the router knows about one request.
type Request struct {
	// Kind is the kind of entry that it needs. It is the one field that has to be set.
	Kind catalogue.Kind
	// Features come from learn.Read. If nil, they are those of an empty prompt.
	Features *learn.Features
	// Weights are DefaultWeights if they are all 0.
	Weights Weights
	// Named is the id of the entry that the client asked for, or "" to choose one.
	Named string

	// What rules match on.
	Key       string
	Header    map[string][]string // With canonical names, as in net/http.
	PII       []string            // The types of personal data found.
	Injection bool
	// Maskable says that all the personal data found can be masked.
	Maskable bool
	// Rules are the request's own, and apply on top of the router's.
	Rules []Rule

	// Needs excludes the entries that are known to lack any of these.
	Needs []catalogue.Capability
	Size  Size
	// Lacks says why else an entry cannot serve, even if it is named, or returns "". It may be nil.
	Lacks func(*catalogue.Entry) string
	// Expect corrects a prediction by what only the caller knows, or returns false
	// for an entry that the request does not concern at all. It may be nil.
	Expect func(*catalogue.Entry, learn.Prediction) (learn.Prediction, bool)
	// Fit returns the chance that a tool, skill or agent is relevant, which scales its
	// quality, and whether that is enough for it to be chosen. It may be nil.
	Fit func(*catalogue.Entry) (chance float64, fits bool)

	// Cached gives, by entry id, the input tokens in that entry's prompt cache.
	Cached map[string]int
	// Pinned is the entry in the middle of whose tool loop the request comes.
	Pinned string
	// Ailing reports whether an entry's breaker has tripped. It may be nil.
	Ailing func(*catalogue.Entry) bool
}

// Size is how large a request is and how large its answer may be, in tokens.
type Size struct {
	// Input is a quick estimate of the whole input.
	Input int
	// TextBound is a number that no tokenizer exceeds for the text.
	TextBound int
	// CountText counts the text closely. It is slow, so the router calls it
	// only near a cap, and it should remember its result. It may be nil.
	CountText func() int
	Images    int
	// Unbounded names a part of the request whose cost has no known limit.
	Unbounded string
	// LongCache says that the input may be written to a cache at up to twice its price.
	LongCache bool

	MaxOutput int // The client's limit for each answer; 0 if it gave none.
	Answers   int // How many answers the client asked for; 0 means 1.
}

func (s *Size) answers() int { return max(s.Answers, 1) }
