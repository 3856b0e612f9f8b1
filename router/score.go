package router

import (
	"osr/catalogue"
	"osr/router/learn"
)

// Cost and time are measured against yardsticks that depend on the request
// alone, so weights mean the same for a short question and a long agent turn,
// and adding an entry never reorders the others.
const (
	yardstickInputRate    = 3  // US dollars per million tokens.
	yardstickOutputRate   = 15 // Likewise.
	yardstickOutputTokens = 500
	yardstickSeconds      = 10
)

// score weighs what e is predicted to do with the request, given an output limit of osr's own.
func (d *Decision) score(e *catalogue.Entry, p learn.Prediction, limit int) Candidate {
	req, w := d.request, d.Weights
	if e.Kind != catalogue.Model {
		p.OutputTokens = 0
	}
	unfit := false
	if req.Fit != nil {
		chance, fits := req.Fit(e)
		p.Quality, unfit = p.Quality*chance, !fits && req.Named == ""
	}
	if req.Size.MaxOutput > 0 {
		p.OutputTokens = min(p.OutputTokens, float64(req.Size.MaxOutput))
	}
	if limit > 0 && p.OutputTokens > float64(limit) {
		// An answer that osr would have to cut short is less likely to be good.
		p.Quality *= float64(limit) / p.OutputTokens
		p.OutputTokens = float64(limit)
	}
	cost := e.Price.Cost(catalogue.Usage{
		Input:  req.Size.Input,
		Cached: req.Cached[e.ID],
		Output: int(p.OutputTokens*float64(req.Size.answers()) + 0.5),
	})
	yardstick := float64(req.Size.Input*yardstickInputRate+yardstickOutputTokens*yardstickOutputRate) / 1e6
	parts := Parts{
		Quality: w.Quality * p.Quality,
		Cost:    0 - w.Cost*cost.Dollars()/yardstick, // Subtracting keeps a free entry from showing -0.
		Speed:   0 - w.Speed*p.Seconds/yardstickSeconds,
		Safety:  w.Safety * e.Safety,
	}
	return Candidate{
		Entry:      e,
		Score:      parts.Quality + parts.Cost + parts.Speed + parts.Safety,
		Parts:      parts,
		Prediction: p,
		Cost:       cost,
		Standing: Standing{
			Unfit:    unfit,
			Ailing:   req.Ailing != nil && req.Ailing(e),
			Pinned:   e.ID == req.Pinned,
			Unproven: e.Capabilities == nil && len(req.Needs) > 0,
		},
	}
}
