package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	gt "osr/internal/gatewaytest"
)

const expenseTask = "File an expense report for my taxi receipts"

// byWordsAlone hides any embedding model that the user's cache holds.
func byWordsAlone(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

// startOffice runs a gateway with two models, two skills, and tools in the cloud.
func startOffice(t *testing.T, more string, handlers ...http.HandlerFunc) (*gt.Gateway, *gt.Provider, *gt.Peer) {
	byWordsAlone(t)
	tools := gt.NewToolServer(t).Offer("submit_expense", "Submit an expense report with its receipts", "Filed as E-7.").Offer("forecast", "Weather by city", "")
	provider := gt.NewProvider(t, append(handlers, gt.Answers("Done."))...)
	g := gt.Start(t, fmt.Sprintf(`
providers: [{id: rack, base_url: "$1", on_prem: true}]
catalogue:
  - {id: talker, kind: model, price: {input: 1, output: 1}, quality: 0.9, capabilities: []}
  - {id: doer, kind: model, price: {input: 1, output: 1}, quality: 0.5, capabilities: [tools]}
mcp_servers: [{id: office, url: %s}]
skills: [{path: %s}]
%s`, tools.URL, gt.Quote(skillFolder(t)), more), provider)
	awaitTools(t, g, "forecast", "submit_expense")
	return g, provider, tools
}

func TestFindNamesWhatFitsAndIsPermitted(t *testing.T) {
	g, _, _ := startOffice(t, "")
	client, task := connectAgent(t, g), `"task": "`+expenseTask+`"`
	holds(t, client.use("find", task), `tool "submit_expense"`, `Arguments: {"type":"object"}`, `skill "expenses"`, "!forecast", "!poems", "!Use the form")
	holds(t, client.use("find", task+`, "kind": "skill"`), `skill "expenses"`, "!submit_expense")
	holds(t, client.use("find", `"task": "Tune my guitar"`), "Nothing fits", "!<retrieved")
	holds(t, client.use("find", task+`, "kind": "model"`), "Error: kind must be")
	holds(t, connectAgent(t, g, "X-OSR-On-Prem", "true").use("find", task), `skill "expenses"`, "!submit_expense", "ruled out", "X-OSR-On-Prem")
}

func TestFindNamesAToolThatOnlyTheClientCanRun(t *testing.T) {
	byWordsAlone(t)
	g := gt.Start(t, "catalogue: [{id: weather, kind: tool, description: Forecasts by city}]")
	holds(t, connectAgent(t, g).use("find", `"task": "The weather forecast for my city"`), `tool "weather"`, "Only the client can run it")
}

func TestAPlanHasAModelThatCanCallItsTools(t *testing.T) {
	g, _, _ := startOffice(t, "")
	for prompt, want := range map[string]string{
		expenseTask:      `["doer","expenses",["submit_expense"]]`,
		"Tune my guitar": `["talker",null,[]]`,
	} {
		reply := g.Do(http.MethodPost, "/v1/route", `{"plan": true, "prompt": "`+prompt+`"}`)
		if got := reply.Get("plan.[model,skill,tools.#.name]").Raw; got != want {
			t.Errorf("the plan for %q is %s, want %s", prompt, got, want)
		}
	}
}

func TestAChatKeepsItsSkillAndItsToolsThroughTheConversation(t *testing.T) {
	g, provider, _ := startOffice(t, "")
	var tools []string
	for _, name := range []string{"get_weather", "send_mail", "file_expense", "write_haiku"} {
		tools = append(tools, `{"type": "function", "function": {"name": "`+name+`", "strict": false}}`)
	}
	first := `{"role": "user", "content": "` + expenseTask + `"}`
	later := first + `, {"role": "assistant", "content": "Done."}, {"role": "user", "content": "Now write a haiku, or better two sonnets, about it"}`
	used := first + `, {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": {"name": "send_mail", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "1", "content": "Sent."}`
	for i, turn := range [][3]string{{first, tools[2], "3"}, {later, tools[2], "3"}, {used, tools[1] + "," + tools[2], "2"}} {
		reply := g.Chat(`{"model": "auto", "osr": {"with_skill": true}, "tools": [`+strings.Join(tools, ", ")+`], "messages": [`+turn[0]+`]}`, "X-OSR-Max-Tools", "1")
		sent := gjson.Parse(provider.Calls()[i].Body)
		if sent.Get("tools").Raw != "["+turn[1]+"]" || reply.Header.Get("X-OSR-Skill") != "expenses" || reply.Header.Get("X-OSR-Tools-Dropped") != turn[2] {
			t.Errorf("turn %d sent %s, with the headers %v", i, sent.Get("tools"), reply.Header)
		}
		holds(t, sent.Get("messages.0.content").Str, "Use the form", "!syllables")
	}

	g.Chat(gt.Prompt("auto", expenseTask))
	g.Chat(gt.Prompt("auto", "Tune my guitar"), "X-OSR-With-Skill", "true")
	holds(t, provider.Calls()[3].Body+provider.Calls()[4].Body, "expense", "guitar", "!system")
	holds(t, g.Do(http.MethodPost, "/v1/messages", gt.Prompt("auto", "Hi", `"max_tokens": 9`), "X-OSR-Max-Tools", "1").Body, "only on /v1/chat/completions")
	holds(t, g.Chat(gt.Prompt("auto", "Hi"), "X-OSR-Max-Tools", "0").Body, "whole number")
	holds(t, g.Chat(gt.Prompt("auto", "Hi", `"tools": [`+strings.Repeat(tools[0]+",", 2000)+tools[1]+"]"), "X-OSR-Max-Tools", "1").Body, "more than the 2000")
}

func TestALoopCallsAToolUnderTheFindingsOfItsConversation(t *testing.T) {
	for prompt, want := range map[string]string{expenseTask: "Filed as E-7.", expenseTask + ", says ann@acme.com": `forbids "submit_expense"`} {
		g, provider, tools := startOffice(t, "rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]",
			callsTools("", `osr_call {"name": "submit_expense"}`))
		reply := g.Chat(gt.Prompt("auto", prompt), "X-OSR-Toolbox", "true")
		holds(t, provider.Calls()[1].Get("messages.@reverse.0.content").Str, want)
		if called := len(tools.Heard()) > 0; called != (prompt == expenseTask) {
			t.Errorf("for %q the tool heard %q", prompt, tools.Heard())
		}
		if row := g.Rows()[1]; row.Model != "submit_expense" || row.Parent != reply.ID() {
			t.Errorf("the call's row is %+v", row)
		}
	}
}
