package report

import "fmt"

// Agent compares the ways to search by what a model makes of them.
type Agent struct {
	// Rows counts those that were answered in every way. Stopped says why that is not all, or is "".
	Rows    int    `json:"rows"`
	Stopped string `json:"stopped,omitempty"`
	Ways    []Way  `json:"ways"`
}

// A Way is a method with a delivery. Its figures are means over the rows.
type Way struct {
	Method   string `json:"method"`
	Delivery string `json:"delivery"`
	Score    Number `json:"score"`
	// Cited is the share of answers that name a relevant document.
	Cited  Number `json:"cited"`
	Steps  Number `json:"steps"`
	Tokens Number `json:"tokens"`
	Cost   Number `json:"cost_usd"`
}

func (a *Agent) sections() []section {
	if a == nil {
		return nil
	}
	s := section{
		Title: "Answers of an agent", Head: []string{"Method", "Delivery", "Grade", "Cited", "Steps", "Tokens", "Cost"},
		Lines: []string{fmt.Sprintf("Means for one answer. Rows answered in every way: %d.", a.Rows)},
	}
	if a.Stopped != "" {
		s.Lines = append(s.Lines, "The run stopped at "+Plain(a.Stopped))
	}
	for _, w := range a.Ways {
		s.Rows = append(s.Rows, []string{
			w.Method, w.Delivery, Score(w.Score), Percent(w.Cited), fmt.Sprintf("%.1f", w.Steps), fmt.Sprintf("%.0f", w.Tokens), Dollars(w.Cost),
		})
	}
	return []section{s}
}
