package ledger

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"osr/catalogue"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestEachRequestIsInOneAccount(t *testing.T) {
	usd := catalogue.USD
	tests := []struct {
		name    string
		change  func(*Request)
		account Account
		part    string
		saved   float64
	}{
		{"known baseline", func(*Request) {}, AccountKnown, "usual", 2},
		{"a loss", func(r *Request) { r.Cost = usd(4) }, AccountKnown, "usual", -1},
		{"known, and also the dearest", func(r *Request) { r.BaselineEntry, r.Baseline = "big", usd(5) }, AccountKnown, "big", 4},
		{"only the ceiling", func(r *Request) { r.BaselineEntry, r.Baseline, r.BaselineKnown = "big", usd(5), false }, AccountCeiling, "big", 4},
		{"moved", func(r *Request) { r.MovedBy = "home" }, AccountMoved, "", 2},
		{"moved, with only the ceiling", func(r *Request) { r.MovedBy, r.BaselineKnown = "home", false }, AccountMoved, "ceiling", 2},
		{"forced", func(r *Request) { r.Route, r.MovedBy, r.Baseline = Forced, "home", r.Cost }, AccountMoved, "", 0},
		{"failed", func(r *Request) { r.Status, r.Baseline, r.BaselineEntry = 503, 0, "" }, AccountOverhead, "", -1},
		{"a judge", func(r *Request) { r.Route, r.Baseline = Own, 0 }, AccountOverhead, "", -1},
		{"a search", func(r *Request) {
			r.Kind, r.BaselineEntry, r.Baseline, r.BaselineKnown = catalogue.Search, r.Entry, r.Cost, false
		}, AccountUncompared, "", 0},
		{"named", func(r *Request) { r.Route, r.Baseline = Named, r.Cost }, AccountUnrouted, "", 0},
	}
	l := open(t, newPath(t))
	for i, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := answered(tt.name, newYear.AddDate(0, 0, i))
			tt.change(r)
			record(t, l, r)
			s := summary(t, l, Filter{Since: r.Time})
			account, part := s.Account(tt.account), ""
			if len(account.Parts) > 0 {
				part = account.Parts[0].Name
			}
			same(t, "requests, part and saving", []any{account.Requests, part, account.Saved, s.Saved}, []any{1, tt.part, usd(tt.saved), usd(tt.saved)})
			same(t, "quality without a grade", s.Quality, nil)
		})
	}
}

func TestTheHeadlineIsInTheJSON(t *testing.T) {
	l := open(t, newPath(t))
	for _, step := range []struct {
		change func(*Request)
		want   string
	}{
		{func(r *Request) { r.MovedBy = "home" }, `{"saved_usd":0,"basis":"none","estimated":false}`},
		{func(r *Request) { r.Route, r.Baseline = Own, 0 }, `{"saved_usd":-1,"basis":"none","estimated":false}`},
		{func(r *Request) { r.Route, r.Alternative, r.AlternativeEntry = Observed, catalogue.USD(0.25), "tiny" }, `{"saved_usd":-0.25,"basis":"observed","estimated":false}`},
		{func(r *Request) { r.Baseline, r.BaselineKnown, r.Estimated = r.Ceiling, false, true }, `{"saved_usd":3,"basis":"ceiling","estimated":true}`},
		{func(*Request) {}, `{"saved_usd":1,"basis":"known","estimated":false}`},
	} {
		r := answered(step.want, newYear)
		step.change(r)
		record(t, l, r)
		s, err := l.Summary(t.Context(), Filter{})
		must(t, err)
		text, err := json.Marshal(s)
		must(t, err)
		same(t, "the headline", gjson.GetBytes(text, "headline").Raw, step.want)
	}
}

func TestTotalsFromAnywhereAddUp(t *testing.T) {
	a := Totals{Requests: 2, Failed: 1, Cost: 1, Baseline: 3, Saved: 2, LatencyMS: 100, Graded: 1, Quality: new(1.0), Usage: catalogue.Usage{Input: 5}}
	b := Totals{Requests: 3, Estimated: 1, Cost: 4, Saved: -4, WouldSave: 6, KeptOut: 7, LatencyMS: 200, Graded: 3, Quality: new(0.5)}
	same(t, "the sum", a.Plus(b), Totals{
		Requests: 5, Failed: 1, Estimated: 1, Cost: 5, Baseline: 3, Saved: -2, WouldSave: 6, KeptOut: 7,
		LatencyMS: 175, Graded: 4, Quality: new(0.625), Usage: catalogue.Usage{Input: 5},
	})
}

