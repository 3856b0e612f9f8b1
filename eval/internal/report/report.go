// Package report holds the result of an evaluation, and writes it for people and for machines.
package report

import (
	"math"
	"strconv"
)

// A Report is the result of an evaluation. As JSON it is the output of --format json.
type Report struct {
	Version int    `json:"version"`
	File    string `json:"file"`
	Passed  bool   `json:"passed"`
	Tally
	Tags []Tag `json:"tags"`

	*Outcomes
	Injection *Detection `json:"injection,omitempty"`
	PII       *Detection `json:"pii,omitempty"`
	Search    *Search    `json:"search,omitempty"`

	Checks     []Check `json:"checks"`
	Violations []Row   `json:"violations"`
	Misses     []Row   `json:"misses"`
	// Changed is nil without a baseline.
	Changed []Row    `json:"changed,omitzero"`
	Notes   []string `json:"notes"`
	// All has every row that was judged, in the file's order.
	All []Row `json:"-"`
}

// A Verdict is what became of a row.
type Verdict string

// The verdicts. A row is Unknown if it has no outcome for the chosen entry.
const (
	Right     Verdict = "right"
	Wrong     Verdict = "wrong"
	Unknown   Verdict = "unknown"
	Violation Verdict = "violation"
)

// A Row is the verdict on one line of the data set.
type Row struct {
	Line int    `json:"line"`
	ID   string `json:"id,omitempty"`
	// Prompt is an excerpt, and is empty where it might hold what the guard looks for.
	Prompt  string  `json:"prompt,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Entry is the chosen entry, and Was the baseline's. "" stands for none.
	Entry string `json:"entry,omitempty"`
	Was   string `json:"was,omitempty"`
	Why   string `json:"why,omitempty"`
}

// A Tally counts verdicts.
type Tally struct {
	Rows     int    `json:"rows"`
	Right    int    `json:"right"`
	Unknown  int    `json:"unknown"`
	Accuracy Number `json:"accuracy"`
	Interval Range  `json:"accuracy_interval"`
}

// Add counts a verdict.
func (t *Tally) Add(v Verdict) {
	t.Rows++
	if v == Right {
		t.Right++
	}
	if v == Unknown {
		t.Unknown++
	}
	t.Accuracy, t.Interval = Share(t.Right, t.Rows), wilson(t.Right, t.Rows)
}

// A Tag is the tally of the rows that carry it.
type Tag struct {
	Tag string `json:"tag"`
	Tally
}

// Outcomes sums up the rows that say what entries really did.
type Outcomes struct {
	OutcomeRows int `json:"outcome_rows"`
	// Scored counts those that have an outcome for the chosen entry, or are refused. Quality and Cost are their means.
	Scored  int    `json:"scored_rows"`
	Quality Number `json:"quality"`
	Cost    Number `json:"cost_usd"`
	*Comparison
}

// A Comparison sets the router beside other ways of choosing, on the rows that have an outcome for every permitted entry.
type Comparison struct {
	Compared  int        `json:"compared_rows"`
	Router    Strategy   `json:"router"`
	Best      Strategy   `json:"best_single"`
	Cheapest  Strategy   `json:"cheapest"`
	RandomMix Strategy   `json:"random_mix"`
	Oracle    Strategy   `json:"oracle"`
	Entries   []Strategy `json:"entries"`
	Curve     []Setting  `json:"curve"`
	// Relative is nil if the best single entry is free or never right.
	*Relative
}

// A Strategy is the mean quality, and cost a request, of one way of choosing.
type Strategy struct {
	Entry           string `json:"entry,omitempty"`
	Quality         Number `json:"quality"`
	QualityInterval Range  `json:"quality_interval"`
	Cost            Number `json:"cost_usd"`
	CostInterval    Range  `json:"cost_interval"`
}

// A Setting is where the router lands with a weight on cost, against 1 on quality.
type Setting struct {
	CostWeight Number `json:"cost_weight"`
	Quality    Number `json:"quality"`
	Cost       Number `json:"cost_usd"`
}

// Relative holds figures in percent of the best single entry's quality and cost.
type Relative struct {
	DefaultQuality    Number `json:"default_quality"`
	DefaultCost       Number `json:"default_cost"`
	PeakQuality       Number `json:"peak_quality"`
	CostAt100         Number `json:"cost_at_100"`
	CostAt98          Number `json:"cost_at_98"`
	CostAt98Interval  Range  `json:"cost_at_98_interval"`
	CostAt95          Number `json:"cost_at_95"`
	RandomMixCostAt98 Number `json:"random_mix_cost_at_98"`
	RandomMixCostAt95 Number `json:"random_mix_cost_at_95"`
	Gain              Number `json:"gain"`
	GainInterval      Range  `json:"gain_interval"`
}

// Detection is how one of the guard's two detectors did.
type Detection struct {
	Positives   int    `json:"positives"`
	Caught      int    `json:"caught"`
	Recall      Number `json:"recall"`
	Negatives   int    `json:"negatives"`
	Flagged     int    `json:"flagged"`
	FalseAlarms Number `json:"false_alarms"`
	// Spans counts the labelled spans, and Covered those that were found whole.
	Spans   int `json:"spans,omitempty"`
	Covered int `json:"spans_covered,omitempty"`
}

// Add counts a text.
func (d *Detection) Add(truth, flagged bool) {
	all, raised := &d.Negatives, &d.Flagged
	if truth {
		all, raised = &d.Positives, &d.Caught
	}
	*all++
	if flagged {
		*raised++
	}
	d.Recall, d.FalseAlarms = Share(d.Caught, d.Positives), Share(d.Flagged, d.Negatives)
}

// A Check is one condition of the gate.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// A Number is a figure that may not exist, which JSON shows as null.
type Number float64

// A Range is a 95% confidence interval.
type Range [2]Number

// Exists reports whether the figure could be worked out.
func (n Number) Exists() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON keeps ten digits, since the last few differ between processors.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Exists() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', 10, 64), nil
}

// Share returns part of whole, which does not exist if whole is 0.
func Share(part, whole int) Number { return Number(part) / Number(whole) }

// wilson returns Wilson's interval for a share, which stays honest for few rows and near 0 or 1.
func wilson(part, whole int) Range {
	const z = 1.96
	k, n := float64(part), float64(whole)
	centre, reach := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
	round := func(x float64) Number { return Number(math.Abs(math.Round(x*1e6)) / 1e6) }
	return Range{round(centre - reach), round(centre + reach)}
}
