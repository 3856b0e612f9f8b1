package collect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/engine"
	gt "osr/internal/gatewaytest"
	"osr/ledger"
	"osr/router/learn"
)

// With the scripted usage, an answer of big's costs $0.0002.
const configuration = `
providers:
  - {id: rack, base_url: "$1", on_prem: true, region: eu}
  - {id: cloud, base_url: "$2", region: us}
catalogue:
  - {id: local, kind: model, provider: rack, price: {input: 0, output: 0}}
  - {id: big, kind: model, provider: cloud, price: {input: 1, output: 10}}
routing: {retries: 0}
`

const (
	bigAnswer    catalogue.Money = 200_000
	personalRule                 = "rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]\n"
	card                         = "My card is 4111 1111 1111 1111"
)

// A bench is a gateway and a journal, on which prompts are collected again and again.
type bench struct {
	*gt.Gateway
	t           *testing.T
	rack, cloud *gt.Provider
	journal     string
	options     Options
	budget      float64
}

func newBench(t *testing.T, more string, rack http.HandlerFunc, cloud ...http.HandlerFunc) *bench {
	b := &bench{t: t, rack: gt.NewProvider(t, rack), cloud: gt.NewProvider(t, cloud...), journal: filepath.Join(t.TempDir(), "journal"), budget: 10}
	b.Gateway = gt.Start(t, configuration+more, b.rack, b.cloud)
	b.options = Options{Learned: learn.NewState(), Terms: func(string) (ledger.Terms, error) { return ledger.Terms{}, nil }}
	return b
}

func (b *bench) plan(rows string) (*Plan, error) {
	setup, err := engine.NewSetup(b.Engine.Config())
	gt.Must(b.t, err)
	return NewPlan(b.t.Context(), "rows", strings.NewReader(rows), setup, b.options)
}

func (b *bench) collectUntil(ctx context.Context, rows string) (*Estimate, *Result) {
	b.t.Helper()
	plan, err := b.plan(rows)
	gt.Must(b.t, err)
	journal, err := OpenJournal(b.journal)
	gt.Must(b.t, err)
	defer journal.Close()
	estimate, err := plan.Estimate(journal)
	gt.Must(b.t, err)
	result, err := plan.Collect(ctx, Run{b.Engine, b.Ledger, journal, catalogue.USD(b.budget), 4, func(Progress) {}})
	gt.Must(b.t, err)
	return estimate, result
}

func (b *bench) collect(rows string) (*Estimate, *Result) {
	b.t.Helper()
	return b.collectUntil(b.t.Context(), rows)
}

func (b *bench) wantCalls(rack, cloud int) {
	b.t.Helper()
	if r, c := len(b.rack.Calls()), len(b.cloud.Calls()); r != rack || c != cloud {
		b.t.Errorf("the rack has had %d calls and the cloud %d, want %d and %d", r, c, rack, cloud)
	}
}

func wantScores(t *testing.T, r *Result, entry, want string) {
	t.Helper()
	if got := gjson.GetBytes(r.Data, "..#.outcomes."+entry+".score").Raw; got != want {
		t.Errorf("%s scored %s, want %s; failed: %v", entry, got, want, r.Failed)
	}
}

func prompts(n int) string {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, `{"prompt": "Question %d", "answer": "Paris"}`+"\n", i)
	}
	return rows.String()
}

// judges gives 8 of 10 to an answer of Paris and 1 to any other, and itself answers Paris.
func judges(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	text := "Paris."
	if question := gjson.GetBytes(body, "messages.1.content"); question.Exists() {
		if text = "SCORE: 1"; gjson.Get(question.Str, "answer").Str == "Paris." {
			text = "SCORE: 8"
		}
	}
	gt.Replies(http.StatusOK, gt.Completion(text, gt.Usage))(w, r)
}

func TestGradesByMatchPatternAndJudgeAndPaysOnce(t *testing.T) {
	b := newBench(t, "judge: {entry: big}", gt.Answers("Not Paris"), judges)
	const rows = `{"prompt": "One?", "answer": ["Lyon", " PARIS"], "tags": ["mine"], "stream": true}
{"prompt": "Two?", "pattern": "^Not", "temperature": 0}
{"prompt": "Three?", "reference": "It is Paris"}`
	estimate, result := b.collect(rows)

	wantScores(t, result, "local", "[0,1,0.1]")
	wantScores(t, result, "big", "[1,0,0.8]")
	b.wantCalls(3, 5)
	if len(estimate.Answers) != 2 || estimate.Judging.Calls != 2 || estimate.Cost != estimate.Answers[1].Cost+estimate.Judging.Cost || estimate.Cost == 0 {
		t.Errorf("estimate = %+v", estimate)
	}
	if first := gjson.ParseBytes(result.Data); first.Get("tags.0").Str != "mine" || first.Get("outcomes.big.output_tokens").Int() != 10 {
		t.Errorf("the first row is %s", first.Raw)
	}
	var booked catalogue.Money
	for _, row := range b.Rows() {
		if booked += row.Cost; row.Tag != tag || row.Route != ledger.Own {
			t.Errorf("a row of the ledger has the tag %q and the route %q", row.Tag, row.Route)
		}
	}
	if result.Spent != 5*bigAnswer || booked != result.Spent {
		t.Errorf("spent %v and booked %v, want %v", result.Spent, booked, 5*bigAnswer)
	}
	for _, call := range b.cloud.Calls() {
		if call.Get("answer").Exists() || call.Get("osr").Exists() || strings.Contains(call.Body, "Two?") != call.Get("temperature").Exists() {
			t.Errorf("the provider was sent %s", call.Body)
		}
	}

	// A mended pattern grades the answers that are already paid for.
	estimate, result = b.collect(strings.Replace(rows, "^Not", "^Paris", 1))
	wantScores(t, result, "big", "[1,1,0.8]")
	b.wantCalls(3, 5)
	if estimate.Cost != 0 || estimate.Spent != 5*bigAnswer {
		t.Errorf("the second estimate = %+v", estimate)
	}
}

