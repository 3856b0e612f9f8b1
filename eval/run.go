package eval

import (
	"slices"

	"osr/router/learn"
)

// Accuracy returns the share of rows that go where they are expected to.
func (d *Dataset) Accuracy(gateway Gateway, learned *learn.State) (float64, error) {
	right := 0
	for _, r := range d.rows {
		routing, err := gateway.Route(Query{r.raw, r.key, r.header}, learned)
		if err != nil {
			return 0, d.at(r, err)
		}
		chosen := routing.Decision.Entry()
		if chosen == nil && r.expect != nil && len(r.expect) == 0 || chosen != nil && slices.Contains(r.expect, chosen.ID) {
			right++
		}
	}
	return float64(right) / float64(len(d.rows)), nil
}
