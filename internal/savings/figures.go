package savings

import (
	"fmt"
	"math"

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
func Amount(m catalogue.Money, t ledger.Totals) string {
	if t.Estimated > 0 && m != 0 {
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
