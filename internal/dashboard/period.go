package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"osr/internal/rankings"
	"osr/ledger"
)

const (
	day         = 24 * time.Hour
	usualPeriod = "30d"
	// none stands in an address for the group with no name, since an empty value selects nothing. No name holds a tab.
	none = "\t"
)

// A period is the stretch of time that a page covers: a preset, or the UTC days From and To.
// It begins on an hour or a day, so that the ledger can answer from its totals alone.
type period struct {
	ledger.Filter
	Preset, From, To string
	Words            string

	path string
	// others holds the rest of the page's query, which a change of period keeps.
	others url.Values
}

type preset struct{ Name, Label string }

func (*period) Presets() []preset {
	return []preset{{"24h", "24 hours"}, {"7d", "7 days"}, {"30d", "30 days"}, {"90d", "90 days"}, {"all", "All"}}
}

func readPeriod(r *http.Request) (*period, error) {
	query := r.URL.Query()
	p := &period{From: query.Get("from"), To: query.Get("to"), path: r.URL.Path, others: maps.Clone(query)}
	maps.DeleteFunc(p.others, func(name string, values []string) bool {
		return values[0] == "" || name == "period" || name == "from" || name == "to" || name == "before"
	})
	if p.From != "" || p.To != "" {
		return p, p.readDates()
	}
	p.Preset = cmp.Or(query.Get("period"), usualPeriod)
	switch days := map[string]int{"7d": 7, "30d": 30, "90d": 90}[p.Preset]; {
	case days > 0:
		p.Filter, p.Words = rankings.LastDays(days), fmt.Sprintf("The last %d days", days)
	case p.Preset == "24h":
		p.Since = time.Now().UTC().Truncate(time.Hour).Add(time.Hour - day)
		p.Words = "The last 24 hours"
	case p.Preset == "all":
		p.Words = "All time"
	default:
		return nil, problem(http.StatusBadRequest, "The period must be 24h, 7d, 30d, 90d or all.")
	}
	return p, nil
}

func (p *period) readDates() error {
	first, firstErr := time.Parse(time.DateOnly, cmp.Or(p.From, "1970-01-01"))
	last, lastErr := time.Parse(time.DateOnly, cmp.Or(p.To, "9999-01-01"))
	if firstErr != nil || lastErr != nil || last.Before(first) {
		return problem(http.StatusBadRequest, "Give dates such as 2026-01-31, with the first no later than the last.")
	}
	p.Since = first
	p.Until = last.Add(day)
	p.Words = "From " + cmp.Or(p.From, "the start") + " to " + cmp.Or(p.To, "now")
	return nil
}

// Query returns the period as an address has it.
func (p *period) Query() url.Values {
	switch {
	case p == nil || p.Preset == usualPeriod:
		return url.Values{}
	case p.Preset == "":
		return url.Values{"from": {p.From}, "to": {p.To}}
	}
	return url.Values{"period": {p.Preset}}
}

// Others returns the rest of the page's query.
func (p *period) Others() url.Values { return p.others }

// Link returns the address of a page for this period, with further names and values in turn.
func (p *period) Link(path string, pairs ...string) string { return address(path, p.Query(), pairs) }

// Same is Link with the rest of this page's query kept.
func (p *period) Same(path string, pairs ...string) string {
	query := p.Query()
	maps.Copy(query, p.others)
	return address(path, query, pairs)
}

// With returns the address of this page for a preset.
func (p *period) With(preset string) string {
	return address(p.path, maps.Clone(p.others), []string{"period", preset})
}

func address(path string, query url.Values, pairs []string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], cmp.Or(pairs[i+1], none))
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
