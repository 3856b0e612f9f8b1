package savings

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/ledgertest"
	"osr/ledger"
)

func TestTheHeadlineClaimsNoMoreThanIsKnown(t *testing.T) {
	routed := func(cost, baseline float64, known bool) ledger.Request {
		return ledger.Request{Route: ledger.Routed, Cost: catalogue.USD(cost), Baseline: catalogue.USD(baseline), BaselineEntry: "usual", BaselineKnown: known}
	}
	observed := func(alternative float64) ledger.Request {
		r := routed(4, 4, true)
		r.Route, r.Alternative, r.AlternativeEntry = ledger.Observed, catalogue.USD(alternative), "other"
		return r
	}
	moved, judge := routed(0, 50, true), ledger.Request{Route: ledger.Own, Cost: catalogue.USD(3)}
	moved.MovedBy = "home"
	for want, rows := range map[string][]ledger.Request{
		"Saved $2.00, 67% less":         {routed(1, 3, true), routed(1, 90, false), moved},
		"Saved at most $9.00, 90% less": {routed(1, 10, false), moved},
		"Lost $1.00, 33% more":          {routed(1, 3, true), judge, moved},
		"Lost at least $2.00, 100%":     {routed(1, 2, false), judge},
		"Saved $0.00, No answer":        {moved},
		"Would have saved $3.00, Of":    {observed(1)},
		"Would have lost $1.00, Of":     {observed(5)},
	} {
		book, err := ledger.Open(t.Context(), ledgertest.New(t))
		if err != nil {
			t.Fatal(err)
		}
		defer book.Close()
		for i, r := range rows {
			r.ID, r.Time, r.Status = fmt.Sprint(i), time.Now(), 200
			if err := book.Record(t.Context(), &r); err != nil {
				t.Fatal(err)
			}
		}
		summary, err := book.Summary(t.Context(), ledger.Filter{}, ledger.ByRoute)
		if err != nil {
			t.Fatal(err)
		}

		st := Of(summary, &configs.Config{Known: catalogue.Builtin()})
		if got := st.Verdict + " " + st.Amount + ", " + st.Basis; !strings.HasPrefix(got, want) || st.Loss != strings.Contains(strings.ToLower(want), "lost ") {
			t.Errorf("the headline is %q, with Loss %t; want %q", got, st.Loss, want)
		}
		if judged := slices.ContainsFunc(rows, func(r ledger.Request) bool { return r.Route == ledger.Own }); judged != strings.Contains(st.Basis, "includes $3.00") {
			t.Errorf("%s: the basis is %q, though it is %t that the judge was paid", want, st.Basis, judged)
		}
		var sum ledger.Totals
		for _, line := range st.Lines {
			sum = sum.Plus(line.Totals)
		}
		if sum != st.Total.Totals {
			t.Errorf("%s: the lines add up to %+v, not %+v", want, sum, st.Total.Totals)
		}
	}
}

func TestFiguresAreNotRoundedIntoOtherClaims(t *testing.T) {
	for want, got := range map[string]string{
		"$1,234.57": Dollars(catalogue.USD(1234.567)), "-$0.000123": Dollars(catalogue.USD(-0.0001234)), "$0.00": Dollars(0), "$0.000000001": Dollars(1),
		"<0.1%": Percent(0.0001), ">99.9%": Percent(0.9999), "99.6%": Percent(0.996), "100%": Percent(1), "0%": Percent(0),
		"± 0.43": Margin(ledger.Totals{Graded: 1, Quality: new(1.0)}),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
