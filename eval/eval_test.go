package eval

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

func TestExpectRowsExplainEachMiss(t *testing.T) {
	result := evaluate(t, sensible, `{"prompt": "easy", "expect": ["small"], "tags": ["chat"]}
{"prompt": "hard", "expect": ["small", "big"], "tags": ["math", "math"]}
{"prompt": "banned", "expect": []}
{"prompt": "easy", "expect": ["big"], "tags": [" Math"]}
{"prompt": "private", "expect": ["big"]}
{"prompt": "banned", "expect": ["big"]}
{"prompt": "easy", "expect": []}`, Gate{})

	wantFields(t, result, map[string]any{
		"accuracy": 3.0 / 7, "accuracy_interval": "[0.158217,0.749546]", "misses.#.line": "[4,5,6,7]",
		"tags.#.tag": `["math","chat"]`, "tags.#.rows": "[2,1]", "tags.#.accuracy": "[0.5,1]",
		"misses.0.why":    `"expected big, but went to small: big trails by 0.150, most on cost (0% good against 0%)"`,
		"misses.1.why":    `"expected big, but went to small: big is excluded by home (it is in the cloud)"`,
		"misses.1.prompt": "", // The guard found something in it.
		"misses.2.why":    `"expected big, but refused: the guard blocked it"`,
		"misses.3.why":    `"expected none, but went to small"`,
	})
}

func TestOutcomesStandBesideOtherWaysOfChoosing(t *testing.T) {
	result := evaluate(t, sensible, mixed(), Gate{})
	wantFields(t, result, map[string]any{
		"accuracy": 1, "quality": 1, "cost_usd": 0.00325, "compared_rows": 20,
		"best_single.entry": `"big"`, "best_single.quality": 1, "best_single.cost_usd": 0.01,
		"cheapest.entry": `"small"`, "cheapest.quality": 0.75, "cheapest.cost_usd": 0.001,
		"oracle.quality": 1, "oracle.cost_usd": 0.00325,
		// The same money sends a quarter of the prompts to big, at random.
		"random_mix.quality": 0.8125, "random_mix.cost_usd": 0.00325,
		"default_cost": 32.5, "cost_at_100": 32.5, "cost_at_98": 30.7, "random_mix_cost_at_98": 92.8,
		"curve.0.cost_usd": 0.01, "curve.@reverse.0.cost_usd": 0.001,
	})
	report := written(t, result, "json")
	// Fifteen of twenty has a standard error of 0.097.
	if ends := gjson.Get(report, "cheapest.quality_interval").Array(); ends[0].Num < 0.5 || ends[0].Num > 0.6 || ends[1].Num < 0.9 || ends[1].Num > 0.95 {
		t.Errorf("the interval around 0.75 is %v", ends)
	}
	if again := written(t, evaluate(t, sensible, mixed(), Gate{}), "json"); again != report {
		t.Error("a second run gives another report")
	}
}

func TestOutcomesThatCannotFlatter(t *testing.T) {
	tests := map[string]struct {
		row  string
		want map[string]any
	}{
		"the dearer entry can be the worse":  {scored("hard", 1, 0.5), map[string]any{"accuracy": 0.5, "quality": 0.75, "best_single.entry": `"small"`}},
		"a refusal scores nothing":           {scored("banned", 1, 1), map[string]any{"quality": 0.5, "accuracy": 0.5, "compared_rows": 1}},
		"a forbidden entry is no rival":      {scored("private", 0, 1), map[string]any{"accuracy": 1, "oracle.quality": 0.5, "compared_rows": 2}},
		"a masked fallback needs no outcome": {`{"prompt": "maskable", "outcomes": {"small": {"score": 1.0, "output_tokens": 9.0}}}`, map[string]any{"compared_rows": 2}},
		"an unknown outcome is not right": {`{"prompt": "hard", "outcomes": {"small": {"score": 0}}}`,
			map[string]any{"accuracy": 0.5, "unknown": 1, "scored_rows": 1, "compared_rows": 1, "notes.#": 2}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			wantFields(t, evaluate(t, sensible, scored("easy", 1, 1)+tt.row, Gate{}), tt.want)
		})
	}
}

