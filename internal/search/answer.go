package search

import (
	"iter"

	"osr/internal/corpus"
	"osr/internal/tokens"
)

// A Delivery is the form in which hits reach the caller.
type Delivery string

// The deliveries.
const (
	// Inline hits hold their text.
	Inline Delivery = "inline"
	// Pointers are paths and lines with short previews, for the caller to read as it sees fit.
	Pointers Delivery = "pointers"
)

// An Answer is the result of a search.
type Answer struct {
	RequestID string `json:"request_id"`
	Entry     string `json:"entry"`
	// Corpus is "" for an outside search. OnPrem says that the hits must stay on the premises.
	Corpus   string       `json:"corpus,omitempty"`
	OnPrem   bool         `json:"on_prem,omitempty"`
	Delivery Delivery     `json:"delivery"`
	Hits     []corpus.Hit `json:"hits"`
	// Tokens estimates the hits as delivered, and Withheld the text that pointers left out.
	Tokens   int `json:"tokens"`
	Withheld int `json:"withheld_tokens,omitempty"`
	// Tried lists the entries that found nothing before Entry had its turn.
	Tried []string `json:"tried,omitempty"`
	// Notes say what the search could not do.
	Notes []string `json:"notes,omitempty"`
}

// Excerpts yields every excerpt of every hit.
func (a *Answer) Excerpts() iter.Seq[*corpus.Excerpt] {
	return func(yield func(*corpus.Excerpt) bool) {
		for i := range a.Hits {
			hit := &a.Hits[i]
			if !yield(&hit.Excerpt) {
				return
			}
			for j := range hit.More {
				if !yield(&hit.More[j]) {
					return
				}
			}
		}
	}
}

// Deliver puts the hits in the given form.
func (a *Answer) Deliver(d Delivery) {
	a.Delivery = d
	for e := range a.Excerpts() {
		if d == Pointers {
			a.Withheld, e.Text = a.Withheld+tokens.Estimate(e.Text), ""
		} else {
			e.Preview = ""
		}
	}
}

// CountTokens sets Tokens, once the hits are as the caller will get them.
func (a *Answer) CountTokens() {
	for _, hit := range a.Hits {
		a.Tokens += tokens.Estimate(hit.Path + string(hit.Date))
	}
	for e := range a.Excerpts() {
		a.Tokens += tokens.Estimate(e.Title + e.Preview + e.Text)
	}
}
