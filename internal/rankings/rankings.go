// Package rankings compares a gateway's entries by its own traffic, and reads what another gateway has published.
package rankings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/ledger"
	"osr/router/learn"
)

const (
	object  = "osr.rankings"
	version = 1
	// UsualDays is the period of public rankings. A shorter one would show when requests are made.
	UsualDays = 30
)

// Rankings is the body of GET /v1/rankings.
type Rankings struct {
	Object  string    `json:"object"`
	Version int       `json:"version"`
	Since   time.Time `json:"since,omitzero"`
	// Entries come by kind, and within it the most used first.
	Entries []Entry `json:"entries"`
}

// An Entry is how one entry has done.
type Entry struct {
	ID    string         `json:"id"`
	Kind  catalogue.Kind `json:"kind"`
	Model string         `json:"model"`
	// Price is nil where it is kept private.
	Price     *catalogue.Price `json:"price,omitempty"`
	PriceDate string           `json:"price_date,omitempty"`

	// Answers counts its whole answers in the period, and Share is their part of those of its kind.
	Answers int     `json:"answers"`
	Share   float64 `json:"share"`
	// LatencyMS is their mean time. ErrorRate is the share of the requests that it was tried for in which it failed a call.
	LatencyMS float64 `json:"latency_ms"`
	ErrorRate float64 `json:"error_rate"`
	// Estimate and Tasks are what the router believes now, whatever the period.
	learn.Estimate
	Tasks []learn.TaskSummary `json:"tasks"`

	*Private
}

// Private is what only an admin sees of an entry.
type Private struct {
	Provider     string          `json:"provider"`
	Region       string          `json:"region"`
	OnPrem       bool            `json:"on_prem"`
	PriceGuessed bool            `json:"price_guessed,omitempty"`
	Cost         catalogue.Money `json:"cost_usd"`
	// Health is "healthy", "ailing", "throttled", or "not_called" for an entry that osr only recommends.
	Health string `json:"health"`
}

// LastDays selects that many UTC days, of which today is the last.
func LastDays(days int) ledger.Filter {
	return ledger.Filter{Since: time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-days)}
}

// Of ranks the entries of the catalogue by the selected traffic.
func Of(ctx context.Context, e *engine.Engine, f ledger.Filter) (*Rankings, error) {
	s, err := e.Ledger().Summary(ctx, f, ledger.ByEntry, ledger.ByKind, ledger.ByFailure)
	if err != nil {
		return nil, err
	}
	r, statuses := &Rankings{Object: object, Version: version, Since: f.Since, Entries: []Entry{}}, e.Statuses()
	for _, entry := range e.Config().Entries {
		used, kind, status := s.Group(ledger.ByEntry, entry.ID), s.Group(ledger.ByKind, string(entry.Kind)), statuses[entry.ID]
		answers, failures := used.Requests-used.Failed, s.Group(ledger.ByFailure, entry.ID)
		tried := answers + failures.Requests - failures.Part(entry.ID).Requests // Those that it answered at a second call are in both.
		r.Entries = append(r.Entries, Entry{
			ID: entry.ID, Kind: entry.Kind, Model: entry.Model, Price: &entry.Price, PriceDate: entry.PriceDate,
			Answers: answers, Share: share(answers, kind.Requests-kind.Failed), LatencyMS: used.LatencyMS, ErrorRate: share(failures.Requests, tried),
			Estimate: status.Learned.Estimate, Tasks: status.Learned.Tasks,
			Private: &Private{entry.Provider, entry.Region, entry.OnPrem, !entry.PriceKnown(), used.Cost, health(status)},
		})
	}
	slices.SortStableFunc(r.Entries, func(a, b Entry) int {
		return cmp.Or(slices.Index(catalogue.Kinds(), a.Kind)-slices.Index(catalogue.Kinds(), b.Kind), b.Answers-a.Answers, cmp.Compare(b.Quality, a.Quality))
	})
	return r, nil
}

// Public returns the rankings that anybody may see: of entries in use, without spending, places, health or a negotiated price.
func Public(ctx context.Context, e *engine.Engine) (*Rankings, error) {
	r, err := Of(ctx, e, LastDays(UsualDays))
	if err != nil {
		return nil, err
	}
	r.Entries = slices.DeleteFunc(r.Entries, func(e Entry) bool { return e.Answers == 0 && e.Grades == 0 })
	for i := range r.Entries {
		entry := &r.Entries[i]
		entry.Private = nil
		if entry.PriceDate == "" {
			entry.Price = nil
		}
	}
	return r, nil
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, part, 1)) }

func health(s engine.Status) string {
	switch {
	case !s.Callable:
		return "not_called"
	case s.Throttled > 0:
		return "throttled"
	case s.Ailing:
		return "ailing"
	}
	return "healthy"
}

// Are reports whether data claims to be rankings.
func Are(data []byte) bool { return gjson.GetBytes(data, "object").Str == object }

// Qualities reads rankings, and returns the quality of each model that has grades.
// Without any, a figure is only the other gateway's own starting guess.
func Qualities(data []byte) (map[string]float64, error) {
	if found := gjson.GetBytes(data, "version").Int(); found > version {
		return nil, fmt.Errorf("the rankings have version %d, and this osr reads version %d; upgrade osr", found, version)
	}
	var r Rankings
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("the rankings are damaged: %w; fetch /v1/rankings again", err)
	}
	qualities, grades := map[string]float64{}, map[string]float64{}
	for _, e := range r.Entries {
		if e.Quality < 0 || e.Quality > 1 {
			return nil, fmt.Errorf("the rankings give %.100q a quality of %g, which is not from 0 to 1; fetch /v1/rankings again", e.ID, e.Quality)
		}
		if e.Grades > 0 && e.Model != "" && (e.Kind == catalogue.Model || e.Kind == catalogue.Embedding) {
			qualities[e.Model] += e.Quality * float64(e.Grades) // Several entries may serve one model.
			grades[e.Model] += float64(e.Grades)
		}
	}
	for model := range qualities {
		// Certainty either way would leave nothing for this gateway's own outcomes to change.
		qualities[model] = min(max(math.Round(qualities[model]/grades[model]*1000)/1000, 0.01), 0.99)
	}
	if len(qualities) == 0 {
		return nil, errors.New("no model in these rankings has a grade, so they say nothing of quality; take those of a gateway that gets feedback")
	}
	return qualities, nil
}