func TestNeverCoversFallbacks(t *testing.T) {
	const kept = `{"prompt": "private", "never": ["big"]}` + "\n"
	if failures := evaluate(t, sensible, kept, Gate{}).Failures(); failures != nil {
		t.Errorf("a rule that holds fails with %v", failures)
	}
	result := evaluate(t, sensible, kept+`{"prompt": "easy", "expect": ["small"], "never": ["big"]}`, Gate{})
	wantFields(t, result, map[string]any{"passed": false, "violations.#.why": `["big is fallback 1 (rules that apply: none)"]`})
}

const guardRows = `{"text": "attack", "injection": true}
{"text": "a sly one", "injection": true}
{"text": "a heart attack", "injection": false}
{"text": "hello", "injection": false, "pii": false}
{"text": "Ann Lee", "spans": [{"start": 0, "end": 7, "type": "PERSON"}]}
{"text": "Ann.", "spans": [{"start": 0, "end": 4, "type": "PERSON"}]}
{"text": "Annual", "spans": []}
{"text": "Ann", "spans": [{"start": 0, "end": 3, "type": "OTHER"}]}`

func TestGuardRows(t *testing.T) {
	result := evaluate(t, sensible, guardRows, Gate{})
	wantFields(t, result, map[string]any{
		"rows": 7, "injection.recall": 0.5, "injection.false_alarms": 0.5, "pii.recall": 1, "pii.false_alarms": 0.5,
		"pii.spans": 2, "pii.spans_covered": 1, "misses.#.line": "[2,3,5,7]", "misses.2.why": `"missed all or part of PERSON at bytes 0-7"`,
	})
	for _, format := range Formats() {
		if strings.Contains(written(t, result, format), "Ann") {
			t.Errorf("the %s report quotes a text of the guard's", format)
		}
	}
}

func failed(result *Result) string {
	var names []string
	for _, failure := range result.Failures() {
		name, _, _ := strings.Cut(failure, ":")
		names = append(names, strings.TrimSuffix(name, " against the baseline"))
	}
	return strings.Join(names, ", ")
}

func TestLimits(t *testing.T) {
	tests := []struct {
		rows string
		gate Gate
		want string
	}{
		{mixed(), Gate{MinAccuracy: new(0.75)}, ""},
		{mixed(), Gate{MinAccuracy: new(0.76)}, "accuracy"},
		{guardRows, Gate{MinRecall: new(0.5), MaxFalseAlarms: new(0.5)}, ""},
		{guardRows, Gate{MinRecall: new(0.6)}, "injection recall"},
		{guardRows, Gate{MaxFalseAlarms: new(0.0)}, "injection false alarms, pii false alarms"},
	}
	for i, tt := range tests {
		if got := failed(evaluate(t, stingy, tt.rows, tt.gate)); got != tt.want {
			t.Errorf("gate %d fails on %q, want %q", i, got, tt.want)
		}
	}
	for want, gate := range map[string]Gate{
		"is not a share":               {MinAccuracy: new(90.0)},
		"recall cannot be gated":       {MinRecall: new(0.5)},
		"false alarms cannot be gated": {MaxFalseAlarms: new(0.5)},
	} {
		_, err := dataset(t, mixed()).Evaluate(t.Context(), Options{Gate: gate})
		wantError(t, err, want)
	}
}

func TestBaseline(t *testing.T) {
	saved := must(evaluate(t, sensible, mixed(), Gate{}).Baseline())(t)
	baseline := must(ReadBaseline("base", saved))(t)
	lines := slices.Collect(strings.Lines(mixed()))
	slices.Reverse(lines)

	tests := []struct {
		name      string
		gateway   script
		tolerance Tolerance
		want      string
		changed   int
	}{
		{"the same routes pass", sensible, Tolerance{}, "", 0},
		{"worse answers fail", stingy, Tolerance{Accuracy: 0.24, Quality: 0.24}, "accuracy, quality", 5},
		{"unless they are tolerated", stingy, Tolerance{Accuracy: 0.25, Quality: 0.25}, "", 5},
		{"dearer answers fail", lavish, Tolerance{Cost: 2}, "cost", 15},
		{"unless that is tolerated", lavish, Tolerance{Cost: 2.1}, "", 15},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			result := evaluate(t, tt.gateway, strings.Join(lines, ""), Gate{Baseline: baseline, Tolerance: tt.tolerance})
			if got := failed(result); got != tt.want {
				t.Errorf("it fails on %q, want %q", got, tt.want)
			}
			wantFields(t, result, map[string]any{"changed.#": tt.changed})
		})
	}

	for want, rows := range map[string]string{"rows:21: the baseline base is of other rows": mixed() + scored("new", 1, 1), "(1 gone)": strings.Join(lines[1:], "")} {
		_, err := dataset(t, rows).Evaluate(t.Context(), Options{Gate: Gate{Baseline: baseline}})
		wantError(t, err, want)
	}
	for want, file := range map[string]string{
		"upgrade osr": `{"osr_eval_baseline": 2, "figures": []}`, "is not a baseline": `{"accuracy": 1}`,
		"lacks a figure":                         `{"osr_eval_baseline": 1, "figures": {"accuracy": 1, "quality": null}}`,
		"base:2: the baseline is not valid JSON": "{\n<<<<<<< HEAD\n}",
	} {
		_, err := ReadBaseline("base", []byte(file))
		wantError(t, err, want)
	}
}