func TestRulesBindAnswersAndJudge(t *testing.T) {
	tests := []struct {
		name, more, row string
		rack            int
		why             string
	}{
		{"a rule on personal data", personalRule, `{"prompt": "` + card + `", "answer": "x"}`, 1, "excluded by home"},
		{"the judge under that rule", personalRule, `{"prompt": "` + card + `"}`, 0, "the judge big is excluded by home"},
		{"the judge under a mask", "guard: {pii: mask}", `{"prompt": "` + card + `"}`, 0, "may not see"},
		{"a block", "guard: {pii: block}", `{"prompt": "` + card + `", "answer": "x"}`, 0, "the guard blocked"},
		{"a rule on a key", "rules: [{name: eu, when: {key: [team]}, require: {region: [eu]}}]", `{"prompt": "Hi", "key": "team", "answer": "x"}`, 1, "excluded by eu"},
		{"the row's own option", "", `{"prompt": "Hi", "on_prem": true}`, 0, "on_prem"},
		{"the row's header", "", `{"prompt": "Hi", "headers": {"X-OSR-Region": "eu"}, "answer": "x"}`, 1, "X-OSR-Region"},
		{"a rule that an export has slipped", personalRule, `{"prompt": "My card is [CARD_1]", "bound_by": ["home"], "answer": "x"}`, 0, "bound the original"},
		{"never", "", `{"prompt": "Hi", "never": ["big"], "answer": "x"}`, 1, "never forbids it"},
		{"never the judge", "", `{"prompt": "Hi", "never": ["big"]}`, 0, "never forbids the judge"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			b := newBench(t, tt.more, gt.Answers("x"), judges)
			b.options.Judge = "big"
			estimate, _ := b.collect(tt.row)
			b.wantCalls(tt.rack, 0)
			if len(estimate.Skipped) != 1 || !strings.Contains(estimate.Skipped[0].Why, tt.why) {
				t.Errorf("skipped %+v, want one for %q", estimate.Skipped, tt.why)
			}
		})
	}
}

func TestAnAnswerWithPersonalDataStaysFromTheJudge(t *testing.T) {
	b := newBench(t, personalRule, gt.Answers(card), judges)
	b.options.Judge, b.options.Entries = "big", []string{"local"}
	_, result := b.collect(`{"prompt": "Look it up"}`)
	b.wantCalls(1, 0)
	if len(result.Failed) != 1 || !strings.Contains(result.Failed[0].Why, "home") {
		t.Errorf("failed = %+v, want the rule's name", result.Failed)
	}
}

// usesItAll writes as much as it is allowed.
func usesItAll(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	limit := cmp.Or(gjson.GetBytes(body, "max_tokens").Int(), gjson.GetBytes(body, "max_completion_tokens").Int(), 1e6)
	gt.Replies(http.StatusOK, gt.Completion("Paris", fmt.Sprintf(`{"prompt_tokens":10,"completion_tokens":%d}`, limit)))(w, r)
}

func TestTheBudgetHoldsAcrossParallelCallsAndRuns(t *testing.T) {
	b := newBench(t, "", gt.Answers("x"), usesItAll)
	b.options.Entries, b.budget = []string{"big"}, 0.6
	_, first := b.collect(prompts(10))
	if first.Spent > catalogue.USD(0.6) || first.Spent < catalogue.USD(0.58) || first.Stopped == "" || first.Rows != len(b.cloud.Calls()) {
		t.Errorf("spent %v on %d calls for %d rows, and stopped for %q", first.Spent, len(b.cloud.Calls()), first.Rows, first.Stopped)
	}
	if _, again := b.collect(prompts(10)); again.Spent != first.Spent || again.Rows != first.Rows {
		t.Errorf("under the same budget, a second run has spent %v for %d rows", again.Spent, again.Rows)
	}
	b.budget = 5
	if _, last := b.collect(prompts(10)); last.Graded != 10 || last.Stopped != "" {
		t.Errorf("under a higher budget: %+v", last.Progress)
	}
	b.wantCalls(0, 10)
}

