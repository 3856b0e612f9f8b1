package ledger

import (
	"cmp"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"osr/catalogue"
)

// A Route says how a request came to its entry.
type Route string

// The routes. Only Routed and Trial requests can save money.
const (
	// Routed requests left the choice to osr.
	Routed Route = "routed"
	// Trial requests were routed, but not to the best entry, in order to learn about another.
	Trial Route = "trial"
	// Named requests named their entry.
	Named Route = "named"
	// Forced requests named an entry that a rule forbade.
	Forced Route = "forced"
	// Observed requests named their entry, while osr noted what it would have chosen.
	Observed Route = "observed"
	// Own requests are osr's, such as a judge's. Their cost counts against the savings.
	Own Route = "own"
)

// A Request is one row of the ledger.
type Request struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Parent is the request on whose behalf osr made this one.
	Parent string         `json:"parent,omitempty"`
	Kind   catalogue.Kind `json:"kind"`
	Key    string         `json:"key"`
	Tag    string         `json:"tag"`
	Model  string         `json:"model"` // As the client asked for it.
	Route  Route          `json:"route"`
	// MovedBy is the rule that excluded the entry that would otherwise have served.
	MovedBy string `json:"moved_by,omitempty"`
	Task    string `json:"task,omitempty"`

	// Entry answered, or began to. It is "" if none did.
	Entry    string `json:"entry"`
	Provider string `json:"provider"`
	Region   string `json:"region"`
	OnPrem   bool   `json:"on_prem"`

	// Status is the HTTP status that tells how it ended, even if a stream had begun under 200.
	Status       int    `json:"status"`
	Error        string `json:"error,omitempty"` // The error's code.
	Stream       bool   `json:"stream"`
	CompletionID string `json:"completion_id,omitempty"`

	// Usage is that of the answer. Each attempt has its own.
	catalogue.Usage
	// Cost is that of all attempts together.
	Cost catalogue.Money `json:"cost_usd"`
	// Baseline is what the request would have cost without osr, on BaselineEntry.
	Baseline      catalogue.Money `json:"baseline_usd"`
	BaselineEntry string          `json:"baseline_entry"`
	// BaselineKnown says that an alias or the configuration names BaselineEntry. Otherwise the ceiling stands in.
	BaselineKnown bool `json:"baseline_known"`
	// Ceiling is what the answer's tokens cost on the catalogue's most expensive model, CeilingEntry.
	Ceiling      catalogue.Money `json:"ceiling_usd"`
	CeilingEntry string          `json:"ceiling_entry"`
	// Alternative is their cost on AlternativeEntry: the entry that routing would
	// have chosen for an Observed request, or that a Forced one named.
	Alternative      catalogue.Money `json:"alternative_usd,omitempty"`
	AlternativeEntry string          `json:"alternative_entry,omitempty"`
	// Estimated says that some tokens went unreported or that a price is a guess.
	Estimated bool    `json:"estimated"`
	LatencyMS float64 `json:"latency_ms"`
	// KeptOut estimates the tokens that osr's tools kept out of a model's context. It is negative if some were read after all.
	KeptOut int `json:"kept_out_tokens,omitempty"`
	// Grade is the latest score of the answer, or nil. It is filled in on reading.
	Grade *float64 `json:"grade,omitempty"`

	Detail
	// Unseen is what calls that timed out or broke off may have cost beyond
	// Cost. It stays charged to the key's budget, and is not stored in the row.
	Unseen catalogue.Money `json:"-"`
	// Features is what the router read from the prompt, kept because feedback comes without it.
	Features []byte `json:"-"`
	// Messages is the request's messages as JSON. It is empty unless capture is on.
	Messages string `json:"-"`
}

// NewRequestID returns an id that nobody can guess. It starts with the time, so that the index
// of ids grows at its end, where a write finds its page in the cache however large the ledger.
func NewRequestID(now time.Time) string {
	var id [20]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16)
	rand.Read(id[6:])
	return "req_" + base32.HexEncoding.EncodeToString(id[:])
}