func TestExposureIsTheWorstOfAllAttempts(t *testing.T) {
	home, masked, cloud := Attempt{OnPrem: true}, Attempt{Masked: true}, Attempt{Outcome: "timeout"}
	for want, attempts := range map[Exposure][]Attempt{NotSent: nil, OnPrem: {home, home}, Masked: {masked, home}, Left: {masked, cloud, home}} {
		r := Request{Detail: Detail{Attempts: attempts, Findings: []Finding{{Type: "EMAIL"}}}}
		same(t, "exposure", r.Exposure(), want)
		r.Findings = []Finding{{Type: Injection}, {Type: "IP", Quiet: true}}
		same(t, "exposure without personal data", r.Exposure(), "")
	}
}

// plainTotals adds up without any of the package's own arithmetic.
func plainTotals(rows []*Request, keep func(*Request) bool) (t Totals) {
	var scores, latency float64
	for _, r := range rows {
		if !keep(r) {
			continue
		}
		t.Requests, t.Cost, t.Baseline, t.Ceiling, t.Saved = t.Requests+1, t.Cost+r.Cost, t.Baseline+r.Baseline, t.Ceiling+r.Ceiling, t.Saved+r.Saved()
		t.Input, t.Cached, t.CacheWrite, t.Output = t.Input+r.Input, t.Cached+r.Cached, t.CacheWrite+r.CacheWrite, t.Output+r.Output
		if r.Status == 200 {
			latency += r.LatencyMS
		} else {
			t.Failed++
		}
		if r.Estimated {
			t.Estimated++
		}
		if r.Grade != nil {
			t.Graded, scores = t.Graded+1, scores+*r.Grade
		}
	}
	if t.Graded > 0 {
		t.Quality = new(scores / float64(t.Graded))
	}
	if t.Requests > t.Failed {
		t.LatencyMS = float64(int(latency*1000)/(t.Requests-t.Failed)) / 1000
	}
	return t
}

// groupsToCheck pairs some groups with what it means to be in them.
func groupsToCheck() map[label]func(*Request) bool {
	hasEmail := func(r *Request) bool { return len(r.Findings) > 0 && r.Findings[0].Type == "EMAIL" }
	return map[label]func(*Request) bool{
		{ByKey, "", ""}:            func(r *Request) bool { return r.Key == "" },
		{ByKey, hostile, ""}:       func(r *Request) bool { return r.Key == hostile },
		{ByTag, "a", ""}:           func(r *Request) bool { return r.Tag == "a" },
		{ByEntry, "big", ""}:       func(r *Request) bool { return r.Entry == "big" },
		{ByKind, "search", ""}:     func(r *Request) bool { return r.Kind == catalogue.Search },
		{ByRoute, "trial", ""}:     func(r *Request) bool { return r.Route == Trial },
		{ByTask, "code", ""}:       func(r *Request) bool { return r.Task == "code" },
		{ByStatus, "failed", ""}:   func(r *Request) bool { return r.Status != 200 },
		{ByMove, "home", ""}:       func(r *Request) bool { return r.MovedBy == "home" },
		{ByRule, "home", ""}:       func(r *Request) bool { return slices.Contains(r.Rules, "home") },
		{ByRule, hostile, ""}:      func(r *Request) bool { return slices.Contains(r.Rules, hostile) },
		{ByFinding, "EMAIL", ""}:   hasEmail,
		{ByFinding, "IP", ""}:      func(*Request) bool { return false }, // It is quiet.
		{ByExposure, "left", ""}:   func(r *Request) bool { return hasEmail(r) && !r.Attempts[0].OnPrem },
		{ByFailure, "small", ""}:   func(r *Request) bool { return r.Entry == "small" && r.Attempts[0].Outcome == "timeout" },
		{ByTag, "nobody's", ""}:    func(*Request) bool { return false },
		{ByRule, "%", ""}:          func(*Request) bool { return false },
		{ByStatus, "answered", ""}: func(r *Request) bool { return r.Status == 200 },
	}
}

