package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

func grade(t *testing.T, g *gt.Gateway, id string, score float64) {
	t.Helper()
	if reply := g.Do("POST", "/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":%g}`, id, score)); reply.Status != 200 {
		t.Fatalf("feedback got %d %s", reply.Status, reply.Body)
	}
}

func question(i int) string { return fmt.Sprintf("What is %d times %d?", i+3, i+11) }

// quality returns what is predicted of an entry for a question like those asked.
func quality(g *gt.Gateway, entry string) float64 {
	return g.Do("POST", "/v1/route", `{"prompt":"What is 7 times 19?"}`).Get(`ranked.#(entry=="` + entry + `").quality`).Num
}

func TestFeedbackMovesTrafficAndSurvivesARestart(t *testing.T) {
	g, _, _ := startHealthy(t, "  explore: 0\n")
	for i := range 60 {
		grade(t, g, g.Chat(gt.Prompt("big", question(i))).ID(), 0)
		grade(t, g, g.Chat(gt.Prompt("small", question(i))).ID(), 1)
	}
	wantEntry(t, g.Chat(gt.Prompt("auto", question(100))), "small")

	g.Stop()

	wantEntry(t, gt.StartFile(t, g.File).Chat(gt.Prompt("auto", question(101))), "small")
}

func TestRepeatedFeedbackReplaces(t *testing.T) {
	once, _, _ := startHealthy(t, "")
	often, _, _ := startHealthy(t, "")
	before := quality(once, "small")
	grade(t, once, once.Chat(gt.Prompt("small", question(1))).ID(), 0)
	id := often.Chat(gt.Prompt("small", question(1))).ID()
	for range 20 {
		grade(t, often, id, 1)
	}
	grade(t, often, "chatcmpl-1", 0) // By the completion's own id.

	a, b := quality(once, "small"), quality(often, "small")
	if step := before - a; step <= 0 || b > a+step/2 || b < a-step/2 {
		t.Errorf("from %.4f, one bad grade gives %.4f, and a bad one in place of good ones %.4f", before, a, b)
	}
	same(t, "grades counted", often.Engine.Statuses()["small"].Learned.Grades, 1)
}

func TestBadFeedback(t *testing.T) {
	g, _, _ := start(t, noRetries, gt.Fails(500, "down"), gt.Answers("small"))
	answered, failed := g.Chat(gt.Prompt("small", "hi")).ID(), g.Chat(gt.Prompt("big", "hi")).ID()
	for body, want := range map[string]int{
		`{"request_id":"` + answered + `","score":1.5}`: 400, `{"request_id":"` + answered + `","score":"1"}`: 400, `{"score":1}`: 400,
		`{"request_id":"req_none","score":1}`: 404, `{"request_id":"` + failed + `","score":1}`: http.StatusConflict,
	} {
		same(t, body, g.Do("POST", "/v1/feedback", body).Status, want)
	}
}

func TestWhatOsrSeesItself(t *testing.T) {
	const tool = `"tools":[{"type":"function","function":{"name":"f","parameters":{"type":"object","required":["n"]}}}]`
	calls := func(name, arguments string) http.HandlerFunc {
		return gt.Replies(200, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"`+name+`","arguments":`+gt.Quote(arguments)+`}}]}}]}`)
	}
	cut := gt.Replies(200, strings.Replace(gt.Completion("and th", gt.Usage), `"stop"`, `"length"`, 1))
	tests := []struct {
		name, fields string
		big          http.HandlerFunc
		wantWorse    bool
	}{
		{"a clean answer", tool, calls("f", `{"n":1}`), false},
		{"arguments against their schema", tool, calls("f", `{"m":1}`), true},
		{"arguments that are no JSON", tool, calls("f", `{"n":`), true},
		{"a tool that was not offered", tool, calls("g", `{"n":1}`), true},
		{"text against its schema", `"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"array"}}}`, gt.Answers("{}"), true},
		{"an empty answer", streamed, gt.Answers(" "), true},
		{"an error", `"n":1`, gt.Fails(500, "down"), true},
		{"a bad request", `"n":1`, gt.Fails(400, "yours"), false},
		{"a cut answer", `"n":1`, cut, true},
		{"cut by the client", `"max_tokens":2`, cut, false},
		{"cut by a cap", `"osr":{"max_cost_usd":0.01}`, cut, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g, _, _ := start(t, noRetries, tt.big, nil)
			before := quality(g, "big")
			for i := range 10 {
				g.Chat(gt.Prompt("big", question(i), tt.fields))
			}
			g.Stop()

			after := quality(gt.StartFile(t, g.File), "big")

			if tt.wantWorse && after > before-0.02 || !tt.wantWorse && after != before {
				t.Errorf("quality went from %.4f to %.4f", before, after)
			}
		})
	}
}

func TestAGradeOfAnAnswerThatOsrCutTeachesNothing(t *testing.T) {
	g, _, _ := start(t, "", gt.Replies(200, strings.Replace(gt.Completion("and th", gt.Usage), `"stop"`, `"length"`, 1)), nil)
	before := quality(g, "big")
	grade(t, g, g.Chat(gt.Prompt("big", question(1)), "X-OSR-Max-Cost", "0.01").ID(), 0)
	same(t, "quality", quality(g, "big"), before)
}

