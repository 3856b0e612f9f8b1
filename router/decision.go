package router

import (
	"encoding/json"

	"osr/catalogue"
	"osr/router/learn"
)

// A Decision says which entries may serve a request, in which order, and why.
type Decision struct {
	// Ranked holds the entries to try, best first. It is empty if none may serve.
	Ranked   []Candidate `json:"ranked"`
	Excluded []Exclusion `json:"excluded"`
	// Rules names the rules that matched the request.
	Rules []string `json:"rules"`
	// MovedBy names the rule that excluded the entry that would otherwise have served.
	MovedBy string  `json:"moved_by,omitempty"`
	Weights Weights `json:"weights"` // As applied, with a sum of 1.

	request *Request
	cap     *Rule // The matching rule with the lowest MaxCost.
}

// Entry returns the chosen entry, or nil if none may serve or none fits.
func (d *Decision) Entry() *catalogue.Entry {
	if len(d.Ranked) == 0 || d.Ranked[0].Standing.Unfit {
		return nil
	}
	return d.Ranked[0].Entry
}

// A Candidate is a permitted entry with its score.
type Candidate struct {
	Entry *catalogue.Entry
	// Score is the sum of Parts.
	Score float64
	Parts Parts
	// Prediction and Cost are what the entry is expected to do with this request.
	Prediction learn.Prediction
	Cost       catalogue.Money
	Standing   Standing
}

// Parts are the weighted terms of a score. Cost and Speed are never positive.
type Parts struct {
	Quality float64 `json:"quality"`
	Cost    float64 `json:"cost"`
	Speed   float64 `json:"speed"`
	Safety  float64 `json:"safety"`
}

// Standing holds what places a candidate in the ranking before its score does.
type Standing struct {
	// Unfit means that it is too unlikely to be relevant. It is ranked, but never chosen.
	Unfit bool `json:"unfit,omitempty"`
	// Masked means that it may serve only with the personal data masked.
	Masked bool `json:"masked,omitempty"`
	// Ailing means that its breaker has tripped.
	Ailing bool `json:"ailing,omitempty"`
	// Pinned means that it began the tool loop that the request continues.
	Pinned bool `json:"pinned,omitempty"`
	// Unproven means that the catalogue does not say whether it can do what the request needs.
	Unproven bool `json:"unproven,omitempty"`
}

// demerit orders standings: the lower, the earlier in the ranking.
func (s Standing) demerit() int {
	demerit := 0
	for _, against := range [...]bool{s.Unfit, s.Masked, s.Ailing, !s.Pinned, s.Unproven} {
		demerit *= 2
		if against {
			demerit++
		}
	}
	return demerit
}

// MarshalJSON writes the candidate with its entry's id in place of the entry.
func (c Candidate) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Entry        string          `json:"entry"`
		Score        float64         `json:"score"`
		Parts        Parts           `json:"parts"`
		Quality      float64         `json:"quality"`
		Uncertainty  float64         `json:"uncertainty"`
		Cost         catalogue.Money `json:"cost_usd"`
		OutputTokens int             `json:"output_tokens"`
		Seconds      float64         `json:"seconds"`
		Safety       float64         `json:"safety"`
		Standing
	}{
		c.Entry.ID, c.Score, c.Parts, c.Prediction.Quality, c.Prediction.Uncertainty, c.Cost,
		int(c.Prediction.OutputTokens), c.Prediction.Seconds, c.Entry.Safety, c.Standing,
	})
}

// An Exclusion says why an entry may not serve.
type Exclusion struct {
	Entry string `json:"entry"`
	// Rule is a rule's name or, if Unable, what the entry lacks: a capability, "context_window" or "api".
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Unable bool   `json:"unable,omitempty"`
}
