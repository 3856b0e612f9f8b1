package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/engine"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// An outcome of 1,000 tokens out costs $0.001 on small and $0.01 on big.
var entries = []catalogue.Entry{
	{ID: "small", Kind: catalogue.Model, Quality: 0.6, Price: catalogue.Price{Rates: catalogue.Rates{Output: 1}}},
	{ID: "big", Kind: catalogue.Model, Quality: 0.9, Price: catalogue.Price{Rates: catalogue.Rates{Output: 10}}},
	{ID: "weather", Kind: catalogue.Tool},
}

// A script is a gateway whose choices can be worked out by hand. It believes that big leads
// by 0.5 on a prompt that says "hard" and by 0.05 on any other, at a cost of 1 times the weight.
// It keeps "private" from big and refuses "banned". Its guard finds "attack" and "Ann".
type script struct{ costWeight float64 }

var sensible, lavish, stingy = script{0.2}, script{0}, script{5}

func (s script) Route(q engine.Question, _ *learn.State) (*engine.Explanation, error) {
	prompt, weight, lead := gjson.GetBytes(q.Row, "prompt").Str, s.costWeight, 0.05
	if given := gjson.GetBytes(q.Row, "weights.cost"); given.Exists() {
		weight = given.Num
	}
	if strings.Contains(prompt, "hard") {
		lead = 0.5
	}
	d := &router.Decision{Ranked: []router.Candidate{
		{Entry: &entries[0]},
		{Entry: &entries[1], Score: lead - weight, Parts: router.Parts{Quality: lead, Cost: -weight}},
	}}
	routing := &engine.Explanation{Decision: d, Features: learn.Read([]learn.Message{{Role: "user", Text: prompt}}, false)}
	switch {
	case strings.Contains(prompt, "banned"):
		return &engine.Explanation{Decision: &router.Decision{}, Refusal: "the guard blocked it"}, nil
	case strings.Contains(prompt, "private"):
		d.Ranked, d.Excluded = d.Ranked[:1], []router.Exclusion{{Entry: "big", Rule: "home", Reason: "it is in the cloud"}}
		routing.Findings = make([]ledger.Finding, 1)
	case strings.Contains(prompt, "maskable"):
		d.Ranked[1].Standing.Masked = true
	default:
		slices.SortStableFunc(d.Ranked, func(a, b router.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	}
	return routing, nil
}

func (script) Guard(row []byte, _ string) (*engine.Screening, error) {
	text := gjson.GetBytes(row, "text").Str
	found := &engine.Screening{Injection: strings.Contains(text, "attack")}
	if i := strings.Index(text, "Ann"); i >= 0 {
		found.Spans = []engine.Span{{Start: i, End: i + 3, Type: "PERSON"}}
	}
	return found, nil
}

func scored(prompt string, small, big float64) string {
	const outcome = `{"score": %v, "output_tokens": 1000}`
	return fmt.Sprintf(`{"prompt": %q, "outcomes": {"small": `+outcome+`, "big": `+outcome+"}}\n", prompt, small, big)
}

// mixed has 15 easy prompts that both entries get right, and 5 hard ones that only big does.
func mixed() string {
	var rows strings.Builder
	for i := range 20 {
		if i%4 == 0 {
			rows.WriteString(scored(fmt.Sprint("hard ", i), 0, 1))
		} else {
			rows.WriteString(scored(fmt.Sprint("easy ", i), 1, 1))
		}
	}
	return rows.String()
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func readRows(gateway gateway, rows string) (*Dataset, error) {
	return read("rows", strings.NewReader(rows), &configs.Config{Entries: entries}, gateway)
}

func dataset(t *testing.T, rows string) *Dataset {
	t.Helper()
	return must(readRows(sensible, rows))(t)
}

func evaluate(t *testing.T, gateway gateway, rows string, gate Gate) *Result {
	t.Helper()
	return must(must(readRows(gateway, rows))(t).Evaluate(t.Context(), Options{Gate: gate}))(t)
}

func written(t *testing.T, result *Result, format string) string {
	t.Helper()
	var out strings.Builder
	if err := result.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// wantFields compares parts of the JSON report with numbers, or with JSON given as a string.
func wantFields(t *testing.T, result *Result, want map[string]any) {
	t.Helper()
	report := written(t, result, "json")
	for path, value := range want {
		got := gjson.Get(report, path)
		if number, ok := value.(float64); ok && got.Type == gjson.Number && math.Abs(got.Num-number) < 1e-6 {
			continue
		}
		if got.Raw != fmt.Sprint(value) {
			t.Errorf("%s = %s, want %v", path, got.Raw, value)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
