package server_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/internal/wire"
	"osr/ledger"
)

const (
	withToolbox = `"osr":{"toolbox":true}`
	ownTool     = `"tools":[{"type":"function","function":{"name":"export","parameters":{"type":"object"}}}]`
	findRefunds = `osr_search {"corpus":"docs","query":"14 days"}`
)

// callsTools answers with a remark and calls, each given as its name, a space and its arguments.
func callsTools(remark string, calls ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		events, whole := []string{gt.Preamble(), gt.Text(remark)}, gt.Completion(remark, gt.Usage)
		for i, call := range calls {
			name, arguments, _ := strings.Cut(strings.ReplaceAll(call, "$path", storedPath.FindString(string(body))), " ")
			const opening = `{"index":%d,"id":"call_%[1]d","type":"function","function":{"name":%q,"arguments":%q}}`
			whole = wire.SetRaw(whole, "choices.0.message.tool_calls.-1", fmt.Sprintf(opening, i, name, arguments))
			events = append(events, gt.Chunk(`{"tool_calls":[`+fmt.Sprintf(opening, i, name, arguments[:1])+`]}`, ""),
				gt.Chunk(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}`, i, arguments[1:]), ""))
		}
		if gjson.GetBytes(body, "stream").Bool() {
			gt.Streams(append(events, gt.Chunk("{}", wire.CalledTools), `{"choices":[],"usage":`+gt.Usage+`}`, "[DONE]")...)(w, r)
		} else {
			gt.Replies(http.StatusOK, wire.SetString(whole, "choices.0.finish_reason", wire.CalledTools))(w, r)
		}
	}
}

// bothWays runs a test for a plain answer and for a stream, given the fields that ask for either.
func bothWays(t *testing.T, test func(t *testing.T, fields string)) {
	t.Run("plain", func(t *testing.T) { test(t, withToolbox) })
	t.Run("streamed", func(t *testing.T) { test(t, withToolbox+`,"stream":true,"stream_options":{"include_usage":true}`) })
}

func answerOf(t *testing.T, reply gt.Reply) gt.Answer {
	t.Helper()
	answer, err := gt.Read(wire.Chat, reply)
	if err != nil || reply.Status != http.StatusOK {
		t.Fatalf("status %d, %v: %s", reply.Status, err, reply.Body)
	}
	return answer
}

func TestTheLoopGivesOneAnswer(t *testing.T) {
	bothWays(t, func(t *testing.T, fields string) {
		g, cloud, _ := startToolbox(t, "", callsTools("Looking.", findRefunds, "osr_read {broken", "made_up {}"), gt.Answers("In 14 days."))
		reply := g.Chat(gt.Prompt("auto", "When is my refund paid?", fields, `"temperature":0`))
		answer, want := answerOf(t, reply), "In 14 days."
		if reply.Events() != nil {
			want = "Looking.\n\n" + want
			same(t, "chunks with usage, a role and a finish", []int{
				strings.Count(reply.Body, `"usage"`), strings.Count(reply.Body, `"role"`), strings.Count(reply.Body, `"finish_reason":"`),
			}, []int{1, 1, 1})
		} else {
			same(t, "the cost", reply.Header.Get("X-OSR-Cost-USD"), spentBy(g).String())
		}
		same(t, "the answer", []any{answer.Text, answer.Finish, len(answer.Calls), answer.Input, answer.Output}, []any{want, "stop", 0, 200, 20})

		second := cloud.Calls()[1]
		holds(t, second.Body, `"temperature":0`, "!toolbox")
		same(t, "the remark", second.Get("messages.1.content").Str, "Looking.")
		holds(t, second.Get("messages.2.content").Str, `<retrieved source="refunds.md"`)
		holds(t, second.Get("messages.3.content").Str, "Error: arguments must be one JSON object")
		holds(t, second.Get("messages.4.content").Str, `Error: osr has no tool "made_up"`)

		rows := g.Rows()
		same(t, "rows", len(rows), 3)
		same(t, "their ids", []string{rows[0].ID, rows[1].Parent, rows[2].Parent}, []string{reply.ID(), reply.ID(), reply.ID()})
		same(t, "what the guard found in osr's own words", len(rows[2].Findings), 0)
		holds(t, string(rows[1].Features), `"big"`)
	})
}

