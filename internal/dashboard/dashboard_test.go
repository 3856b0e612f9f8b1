package dashboard

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"osr/catalogue"
	"osr/internal/ledgertest"
	"osr/ledger"
)

func TestASessionEndsWithItsTimeAndItsLedger(t *testing.T) {
	s, later := newSessions([]byte("ours")), time.Now().Add(time.Hour)
	for name, tt := range map[string]struct {
		by    sessions
		until time.Time
		want  string
	}{"live": {s, later, "osr-key"}, "expired": {s, time.Now().Add(-time.Second), ""}, "another ledger's": {newSessions([]byte("theirs")), later, ""}} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.AddCookie(tt.by.cookie(r, "osr-key", tt.until))
		if got := s.secret(r); got != tt.want {
			t.Errorf("%s: the key is %q, want %q", name, got, tt.want)
		}
	}
}

func TestAChartHoldsEveryCentWithinItsPlot(t *testing.T) {
	book, err := ledger.Open(t.Context(), ledgertest.New(t))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	now := time.Now()
	for age := range 13 { // From today back to eleven years ago, with a loss and free requests among them.
		r := &ledger.Request{ID: string(rune('a' + age)), Time: now.AddDate(0, 0, 1-1<<age), Cost: catalogue.Money(age * age * 7e7), Baseline: catalogue.Money(age * 5e8)}
		if err := book.Record(t.Context(), r); err != nil {
			t.Fatal(err)
		}
		s, err := book.Summary(t.Context(), ledger.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		c := newChart(s.Days, day, now)
		var cost catalogue.Money
		for _, b := range c.Bars {
			if cost += b.Cost; !(b.Whole.From >= 0 && b.Whole.From <= b.Spent.From && b.Spent.From <= 1 && b.X+b.Width < 1) {
				t.Errorf("by %s: a bar leaves the plot: %+v", c.Step, b)
			}
		}
		if cost != s.Cost || len(c.Bars) > mostBars || c.Loss != (age > 7) {
			t.Errorf("by %s: %d bars hold $%s of $%s, with Loss %t", c.Step, len(c.Bars), cost, s.Cost, c.Loss)
		}
	}
}
