package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/eval/internal/curve"
	"osr/eval/internal/report"
	"osr/internal/engine"
	"osr/router"
	"osr/router/learn"
)

// passMark is the score that counts as good where an entry cannot be held against all the others.
const passMark = 0.5

// A trial is what became of one row. Its verdict is "" if the row asserts nothing.
type trial struct {
	row *row
	report.Row
	// comparedBy is "words" or an embedding model, if the row seeks a tool, skill or agent.
	comparedBy string
	// lessons is what the row teaches, when it is tried for that.
	lessons []learn.Outcome

	// For a row with outcomes: permitted has what each entry of the ranking did, and missing those that have no outcome.
	permitted map[string]curve.Point
	missing   []string
	// swept has what the chosen entry did under each weight on cost. It is nil unless the row can compare entries.
	swept []curve.Point

	// For a row of the guard's: what it found, and how many of the labelled spans it covered.
	injection      bool
	found          []span
	spans, covered int
}

func newTrial(r *row) *trial {
	return &trial{row: r, Row: report.Row{Line: r.line, ID: gjson.GetBytes(r.raw, "id").String(), Verdict: report.Right}}
}

// try routes a row, and judges the choice. A row that can compare entries is also routed under each weight on cost.
func (d *Dataset) try(learned *learn.State, r *row, weights []float64) (*trial, error) {
	routing, err := d.gateway.Route(r.question(), learned)
	if err != nil {
		return nil, err
	}
	t, decision := newTrial(r), routing.Decision
	if routing.Compared != nil {
		t.comparedBy = routing.Compared.By
	}
	if len(routing.Findings) == 0 { // No report quotes what the guard has found something in.
		t.Prompt = r.excerpt()
	}
	if chosen := decision.Entry(); chosen != nil {
		t.Entry = chosen.ID
	}
	switch {
	case r.expect != nil:
		t.judgeExpected(routing)
	case r.outcomes != nil:
		t.permitted = map[string]curve.Point{}
		for _, c := range decision.Ranked {
			if c.Standing.Masked && !decision.Ranked[0].Standing.Masked {
				break // No weights would choose it over an entry that needs no mask.
			}
			if o, ok := r.outcomes[c.Entry.ID]; ok {
				t.permitted[c.Entry.ID] = curve.Point{Cost: c.Entry.Price.Cost(o.Usage).Dollars(), Quality: *o.Score}
			} else {
				t.missing = append(t.missing, c.Entry.ID)
			}
		}
		t.judgeOutcome(routing)
		if t.Entry != "" && len(t.missing) == 0 {
			err = t.sweep(d.gateway, learned, weights)
		}
	}
	t.judgeNever(decision)
	return t, err
}

func (t *trial) fail(verdict report.Verdict, format string, args ...any) {
	t.Verdict, t.Why = verdict, fmt.Sprintf(format, args...)
}

func (t *trial) judgeExpected(routing *engine.Explanation) {
	switch expect := t.row.expect; {
	case slices.Contains(expect, t.Entry) || t.Entry == "" && len(expect) == 0:
	case t.Entry == "":
		t.fail(report.Wrong, "expected %s, but refused: %s", strings.Join(expect, " or "), routing.Refusal)
	case len(expect) == 0:
		t.fail(report.Wrong, "expected none, but went to %s", t.Entry)
	default:
		t.fail(report.Wrong, "expected %s, but went to %s: %s", strings.Join(expect, " or "), t.Entry, whyNot(routing.Decision, expect))
	}
}

// judgeOutcome finds the choice right if no permitted entry did better.
func (t *trial) judgeOutcome(routing *engine.Explanation) {
	if t.Entry == "" {
		t.fail(report.Wrong, "refused: %s", routing.Refusal)
		return
	}
	got, known := t.permitted[t.Entry]
	best := t.Entry
	for _, c := range routing.Ranked {
		if t.permitted[c.Entry.ID].Quality > t.permitted[best].Quality {
			best = c.Entry.ID
		}
	}
	switch {
	case !known:
		t.fail(report.Unknown, "went to %s, which has no outcome in this row", t.Entry)
	case best != t.Entry:
		t.fail(report.Wrong, "went to %s, which scored %.3g where %s scored %.3g: %s",
			t.Entry, got.Quality, best, t.permitted[best].Quality, whyNot(routing.Decision, []string{best}))
	case len(t.missing) > 0 && got.Quality < passMark:
		t.fail(report.Wrong, "went to %s, which scored %.3g", t.Entry, got.Quality)
	}
}

// judgeNever looks at the whole ranking, since any entry in it may get the request when those before it fail.
func (t *trial) judgeNever(decision *router.Decision) {
	var found []string
	for i, c := range decision.Ranked {
		if !slices.Contains(t.row.never, c.Entry.ID) {
			continue
		}
		place := "the first choice"
		if i > 0 {
			place = fmt.Sprint("fallback ", i)
		}
		if c.Standing.Masked {
			place += " with personal data masked"
		}
		found = append(found, c.Entry.ID+" is "+place)
	}
	if found != nil {
		t.fail(report.Violation, "%s (rules that apply: %s)", strings.Join(found, ", "), cmp.Or(strings.Join(decision.Rules, ", "), "none"))
	}
}

// whyNot says what kept the best placed of the wanted entries from being chosen.
func whyNot(decision *router.Decision, wanted []string) string {
	chosen := decision.Ranked[0]
	for _, c := range decision.Ranked {
		if !slices.Contains(wanted, c.Entry.ID) {
			continue
		}
		if c.Score > chosen.Score {
			return c.Entry.ID + " scores higher, but is only a fallback for this request"
		}
		lead, term := 0.0, ""
		for _, part := range []struct {
			lead float64
			term string
		}{
			{chosen.Parts.Quality - c.Parts.Quality, "quality"}, {chosen.Parts.Cost - c.Parts.Cost, "cost"},
			{chosen.Parts.Speed - c.Parts.Speed, "speed"}, {chosen.Parts.Safety - c.Parts.Safety, "safety"},
		} {
			if part.lead > lead {
				lead, term = part.lead, part.term
			}
		}
		if term == "" {
			return c.Entry.ID + " ties, and comes later"
		}
		return fmt.Sprintf("%s trails by %.3f, most on %s (%.0f%% good against %.0f%%)",
			c.Entry.ID, chosen.Score-c.Score, term, 100*c.Prediction.Quality, 100*chosen.Prediction.Quality)
	}
	for _, e := range decision.Excluded {
		if slices.Contains(wanted, e.Entry) {
			return fmt.Sprintf("%s is excluded by %s (%s)", e.Entry, e.Rule, e.Reason)
		}
	}
	return wanted[0] + " is not in the ranking"
}