func TestTheLoopHandsBackTheClientsCalls(t *testing.T) {
	bothWays(t, func(t *testing.T, fields string) {
		g, cloud, _ := startToolbox(t, "", callsTools("", findRefunds), callsTools("", findRefunds, `export {"year":2025}`))
		answer := answerOf(t, g.Chat(gt.Prompt("auto", "Export the orders.", fields, ownTool)))
		same(t, "the calls", answer.Calls, []string{`call_1 export {"year":2025}`})
		same(t, "the finish and the steps", []any{answer.Finish, len(cloud.Calls())}, []any{"tool_calls", 2})
	})
}

func TestTheLoopIsBounded(t *testing.T) {
	bothWays(t, func(t *testing.T, fields string) {
		again := callsTools("", findRefunds)
		g, cloud, _ := startToolbox(t, "toolbox: {max_steps: 3}", again, again, again)
		answer, calls := answerOf(t, g.Chat(gt.Prompt("auto", "Hello", fields, `"tool_choice":"required"`))), cloud.Calls()
		same(t, "the ending", []any{answer.Finish, len(answer.Calls), len(calls)}, []any{"length", 0, 3})
		for i, want := range []string{"required", "", "none"} {
			same(t, "tool_choice", calls[i].Get("tool_choice").Str, want)
		}
	})
}

func TestTheLoopHasOneCapAndOneBudget(t *testing.T) {
	costly := gt.Replies(http.StatusOK, wire.SetRaw(gt.Completion("", `{"prompt_tokens":1000,"completion_tokens":900}`), "choices.0.message.tool_calls",
		`[{"id":"c","type":"function","function":{"name":"osr_list","arguments":"{}"}}]`))
	ask := gt.Prompt("big", "Hello", withToolbox, `"max_tokens":900`)
	check := func(g *gt.Gateway, cloud *gt.Provider, reply gt.Reply) {
		t.Helper()
		if spent := spentBy(g); reply.Status == http.StatusOK || len(cloud.Calls()) != 2 || spent > catalogue.USD(0.0225) {
			t.Errorf("%d steps spent $%s and ended with %s", len(cloud.Calls()), spent, reply.Body)
		}
	}
	g, cloud, _ := startToolbox(t, "", costly, costly, costly)
	check(g, cloud, g.Chat(ask, "X-OSR-Max-Cost", "0.0225"))

	g, cloud, _ = startToolbox(t, "", costly, costly, costly)
	terms := budget(0.0225)
	terms.RequestsPerMinute = 1
	reply := g.Chat(ask, g.Key("team", terms)...)
	check(g, cloud, reply)
	wantError(t, reply, 429, "budget_exceeded")
}

func afterExport(id, result string, fields ...string) string {
	return `{"model":"auto","messages":[{"role":"user","content":"What is the total of A31337?"},` +
		`{"role":"assistant","tool_calls":[{"id":"` + id + `","type":"function","function":{"name":"export","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"` + id + `","content":` + result + `}],` + strings.Join(append(fields, ownTool), ",") + "}"
}

