package ledger

import (
	"context"
	"database/sql"
	"slices"

	"osr/catalogue"
)

// Totals add up requests.
type Totals struct {
	Requests int `json:"requests"`
	// Failed counts those that got no whole answer.
	Failed    int `json:"failed"`
	Estimated int `json:"estimated"`
	catalogue.Usage
	Cost     catalogue.Money `json:"cost_usd"`
	Baseline catalogue.Money `json:"baseline_usd"`
	// Saved is Baseline less Cost, and negative for a loss.
	Saved   catalogue.Money `json:"saved_usd"`
	Ceiling catalogue.Money `json:"ceiling_usd"`
}

// A Summary says what was spent and saved.
type Summary struct {
	Totals
	// Baselines names the models that routed requests were compared with.
	Baselines []string `json:"baselines"`
	// AtCeiling says that for some, nothing better was known than the catalogue's most expensive model.
	AtCeiling bool `json:"baseline_is_ceiling"`
	// WouldSave is what routing would have saved on Observed requests.
	WouldSave catalogue.Money `json:"would_save_usd"`
	// Moved covers the requests that a rule moved to another entry.
	Moved   Totals            `json:"moved_by_rule"`
	Routes  map[Route]Totals  `json:"routes"`
	Entries map[string]Totals `json:"entries"`
}

func (t Totals) plus(u Totals) Totals {
	return Totals{
		Requests: t.Requests + u.Requests, Failed: t.Failed + u.Failed, Estimated: t.Estimated + u.Estimated,
		Usage: catalogue.Usage{
			Input: t.Input + u.Input, Cached: t.Cached + u.Cached, CacheWrite: t.CacheWrite + u.CacheWrite, Output: t.Output + u.Output,
		},
		Cost: t.Cost + u.Cost, Baseline: t.Baseline + u.Baseline, Saved: t.Saved + u.Saved, Ceiling: t.Ceiling + u.Ceiling,
	}
}

// Summary adds up the selected requests.
func (l *Ledger) Summary(ctx context.Context, f Filter) (*Summary, error) {
	s := &Summary{Baselines: []string{}, Routes: map[Route]Totals{}, Entries: map[string]Totals{}}
	where, args := f.where()
	err := l.query(ctx, func(rows *sql.Rows) error {
		var t Totals
		var route Route
		var entry, baseline string
		var moved, atCeiling bool
		var wouldSave catalogue.Money
		err := rows.Scan(&route, &entry, &baseline, &moved, &atCeiling, &t.Requests, &t.Failed, &t.Estimated,
			&t.Input, &t.Cached, &t.CacheWrite, &t.Output, &t.Cost, &t.Baseline, &t.Ceiling, &wouldSave)
		t.Saved = t.Baseline - t.Cost
		s.Totals, s.Routes[route] = s.plus(t), s.Routes[route].plus(t)
		if entry != "" {
			s.Entries[entry] = s.Entries[entry].plus(t)
		}
		if moved {
			s.Moved = s.Moved.plus(t)
		}
		if route == Observed {
			s.WouldSave += wouldSave
		}
		if (route == Routed || route == Trial) && baseline != "" {
			s.Baselines, s.AtCeiling = append(s.Baselines, baseline), s.AtCeiling || atCeiling
		}
		return err
	}, `SELECT route, entry, baseline_entry, moved_by <> '', baseline_entry = ceiling_entry,
			COUNT(*), SUM(status <> 200), SUM(estimated),
			SUM(input_tokens), SUM(cached_tokens), SUM(cache_write_tokens), SUM(output_tokens),
			SUM(cost), SUM(baseline), SUM(ceiling), SUM(CASE WHEN alternative_entry <> '' THEN cost - alternative ELSE 0 END)
		FROM requests WHERE `+where+` GROUP BY 1, 2, 3, 4, 5`, args...)
	slices.Sort(s.Baselines)
	s.Baselines = slices.Compact(s.Baselines)
	return s, err
}
