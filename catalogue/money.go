package catalogue

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Money is an amount in nanodollars, so that sums are exact.
type Money int64

const (
	dollar Money = 1e9
	// maxMoney, a million dollars, caps any one amount, so that absurd token
	// counts from a provider cannot overflow a sum.
	maxMoney = 1e6 * dollar
)

// USD converts dollars to the nearest nanodollar, up to a million dollars either way.
func USD(dollars float64) Money { return round(dollars * float64(dollar)) }

func round(nanodollars float64) Money {
	return Money(math.Round(max(min(nanodollars, float64(maxMoney)), -float64(maxMoney))))
}

// Dollars returns the amount as a floating-point number, for ratios and display.
func (m Money) Dollars() float64 { return float64(m) / float64(dollar) }

// String returns the exact amount in dollars as a plain decimal, such as 0.00125.
func (m Money) String() string {
	sign, whole, nanos := "", int64(m/dollar), int64(m%dollar)
	if m < 0 {
		sign, whole, nanos = "-", -whole, -nanos
	}
	exact := sign + strconv.FormatInt(whole, 10) + "." + strconv.FormatInt(int64(dollar)+nanos, 10)[1:]
	return strings.TrimSuffix(strings.TrimRight(exact, "0"), ".")
}

// MarshalJSON writes the amount as a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON reads a number of dollars, as USD converts it. A null changes nothing.
func (m *Money) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	dollars, err := strconv.ParseFloat(string(data), 64)
	if err != nil {
		return fmt.Errorf("%.40s is not an amount; write a number of dollars, such as 0.25", data)
	}
	*m = USD(dollars)
	return nil
}