func TestJudge(t *testing.T) {
	g, cloud, _ := start(t, "judge: {entry: big, sample: 1}\n"+staysHome, gt.Answers("Wrong. SCORE: 2"), gt.Answers("It is 5."))
	gradesOf := func(reply gt.Reply) []ledger.Outcome {
		grades, err := g.Ledger.Grades(t.Context(), reply.ID())
		gt.Must(t, err)
		return grades
	}

	public := g.Chat(gt.Prompt("small", "What is 2 + 2?"))
	gt.Eventually(t, "the judge has graded", func() bool { return len(gradesOf(public)) == 1 })
	private := g.Chat(gt.Prompt("small", "What is on my card, "+card+"?"))
	restricted := g.Chat(gt.Prompt("small", "What is 3 + 3?"), "X-OSR-Region", "eu")
	gt.Eventually(t, "the judge's calls have rows", func() bool { return len(g.Rows()) == 6 })

	same(t, "score", *gradesOf(public)[0].Score, 0.2)
	same(t, "calls and forbidden grades", []int{len(cloud.Calls()), len(gradesOf(private)), len(gradesOf(restricted))}, []int{1, 0, 0})
	if shown := cloud.Calls()[0].Get("messages.1.content").Str; !strings.Contains(shown, "2 + 2") || !strings.Contains(shown, "It is 5.") {
		t.Errorf("the judge was shown %s", shown)
	}
	summary, err := g.Ledger.Summary(t.Context(), ledger.Filter{})
	gt.Must(t, err)
	same(t, "the judge's cost against the savings", summary.Saved.String(), "-0.0013")
}

func TestTrialsNeedGradesAndObeyTheRules(t *testing.T) {
	cloud, rack := gt.NewProvider(t, gt.Answers("ok")), gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, `
providers: [{id: cloud, base_url: "$1"}, {id: rack, base_url: "$2", on_prem: true}]
routing: {explore: 0.5}
catalogue:
  - {id: known, kind: model, provider: rack, price: {input: 1, output: 1}, quality: 0.8}
  - {id: new, kind: model, provider: rack, price: {input: 1, output: 1}, quality: 0.7}
  - {id: outside, kind: model, provider: cloud, price: {input: 1, output: 1}, quality: 0.75}
rules: [{name: home, require: {on_prem: true}}]`, cloud, rack)
	trials := func() (n int) {
		for _, row := range g.Rows() {
			if row.Route == ledger.Trial {
				n++
			}
		}
		return n
	}

	for i := range 100 {
		g.Chat(gt.Prompt("auto", question(i)))
	}
	same(t, "trials without grades", trials(), 0)
	for i := range 200 {
		grade(t, g, g.Chat(gt.Prompt("auto", question(i))).ID(), 0.9)
	}

	same(t, "any trials, and calls past the rule", []any{trials() > 0, len(cloud.Calls())}, []any{true, 0})
}

// twins are alike but for a slightly lower price on b's part.
const twins = `
providers: [{id: p, base_url: "$1"}, {id: q, base_url: "$2"}]
routing: {retries: 0}
catalogue:
  - {id: a, kind: model, provider: p, price: {input: 3, cached_input: 0.3, output: 15}}
  - {id: b, kind: model, provider: q, price: {input: 2.5, cached_input: 0.25, output: 12}}
`

func TestAConversationStaysWhileItsCacheIsTheBetterDeal(t *testing.T) {
	answers := gt.Replies(200, gt.Completion("ok", `{"prompt_tokens":10000,"completion_tokens":10}`))
	g := gt.Start(t, twins, gt.NewProvider(t, answers), gt.NewProvider(t, answers))
	mine, other := g.Key("mine", ledger.Terms{}), g.Key("other", ledger.Terms{})
	long := strings.Repeat("some words ", 3600)
	g.Chat(conversation("a", `"n":1`, long), mine...)

	wantEntry(t, g.Replica().Chat(conversation("auto", `"n":1`, long, "ok", "go on"), mine...), "a")
	wantEntry(t, g.Chat(conversation("auto", `"n":1`, long, "ok", "go on"), other...), "b")
	wantEntry(t, g.Chat(conversation("auto", `"n":1`, "other "+long, "ok", "go on"), mine...), "b")
}

func TestAToolLoopSwitchesOnlyOnFailureAndThenDropsSignedReasoning(t *testing.T) {
	p, q := gt.NewProvider(t, gt.Answers("ok"), gt.Answers("ok"), gt.Fails(500, "down")), gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, twins, p, q)
	const loop = `{"model":"auto",` + cheaply + `,"messages":[{"role":"user","content":"hi"},{"role":"assistant","reasoning_content":"hm",` +
		`"reasoning_details":[{"signature":"s"}],"tool_calls":[{"id":"1","extra_content":{"google":{"thought_signature":"s"}}}]},` +
		`{"role":"tool","tool_call_id":"1","content":"4"}]}`
	g.Chat(gt.Prompt("a", "hi"))

	wantEntry(t, g.Chat(loop), "a")
	wantEntry(t, g.Chat(loop), "b")

	same(t, "signatures sent back to their author", strings.Count(p.Calls()[1].Body, "signature"), 2)
	same(t, "sent to the other", q.Calls()[0].Get("messages.1").Raw, `{"role":"assistant","reasoning_content":"hm","tool_calls":[{"id":"1"}]}`)
}