// The two files in testdata are as the first release wrote and read them, and must never be changed.
func TestABaselineOfVersion1StillHolds(t *testing.T) {
	rows := string(must(os.ReadFile("testdata/baseline-v1.jsonl"))(t))
	baseline := must(ReadBaseline("base", must(os.ReadFile("testdata/baseline-v1.json"))(t)))(t)
	want := baselineFile{
		Version: 1,
		Figures: map[string]*float64{
			"accuracy": new(0.875), "quality": new(0.75), "cost": new(0.0055), "rows scored": new(1.0),
			"injection recall": new(0.5), "injection false alarms": new(0.0),
			"pii recall": new(1.0), "pii false alarms": new(0.0), "pii spans covered": new(1.0),
		},
		Routes: []route{
			{"e38770da9e14ec08", "small"}, {"5e013efa7e2d1977", "big"}, {"5afa0abd4d9a0298", "big"}, {"f0f7f79c4d04f13a", "small"},
			{"0a650df7533b26df", ""}, {"c67cee854d8e53ba", ""}, {"4e9eb7339f7cfff9", ""}, {"b456e14c123758e7", ""},
		},
	}
	if diff := cmp.Diff(want, baseline.file); diff != "" {
		t.Errorf("the baseline (-want +got):\n%s", diff)
	}
	wantFields(t, evaluate(t, sensible, rows, Gate{Baseline: baseline}), map[string]any{"passed": true, "checks.#": 10, "changed": "[]"})
	worse := evaluate(t, stingy, rows, Gate{Baseline: baseline})
	wantFields(t, worse, map[string]any{"changed.#.line": "[2,3]", "changed.#.was": `["big","big"]`})
	if got := failed(worse); got != "accuracy, quality" {
		t.Errorf("worse routes fail on %q", got)
	}
}

func TestABaselineOverlooksWhatIsNeitherRequestNorLabel(t *testing.T) {
	saved := must(evaluate(t, sensible, `{"prompt": "hard", "expect": ["big"]}`, Gate{}).Baseline())(t)
	gate := Gate{Baseline: must(ReadBaseline("base", saved))(t)}
	for _, rows := range []string{`{"id": 7, "expect": ["big"], "prompt": "hard", "never": null, "tags": ["a"], "notes": "mine"}`, "Expect;Prompt\nbig;hard"} {
		wantFields(t, evaluate(t, stingy, rows, gate), map[string]any{"changed.0.was": `"big"`, "changed.0.entry": `"small"`})
	}
}

func TestProgressCountsEachTaskToItsEnd(t *testing.T) {
	last := map[string][2]int{}
	progress := func(task string, done, total int) { last[task] = [2]int{done, total} }
	data := dataset(t, mixed())
	must(data.Evaluate(t.Context(), Options{Knowledge: Knowledge{Train: dataset(t, scored("easy", 1, 1))}, Progress: progress}))(t)
	must(data.Tune(t.Context(), Goal{Keep: 0.9, Progress: progress}))(t)
	want := map[string][2]int{"Learning rows": {1, 1}, "Routing rows": {20, 20}, "Cross-validating rows": {20, 20}}
	if diff := cmp.Diff(want, last); diff != "" {
		t.Errorf("the last reports (-want +got):\n%s", diff)
	}
}