// Detail explains a request. It holds none of the request's text.
type Detail struct {
	Attempts []Attempt `json:"attempts"`
	// Rules names the rules that applied.
	Rules    []string  `json:"rules"`
	Findings []Finding `json:"findings,omitempty"`
	// Ranked holds the best few candidates.
	Ranked   []Score     `json:"ranked,omitempty"`
	Excluded []Exclusion `json:"excluded,omitempty"`
	// OutputLimit is the limit on the answer's tokens, if osr set or lowered it.
	OutputLimit int `json:"output_limit,omitempty"`
	// CutByLimit says that the answer ran into that limit.
	CutByLimit bool `json:"cut_by_limit,omitempty"`
}

// An Attempt is one call of an entry.
type Attempt struct {
	Entry string `json:"entry"`
	// Region and OnPrem say where the entry was at the time.
	Region string `json:"region,omitempty"`
	OnPrem bool   `json:"on_prem,omitempty"`
	// Outcome is "ok" or the cause of its failure.
	Outcome string `json:"outcome"`
	Detail  string `json:"detail,omitempty"`
	Masked  bool   `json:"masked,omitempty"`
	catalogue.Usage
	Cost         catalogue.Money `json:"cost_usd"`
	Estimated    bool            `json:"estimated,omitempty"`
	LatencyMS    float64         `json:"latency_ms"`
	FirstTokenMS float64         `json:"first_token_ms,omitempty"`
}

// A Finding is what the guard found in one place, without the value.
type Finding struct {
	// Type is a type of personal data, or Injection.
	Type string `json:"type"`
	// Message is the index of the message, or -1 for a field outside the messages.
	Message int `json:"message"`
	// List is the API's name for its messages, unless that is "messages".
	List  string `json:"list,omitempty"`
	Field string `json:"field,omitempty"`
	Count int    `json:"count"`
	// Quiet findings triggered nothing.
	Quiet bool `json:"quiet,omitempty"`
}

// A Score is a candidate's score and the weighted terms that it is the sum of.
type Score struct {
	Entry   string  `json:"entry"`
	Score   float32 `json:"score"`
	Quality float32 `json:"quality"`
	Cost    float32 `json:"cost"`
	Speed   float32 `json:"speed"`
	Safety  float32 `json:"safety"`
}

// An Exclusion names the rule, or the lack, that kept an entry from serving.
type Exclusion struct {
	Entry string `json:"entry"`
	Rule  string `json:"rule"`
}

// Saved returns what the request saved. It is negative for a loss.
func (r *Request) Saved() catalogue.Money { return r.Baseline - r.Cost }

// MarshalJSON adds the amount saved to the request's fields.
func (r *Request) MarshalJSON() ([]byte, error) {
	type fields Request
	return json.Marshal(struct {
		*fields
		Saved catalogue.Money `json:"saved_usd"`
	}{(*fields)(r), r.Saved()})
}

// Place names the finding's field as an error's param would, such as messages[2].content.
func (f Finding) Place() string {
	if f.Message < 0 {
		return f.Field
	}
	return strings.TrimSuffix(fmt.Sprintf("%s[%d].%s", cmp.Or(f.List, "messages"), f.Message, f.Field), ".")
}

// String says what was found and where.
func (f Finding) String() string {
	if f.Quiet {
		return f.Type + " in " + f.Place() + ", which triggers nothing"
	}
	return f.Type + " in " + f.Place()
}

// String says where the attempt went and how it ended, such as "big (us, masked): timeout".
func (a Attempt) String() string {
	place := cmp.Or(a.Region, "region unknown")
	if a.OnPrem {
		place = "on-premises"
	}
	if a.Masked {
		place += ", masked"
	}
	return fmt.Sprintf("%s (%s): %s", a.Entry, place, a.Outcome)
}