func TestALoopThatHasReadOnPremisesStaysThere(t *testing.T) {
	for _, call := range []string{
		`osr_search {"corpus":"vault","query":"14 days"}`, `osr_list {"corpus":"vault"}`, `osr_read {"corpus":"vault","path":"orders.csv","limit":50000}`,
	} {
		g, cloud, rack := startToolbox(t, "", callsTools("", call), callsTools("", "export {}"))
		reply := g.Chat(gt.Prompt("big", "Hello", withToolbox, ownTool))
		wantEntry(t, reply, "local")
		id := reply.Get("choices.0.message.tool_calls.0.id").Str
		wantEntry(t, g.Chat(afterExport(id, `"done"`, withToolbox)), "local")
		// Nor does the call leave by a turn that runs no loop.
		wantEntry(t, g.Chat(afterExport(id, `"done"`, withToolbox, `"tool_choice":"none"`)), "local")
		wantEntry(t, g.Chat(afterExport(id, `"done"`)), "local")
		same(t, "calls to the cloud and the rack", []int{len(cloud.Calls()), len(rack.Calls())}, []int{1, 4})
	}
}

func TestRulesAndMasksMeetWhatTheLoopRetrieves(t *testing.T) {
	page := callsTools("", `osr_read {"corpus":"docs","path":"pager.md"}`)
	g, cloud, _ := startToolbox(t, "rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]", page, gt.Answers("Ann."))
	wantEntry(t, g.Chat(gt.Prompt("auto", "Who has the pager?", withToolbox)), "local")
	same(t, "calls to the cloud", len(cloud.Calls()), 1)

	bothWays(t, func(t *testing.T, fields string) {
		g, cloud, _ := startToolbox(t, "guard: {pii: mask}", page, gt.Answers("It is [EMAIL_1] now."))
		same(t, "the answer", answerOf(t, g.Chat(gt.Prompt("auto", "Who has the pager?", fields))).Text, "It is ann@acme.com now.")
		holds(t, cloud.Calls()[1].Body, "[EMAIL_1]", "!ann@")
	})
}

func TestTheClientsOwnResultIsOffloadedAlikeOnEveryTurn(t *testing.T) {
	g, cloud, _ := startToolbox(t, "toolbox: {chat: always}\nguard: {injection: block}", callsTools("", `osr_grep {"path":"$path","pattern":"A31337"}`))
	rows := gt.Quote(exportOfOrders())
	answerOf(t, g.Chat(afterExport("call_9", rows)))
	answerOf(t, g.Chat(afterExport("call_9", `[{"type":"text","text":`+rows+`}]`)))
	calls := cloud.Calls()
	ends := calls[0].Get("messages.2.content").Str
	holds(t, ends, "osr_grep and osr_read", "order,total", "!8125.50")
	holds(t, calls[1].Get("messages.4.content").Str, "8125.50")
	same(t, "what stood for it later", []string{calls[1].Get("messages.2.content").Str, calls[2].Get("messages.2.content.0.text").Str}, []string{ends, ends})
	if _, err := os.Stat(g.Engine.Config().ResultsDir()); err == nil || keptOut(t, g) < 200_000 {
		t.Errorf("the folder of results exists = %t; kept out = %d", err == nil, keptOut(t, g))
	}
}

func TestRulesMatchWhatWasOffloaded(t *testing.T) {
	g, cloud, rack := startToolbox(t, "toolbox: {offload_tokens: 200}\nrules: [{name: home, when: {pii: true}, require: {on_prem: true}}]")
	filler := strings.Repeat("nothing to see\n", 100)
	wantEntry(t, g.Chat(afterExport("call_9", gt.Quote(filler+"ann@acme.com\n"+filler), withToolbox)), "local")
	holds(t, rack.Calls()[0].Body, "!ann@")
	same(t, "calls to the cloud", len(cloud.Calls()), 0)
}

func TestAFailedStepFailsTheAnswer(t *testing.T) {
	for remark, status := range map[string]int{"": 400, "Looking.": 200} {
		g, _, _ := startToolbox(t, "", callsTools(remark, findRefunds), gt.Fails(400, "no"))
		reply := g.Chat(gt.Prompt("auto", "Hello", withToolbox, `"stream":true`))
		same(t, "the status and the code", []any{reply.Status, reply.Code()}, []any{status, "scripted"})
		holds(t, reply.Body, "![DONE]", `!"finish_reason":"`)
	}
}

