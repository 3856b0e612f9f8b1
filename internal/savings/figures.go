package savings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"osr/catalogue"
	"osr/ledger"
)

// Dollars shows an amount to the cent or, if it is small, to three digits.
func Dollars(m catalogue.Money) string {
	switch d := m.Dollars(); {
	case m < 0:
		return "-" + Dollars(-m)
	case m == 0 || d >= 0.1:
		return "$" + humanize.FormatFloat("#,###.##", d)
	default:
		return fmt.Sprintf("$%.*f", min(9, 2-int(math.Floor(math.Log10(d)))), d)
	}
}

// Amount shows an amount that comes from t, with a ~ if an estimate went into that.
func Amount(m catalogue.Money, t ledger.Totals) string { return marked(m, t.Estimated > 0) }

func marked(m catalogue.Money, estimated bool) string {
	if estimated && m != 0 {
		return "~" + Dollars(m)
	}
	return Dollars(m)
}

// Number shows a whole number with its thousands apart.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count returns "1 request" or "1,200 requests".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Number(n) + " " + thing + "s"
}

// Percent shows a share without rounding it to none or all, which would be another claim.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	case share > 0 && share < 0.1, share > 0.99 && share < 1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Quality returns the mean grade, or "unmeasured".
func Quality(t ledger.Totals) string {
	if t.Quality == nil {
		return "unmeasured"
	}
	return fmt.Sprintf("%.2f", *t.Quality)
}

// Margin returns the 95% margin of the mean grade, or "". It is Agresti and Coull's for a
// share, which stays wide for a few perfect grades, and errs on the wide side for partial ones.
func Margin(t ledger.Totals) string {
	if t.Quality == nil {
		return ""
	}
	n := float64(t.Graded) + 4
	p := (*t.Quality*float64(t.Graded) + 2) / n
	return fmt.Sprintf("± %.2f", max(1.96*math.Sqrt(p*(1-p)/n), 0.01))
}

// Names lists the names of groups as a sentence would.
func Names(groups []ledger.Group) string {
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	return list(names)
}

// list joins names as a sentence would, and cuts a long list short.
func list(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), Count(len(names)-most+1, "other"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func abs(m catalogue.Money) catalogue.Money { return max(m, -m) }