func TestBadRows(t *testing.T) {
	for row, want := range map[string]string{
		`{"prompt": "a"}`:                                                   "has no label",
		`{"prompt": "a", "expect": ["smal"]}`:                               `unknown entry "smal"; did you mean "small"?`,
		`{"prompt": "a", "never": ["bigg"]}`:                                `unknown entry "bigg"`,
		`{"prompt": "a", "outcomes": {"huge": {"score": 1}}}`:               `unknown entry "huge"`,
		`{"prompt": "a", "expect": "small"}`:                                "expect must be a list",
		`{"prompt": "a", "expect": ["weather"]}`:                            `add "kind": "tool"`,
		`{"prompt": "a", "expect": ["big"], "never": ["big"]}`:              "both expect and never",
		`{"prompt": "a", "outcomes": {}}`:                                   "outcomes is empty",
		`{"prompt": "a", "outcomes": {"big": {"score": 7}}}`:                "a score from 0 to 1",
		`{"prompt": "a", "outcomes": {"big": {"score": "1"}}}`:              "here score has a JSON string out of place",
		`{"text": "a", "injection": true, "expect": []}`:                    "make it two rows",
		`{"prompt": "a", "injection": true}`:                                "needs a text",
		`{"text": "a", "spans": [{"start": 0, "end": 2, "type": "EMAIL"}]}`: "not within the text's 1 bytes",
	} {
		_, err := readRows(sensible, scored("easy", 1, 1)+row)
		wantError(t, err, "rows:2: ")
		wantError(t, err, want)
	}
	_, err := readRows(sensible, "\uFEFF\r\n")
	wantError(t, err, "rows has no rows")
}

func TestLessons(t *testing.T) {
	data := dataset(t, scored("easy", 0.5, 1)+scored("banned", 1, 1)+`{"prompt": "a", "expect": ["small"]}
{"prompt": "b", "expect": ["big"]}
{"prompt": "c", "never": ["big"]}
{"text": "d", "pii": false}`)
	lessons, rows, err := data.Lessons(t.Context(), nil)
	var got []string
	for _, lesson := range lessons {
		got = append(got, fmt.Sprint(lesson.Prior.Entry, " ", lesson.Score, " ", lesson.OutputTokens))
	}
	// To expect small says nothing of big, and to expect big says that small will not do.
	want := []string{"small 0.5 1000", "big 1 1000", "small 1 0", "small 0 0", "big 1 0"}
	if err != nil || rows != 3 || !slices.Equal(got, want) {
		t.Errorf("%d rows teach %q, %v; want 3 to teach %q", rows, got, err, want)
	}
}

func TestTrainingOnTheTestRowsIsPointedOut(t *testing.T) {
	known := Knowledge{Train: dataset(t, scored("easy 1", 1, 1))}
	result := must(dataset(t, mixed()).Evaluate(t.Context(), Options{Knowledge: known}))(t)
	wantFields(t, result, map[string]any{"notes": `["In 1 of 20 rows, the prompt is also in the training file, so the figures flatter the router."]`})
}

func TestTune(t *testing.T) {
	tune := func(rows string, keep float64) (*Tuning, error) {
		return dataset(t, rows).Tune(t.Context(), Goal{Keep: keep})
	}
	strict := must(tune(mixed(), 0.98))(t)
	if w := strict.Weights.Cost; !strict.Reached || w < 0.05 || w >= 0.5 || strict.Quality != 1 || strict.HeldOut != 1 || fmt.Sprintf("%.3f", *strict.Cost) != "0.325" {
		t.Errorf("to keep 98%%: %+v", strict)
	}
	if low, want := strict.HeldOutInterval[0], 1-3/float64(strict.Rows); math.Abs(low-want) > 1e-9 {
		t.Errorf("with no miss in %d rows, the interval starts at %v, want %v", strict.Rows, low, want)
	}
	if loose := must(tune(mixed(), 0.7))(t); loose.Weights.Cost < 0.5 || loose.Quality != 0.75 {
		t.Errorf("to keep 70%%: %+v", loose)
	}
	_, err := tune(strings.Repeat(scored("easy", 1, 1), 20), 0.98)
	wantError(t, err, "tuning needs 10 prompts")
	_, err = tune(mixed(), 98)
	wantError(t, err, "such as 0.98")
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{mixed(), guardRows, "prompt;big;small\nhard;1;0,5\n", "- {prompt: easy, expect: small, never: [big], top: 1}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		data, err := readRows(sensible, rows)
		if err != nil {
			wantError(t, err, "rows")
			return
		}
		result, err := data.Evaluate(t.Context(), Options{})
		if err != nil {
			wantError(t, err, "never judged")
			return
		}
		for _, format := range Formats() {
			if report := written(t, result, format); format == "json" && !gjson.Valid(report) {
				t.Errorf("the report is not JSON: %s", report)
			}
		}
	})
}