func TestARemarkNeverSpoilsStreamedJSON(t *testing.T) {
	g, _, _ := startToolbox(t, "", callsTools("Looking.", findRefunds), gt.Answers(`{"days": 14}`))
	reply := g.Chat(gt.Prompt("auto", "Hello", withToolbox, `"stream":true,"response_format":{"type":"json_object"}`))
	same(t, "the answer", answerOf(t, reply).Text, `{"days": 14}`)
}

func TestOptingIntoTheToolbox(t *testing.T) {
	const responses = `{"model":"auto","input":"Hello"}`
	for _, tt := range []struct {
		setting, path, body, header string
		want                        string
	}{
		{"request", "chat/completions", gt.Prompt("auto", "Hello"), "", "plain"},
		{"request", "chat/completions", gt.Prompt("auto", "Hello"), "true", "tools"},
		{"request", "chat/completions", gt.Prompt("auto", "Hello", `"n":2`), "true", "cannot be used with n"},
		{"request", "chat/completions", gt.Prompt("auto", "Hello", `"osr":{"toolbox":"yes"}`), "", "must be true or false"},
		{"request", "responses", responses, "true", "only on /v1/chat/completions"},
		{"request", "messages", gt.Prompt("auto", "Hello", `"max_tokens":9`, withToolbox), "", "only on /v1/chat/completions"},
		{"always", "chat/completions", gt.Prompt("auto", "Hello"), "", "tools"},
		{"always", "chat/completions", gt.Prompt("auto", "Hello"), "false", "plain"},
		{"always", "chat/completions", gt.Prompt("auto", "Hello", `"n":2`), "", "plain"},
		{"always", "chat/completions", gt.Prompt("auto", "Hello", ownTool, `"tool_choice":"none"`), "", "plain"},
		{"always", "responses", responses, "", "plain"},
		{"never", "chat/completions", gt.Prompt("auto", "Hello"), "true", "switched off"},
	} {
		cloud := gt.NewProvider(t, gt.Answers("Hi."))
		g := gt.Start(t, `{providers: [{id: p, base_url: "$1"}], catalogue: [{id: e, kind: model}], toolbox: {chat: `+tt.setting+`}}`, cloud)
		headers := g.Key("team", ledger.Terms{})
		if tt.header != "" {
			headers = append(headers, "X-OSR-Toolbox", tt.header)
		}
		got := g.Do(http.MethodPost, "/v1/"+tt.path, tt.body, headers...).Get("error.message").Str
		if calls := cloud.Calls(); got == "" {
			got = map[bool]string{true: "tools", false: "plain"}[strings.Contains(calls[0].Body, "osr_read")]
		}
		if !strings.Contains(got, tt.want) {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}

// Providers refuse a tool's result unless the reasoning that led to the call comes back as they signed it.
func TestTheLoopReturnsSignedReasoningToItsProvider(t *testing.T) {
	t.Setenv("LOOP_KEY", gt.ProviderKey)
	for _, kind := range []string{"anthropic", "gemini", "openrouter"} {
		t.Run(kind, func(t *testing.T) {
			bothWays(t, func(t *testing.T, fields string) {
				// The imitation calls a tool that osr does not have, and is told so.
				provider := gt.NewProvider(t, gt.Imitates(kind))
				g := gt.Start(t, `{providers: [{id: p, type: `+kind+`, base_url: "$1/v1", api_key_env: LOOP_KEY}],
  catalogue: [{id: e, kind: model}], toolbox: {max_steps: 2}}`, provider)
				reply := g.Chat(gt.Prompt("auto", "What is the weather in Paris?", fields))
				answer, calls := answerOf(t, reply), provider.Calls()
				same(t, "steps and calls handed back", []int{len(calls), len(answer.Calls)}, []int{2, 0})
				holds(t, calls[1].Body, gt.Signature, "osr has no tool")
			})
		})
	}
}
