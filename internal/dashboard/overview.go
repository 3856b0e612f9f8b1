package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"osr/internal/savings"
	"osr/ledger"
)

const (
	// mostRows is how many groups a table names before it adds up the rest.
	mostRows = 8
	// hourlyUpTo is the longest history that the chart shows by the hour.
	hourlyUpTo = 3 * day
)

type overview struct {
	*ledger.Summary
	Statement savings.Statement
	Moved     savings.Line
	Chart     chart
	Tables    []breakdown
	// BaseURL is for the empty page, which says how to send the first request.
	BaseURL string
}

type breakdown struct {
	Dimension ledger.Dimension
	Rows      []breakdownRow
}

type breakdownRow struct {
	savings.Line
	Link  string
	Share float64
}

func (d *Dashboard) overview(w http.ResponseWriter, r *http.Request) error {
	p, err := readPeriod(r)
	if err != nil {
		return err
	}
	s, err := d.engine.Ledger().Summary(r.Context(), p.Filter, ledger.ByRoute, ledger.ByEntry, ledger.ByKey, ledger.ByTag, ledger.ByKind)
	if err != nil {
		return err
	}
	page := overview{Summary: s, BaseURL: "http://" + r.Host + "/v1"}
	if r.TLS != nil {
		page.BaseURL = "https://" + r.Host + "/v1"
	}
	if s.Requests > 0 {
		page.Statement, page.Moved = savings.Of(s, d.engine.Config()), savings.Moved(s)
		page.Tables = breakdowns(s, page.Statement, p)
		if page.Chart, err = d.chart(r, p, s); err != nil {
			return err
		}
	}
	return d.render(w, r, view{Page: "overview", Title: "Overview", Period: p, Data: page})
}

func (d *Dashboard) chart(r *http.Request, p *period, s *ledger.Summary) (chart, error) {
	end := time.Now().UTC()
	if !p.Until.IsZero() && p.Until.Before(end) {
		end = p.Until
	}
	if end.Sub(s.Days[0].Start) <= hourlyUpTo && s.Days[len(s.Days)-1].Start.Before(end) {
		hours, err := d.engine.Ledger().Hours(r.Context(), p.Filter)
		if err != nil {
			return chart{}, err
		}
		return newChart(hours, time.Hour, end), nil
	}
	return newChart(s.Days, day, end), nil
}

func breakdowns(s *ledger.Summary, st savings.Statement, p *period) []breakdown {
	var tables []breakdown
	for _, dimension := range []ledger.Dimension{ledger.ByEntry, ledger.ByKey, ledger.ByTag, ledger.ByKind} {
		groups := s.By[dimension]
		if dimension == ledger.ByKind && len(groups) < 2 {
			continue
		}
		slices.SortStableFunc(groups, func(a, b ledger.Group) int { return cmp.Compare(b.Cost, a.Cost) })
		table := breakdown{Dimension: dimension}
		add := func(name, link string, t ledger.Totals) {
			table.Rows = append(table.Rows, breakdownRow{st.Part(name, t), link, float64(t.Cost) / float64(max(s.Cost, 1))})
		}
		var rest ledger.Totals
		for i, g := range groups {
			if i < mostRows {
				add(groupName(dimension, g.Name), p.Link("/requests", string(dimension), g.Name), g.Totals)
			} else {
				rest = rest.Plus(g.Totals)
			}
		}
		if len(groups) > mostRows {
			add(savings.Count(len(groups)-mostRows, "other"), "", rest)
		}
		tables = append(tables, table)
	}
	return tables
}