func TestTotalsEqualTheRequests(t *testing.T) {
	path := newPath(t)
	l, other, rows := open(t, path), open(t, path), varied(600, newYear, 4)
	// Requests, grades and changed grades arrive between roll-ups, for which two processes compete.
	for batch := range slices.Chunk(rows, 100) {
		record(t, l, batch...)
		for i, r := range batch[:20] {
			grade(t, l, r, float64(i%5)/4)
			grade(t, l, rows[i], float64((i+len(r.ID))%3)/2)
		}
		var both sync.WaitGroup
		for _, book := range []*Ledger{l, other} {
			both.Go(func() { same(t, "rolling up", book.rollUp(t.Context(), 1), nil) })
		}
		both.Wait()
	}

	at := func(minutes int) time.Time { return newYear.Add(time.Duration(minutes) * time.Minute) }
	for _, f := range []Filter{{}, {Since: at(1440)}, {Until: at(2900)}, {Since: at(30), Until: at(4000)}, {Since: at(70), Until: at(110)}, {Since: at(9), Until: at(1)}} {
		within := func(r *Request) bool { return !r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until)) }
		s, name := summary(t, l, f), fmt.Sprint(f.Since, " to ", f.Until)
		same(t, name, s.Totals, plainTotals(rows, within))
		for g, in := range groupsToCheck() {
			want := plainTotals(rows, func(r *Request) bool { return within(r) && in(r) })
			same(t, fmt.Sprint(name, g), s.Group(g.dimension, g.name).Totals, want)
			matched, err := l.Summary(t.Context(), Filter{Since: f.Since, Until: f.Until, Match: map[Dimension]string{g.dimension: g.name}})
			must(t, err)
			same(t, fmt.Sprint(name, " matching ", g), matched.Totals, want)
		}
		hours, err := l.Hours(t.Context(), f)
		must(t, err)
		for step, periods := range map[time.Duration][]Period{time.Hour: hours, 24 * time.Hour: s.Days} {
			counted := 0
			for _, p := range periods {
				counted += p.Requests
				same(t, fmt.Sprint(name, p.Start), p.Totals, plainTotals(rows, func(r *Request) bool { return within(r) && r.Time.Truncate(step).Equal(p.Start) }))
			}
			same(t, "requests over time", counted, s.Requests)
		}
	}
}

func TestPagesHoldEachMatchOnceInOrder(t *testing.T) {
	l, rows := open(t, newPath(t)), varied(300, newYear, 1)
	record(t, l, rows...)
	must(t, l.rollUp(t.Context(), 1))
	filters := []Filter{{}, {Audit: true}, {Since: newYear.Add(time.Hour), Match: map[Dimension]string{ByKey: "web", ByRule: "home", ByMove: ""}}}
	for g := range groupsToCheck() {
		filters = append(filters, Filter{Match: map[Dimension]string{g.dimension: g.name}})
	}
	tx, err := l.db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
	must(t, err)
	defer func() { must(t, tx.Rollback()) }()
	for _, f := range filters {
		var ids []string
		for before := (Cursor{}); ; {
			page, err := readPage(t.Context(), tx, f, before, 20, 45) // Searches end both ways: by size, and by their bound.
			must(t, err)
			for _, r := range page.Requests {
				ids = append(ids, r.ID)
			}
			if page.Next == nil {
				break
			}
			before, err = ParseCursor(page.Next.String())
			must(t, err)
		}
		slices.Reverse(ids)
		same(t, fmt.Sprint(f), ids, selected(t, l, f))
	}
	same(t, "requests for the audit", len(selected(t, l, Filter{Audit: true})),
		plainTotals(rows, func(r *Request) bool { return len(r.Rules)+len(r.Findings) > 0 }).Requests)
}

func TestADimensionIsNeverTakenForSQL(t *testing.T) {
	if _, err := open(t, newPath(t)).Summary(t.Context(), Filter{Match: map[Dimension]string{"1 = 1 OR tag": ""}}); err == nil {
		t.Error("an unknown dimension was accepted")
	}
}