func TestAnAnswerCutByTheBudgetIsNoOutcome(t *testing.T) {
	cut := strings.Replace(gt.Completion("Par", gt.Usage), `"stop"`, `"length"`, 1)
	b := newBench(t, "", gt.Answers("x"), gt.Replies(http.StatusOK, cut), gt.Answers("Paris"))
	b.options.Entries, b.budget = []string{"big"}, 0.05
	for range 2 {
		if _, result := b.collect(prompts(1)); result.Rows != 0 || len(result.Failed) != 1 || !strings.Contains(result.Failed[0].Why, "cut the answer") {
			t.Fatalf("result = %+v", result)
		}
	}
	b.wantCalls(0, 1)
	b.budget = 1
	_, result := b.collect(prompts(1))
	wantScores(t, result, "big", "[1]")
}

func TestAnInterruptedRunKeepsTheAnswersUnderWay(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b := newBench(t, "", gt.Answers("x"), gt.Then(func(http.ResponseWriter, *http.Request) { interrupt() }, gt.Answers("Paris")))
	b.options.Entries = []string{"big"}
	if _, result := b.collectUntil(ctx, prompts(20)); result.Stopped == "" || result.Rows != len(b.cloud.Calls()) || result.Rows > 4 {
		t.Errorf("stopped for %q with %d rows from %d calls", result.Stopped, result.Rows, len(b.cloud.Calls()))
	}
	b.collect(prompts(20))
	b.wantCalls(0, 20)
}

func TestACrashLosesOneCallAndCountsItsWorstCase(t *testing.T) {
	b := newBench(t, "", gt.Answers("x"), gt.Answers("Paris"))
	b.options.Entries = []string{"big"}
	b.collect(prompts(3))
	journal, err := os.ReadFile(b.journal)
	gt.Must(t, err)
	gt.Must(t, os.WriteFile(b.journal, journal[:len(journal)-20], 0o600))

	estimate, result := b.collect(prompts(3))
	if estimate.Spent < catalogue.USD(0.1) || result.Graded != 3 {
		t.Errorf("the earlier run counts as %v, and %d are graded", estimate.Spent, result.Graded)
	}
	b.collect(prompts(3))
	b.wantCalls(0, 4)
}

func TestFailuresAreLeftForTheNextRun(t *testing.T) {
	b := newBench(t, "", gt.Answers("Paris"), gt.Fails(http.StatusInternalServerError, "down"))
	_, result := b.collect(prompts(20))
	if calls := len(b.cloud.Calls()); result.Graded != 20 || len(result.Failed) != 20 || result.Spent != 0 || calls > mostFailures+4 {
		t.Errorf("graded %d and failed %d, for %v and with %d calls", result.Graded, len(result.Failed), result.Spent, calls)
	}
	wantScores(t, result, "big", "[]")
}

func TestABrokenCallCountsAtItsWorst(t *testing.T) {
	b := newBench(t, "", gt.Answers("x"), gt.Resets)
	if _, result := b.collect(prompts(1)); result.Spent < catalogue.USD(0.1) {
		t.Errorf("spent %v, want all that was held", result.Spent)
	}
}

func TestAThrottledCallWaits(t *testing.T) {
	b := newBench(t, "", gt.Answers("x"), gt.Fails(http.StatusTooManyRequests, "slow down", "Retry-After", "1"), gt.Answers("Paris"))
	_, result := b.collect(prompts(1))
	wantScores(t, result, "big", "[1]")
}

func TestOnlyWhatIsMissingIsCalled(t *testing.T) {
	b := newBench(t, "", gt.Answers("Paris"), gt.Answers("Paris"))
	_, result := b.collect(strings.Repeat(`{"prompt": "Hi", "answer": "Paris", "outcomes": {"big": {"score": 0.5}}}`, 3))
	wantScores(t, result, "big", "[0.5,0.5,0.5]")
	wantScores(t, result, "local", "[1,1,1]")
	b.wantCalls(1, 0)
}

func TestBadRowsAreRefusedBeforeAnyCall(t *testing.T) {
	b := newBench(t, "", gt.Answers("x"), gt.Answers("x"))
	for row, want := range map[string]string{
		`{"prompt": "Hi"}`:                                   "no way to be graded",
		`{"prompt": "Hi", "pattern": "("}`:                   "pattern is not valid",
		`{"prompt": "Hi", "pattern": "a", "answer": "a"}`:    "keep one",
		`{"prompt": "Hi", "answer": " "}`:                    "answer must be a text",
		`{"prompt": "Hi", "answer": "a", "never": ["bigg"]}`: `did you mean "big"?`,
		`{"prompt": "Hi", "answer": "a", "never": "big"}`:    "never cannot hold this string",
		`{"prompt": "Hi", "answer": "a", "kind": "tool"}`:    "only models",
		`{"answer": "a"}`:                                    "prompt or messages is required",
	} {
		if _, err := b.plan(prompts(1) + row); err == nil || !strings.HasPrefix(err.Error(), "rows:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want an error on line 2 with %q", row, err, want)
		}
	}
	b.wantCalls(0, 0)
}
