package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/internal/wire"
)

const (
	schema = `{"type":"object","properties":{"name":{"type":"string"},"population":{"type":"integer"}},"required":["name","population"],"additionalProperties":false}`
	city   = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`
	pixel  = "iVBORw0KGgoAAAANSUhEUg=="
	email  = "maria.keller@kellerbau.de"
)

// A spelling is how one API writes what the suite asks, and how it expects to be answered.
type spelling struct {
	path, list, limit            string
	system, image, tools, format string
	results                      string
	// stopped, called and cut are its words for why an answer ends.
	stopped, called, cut string
	// The rest are paths into a request that a provider of this API gets.
	atSystem, atImage, atSchema, atTool, atArguments, atResults, atLimit string
}

func spell(api wire.API) spelling {
	return map[wire.API]spelling{
		wire.Chat: {
			path: "/v1/chat/completions", list: "messages", limit: `"max_tokens":3000`,
			system: `"messages":[{"role":"system","content":"Be brief."},%s]`,
			image:  `{"role":"user","content":[{"type":"text","text":"What is it?"},{"type":"image_url","image_url":{"url":"data:image/png;base64,` + pixel + `"}}]}`,
			tools:  `"tools":[{"type":"function","function":{"name":"weather","parameters":` + city + `}}]`,
			format: `"response_format":{"type":"json_schema","json_schema":{"name":"city","strict":true,"schema":` + schema + `}}`,
			results: `{"role":"tool","tool_call_id":"call_0","content":"Sunny in Paris"},` +
				`{"role":"tool","tool_call_id":"call_1","content":"Rainy in Zürich"}`,
			stopped: "stop", called: "tool_calls", cut: "length",
			atSystem: `messages.#(role=="system").content`, atImage: "messages.1.content.1.image_url.url",
			atSchema: "response_format.json_schema.schema", atTool: "tools.0.function.parameters",
			atArguments: "messages.1.tool_calls.#.function.arguments", atResults: "messages.#.tool_call_id",
			atLimit: "[max_tokens,max_completion_tokens]",
		},
		wire.Responses: {
			path: "/v1/responses", list: "input", limit: `"max_output_tokens":3000`,
			system: `"instructions":"Be brief.","input":[%s]`,
			image:  `{"role":"user","content":[{"type":"input_text","text":"What is it?"},{"type":"input_image","image_url":"data:image/png;base64,` + pixel + `"}]}`,
			tools:  `"tools":[{"type":"function","name":"weather","parameters":` + city + `}]`,
			format: `"text":{"format":{"type":"json_schema","name":"city","strict":true,"schema":` + schema + `}}`,
			results: `{"type":"function_call_output","call_id":"call_0","output":"Sunny in Paris"},` +
				`{"type":"function_call_output","call_id":"call_1","output":"Rainy in Zürich"}`,
			stopped: "completed", called: "completed", cut: "incomplete",
			atSystem: `[instructions,input.#(role=="system").content].0`, atImage: `input.#(role=="user").content.1.image_url`,
			atSchema: "text.format.schema", atTool: "tools.0.parameters",
			atArguments: "input.#.arguments", atResults: `input.#(type=="function_call_output")#.call_id`, atLimit: "[max_output_tokens]",
		},
		wire.Messages: {
			path: "/v1/messages", list: "messages", limit: `"max_tokens":3000`,
			system: `"system":[{"type":"text","text":"Be brief."}],"messages":[%s]`,
			image:  `{"role":"user","content":[{"type":"text","text":"What is it?"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + pixel + `"}}]}`,
			tools:  `"tools":[{"name":"weather","input_schema":` + city + `}]`,
			format: `"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}`,
			results: `{"role":"user","content":[{"type":"tool_result","tool_use_id":"call_0","content":"Sunny in Paris"},` +
				`{"type":"tool_result","tool_use_id":"call_1","content":[{"type":"text","text":"Rainy in Zürich"}]}]}`,
			stopped: "end_turn", called: "tool_use", cut: "max_tokens",
			atSystem: "system.0.text", atImage: "messages.0.content.1.source.data",
			atSchema: "output_config.format.schema", atTool: "tools.0.input_schema",
			atArguments: "messages.1.content.#.input", atResults: "messages.2.content.#.tool_use_id", atLimit: "[max_tokens]",
		},
	}[api]
}

// A client speaks one API to a gateway, plainly or in streams.
type client struct {
	spelling
	t       *testing.T
	g       *gt.Gateway
	api     wire.API
	stream  bool
	model   string
	headers []string
}

func newClient(t *testing.T, g *gt.Gateway, api wire.API) *client {
	return &client{spelling: spell(api), t: t, g: g, api: api, model: "auto"}
}

func user(text string) string { return `{"role":"user","content":` + gt.Quote(text) + `}` }

// says returns the field that holds a conversation.
func (c *client) says(items ...string) string { return `"` + c.list + `":` + wire.Array(items) }

func (c *client) send(fields ...string) gt.Reply {
	c.t.Helper()
	fields = append(fields, `"model":`+gt.Quote(c.model), c.limit)
	if c.stream {
		fields = append(fields, streamed)
	}
	if c.stream && c.api == wire.Chat {
		fields = append(fields, `"stream_options":{"include_usage":true}`)
	}
	return c.g.Do(http.MethodPost, c.path, "{"+strings.Join(fields, ",")+"}", c.headers...)
}

func (c *client) ask(fields ...string) (gt.Answer, gt.Reply) {
	c.t.Helper()
	reply := c.send(fields...)
	answer, err := gt.Read(c.api, reply)
	if err != nil || reply.Status != http.StatusOK {
		c.t.Fatalf("status %d, %v:\n%s", reply.Status, err, reply.Body)
	}
	return answer, reply
}

// A pair is a client and the provider behind its gateway.
type pair struct {
	*client
	kind     string
	provider *gt.Provider
}

// heard returns the provider's last request and how its API is spelt.
func (p pair) heard() (gt.Call, spelling) {
	calls := p.provider.Calls()
	call := calls[len(calls)-1]
	return call, spell(wire.API(strings.Replace(call.Path[strings.LastIndexByte(call.Path, '/')+1:], "completions", "chat", 1)))
}

// TestEveryPair puts the same cases to each client API in front of each type of provider.
func TestEveryPair(t *testing.T) {
	t.Setenv("PROVIDER_KEY", gt.ProviderKey)
	providers := []struct {
		kind, apis string
		native     []wire.API
	}{
		{"openai", "", []wire.API{wire.Chat}},
		{"openai", "chat, responses", []wire.API{wire.Chat, wire.Responses}},
		{"openai", "responses", []wire.API{wire.Responses}},
		{"azure", "", []wire.API{wire.Chat, wire.Responses}},
		{"anthropic", "", []wire.API{wire.Messages}},
		{"gemini", "", []wire.API{wire.Chat}},
		{"openrouter", "", []wire.API{wire.Chat}},
		{"ollama", "", []wire.API{wire.Chat}},
	}
	cases := map[string]func(*testing.T, pair){
		"text, system prompt and image": pairText, "tool loop": pairToolLoop, "structured output": pairStructured,
		"cut by the limit": pairCut, "error": pairError, "masked": pairMasked, "broken stream": pairBroken,
	}
	for _, p := range providers {
		provider, settings := gt.NewProvider(t, gt.Imitates(p.kind)), `base_url: "$1/v1"`
		if p.kind == "azure" || p.kind == "anthropic" {
			settings = `base_url: "$1"`
		}
		if p.apis != "" {
			settings += ", apis: [" + p.apis + "]"
		}
		g := gt.Start(t, `
providers: [{id: p, type: `+p.kind+`, api_key_env: PROVIDER_KEY, `+settings+`}]
catalogue: [{id: m, kind: model, model: m-1, context_window: 99000, price: {input: 10, cached_input: 1, output: 30}}]
guard: {pii: mask}`, provider)
		for _, api := range []wire.API{wire.Chat, wire.Responses, wire.Messages} {
			called := p.native[0]
			if api == p.native[len(p.native)-1] {
				called = api
			}
			for _, stream := range []bool{false, true} {
				for name, run := range cases {
					t.Run(fmt.Sprintf("%s to %s%v/stream %t/%s", api, p.kind, p.native, stream, name), func(t *testing.T) {
						pair := pair{newClient(t, g, api), p.kind, provider}
						pair.stream = stream
						run(t, pair)
						_, heard := pair.heard()
						same(t, "the API that was called", heard.path, spell(called).path)
					})
				}
			}
		}
	}
}

func pairText(t *testing.T, p pair) {
	answer, reply := p.ask(fmt.Sprintf(p.system, p.image))
	same(t, "answer", answer, gt.Answer{ID: answer.ID, History: answer.History, Text: gt.Greeting, Finish: p.stopped, Input: 100, Cached: 20, Output: 10})

	call, heard := p.heard()
	same(t, "model", call.Get("model").Str, "m-1")
	same(t, "system prompt", call.Get(heard.atSystem).Str, "Be brief.")
	same(t, "image", strings.TrimPrefix(call.Get(heard.atImage).Str, "data:image/png;base64,"), pixel)
	same(t, "limit", call.Get(heard.atLimit).Raw, "[3000]")

	row := p.g.Row(reply)
	same(t, "usage", row.Usage, catalogue.Usage{Input: 100, Cached: 20, Output: 10})
	same(t, "cost", row.Cost, catalogue.USD((80*10+20*1+10*30)/1e6))
	same(t, "estimated", row.Estimated, false)
	graded := p.g.Do(http.MethodPost, "/v1/feedback", `{"request_id":`+gt.Quote(answer.ID)+`,"score":1}`)
	same(t, "the request graded by the answer's own id", graded.Get("request_id").Str, reply.ID())
}

func pairToolLoop(t *testing.T, p pair) {
	first, reply := p.ask(p.tools, p.says(user("The weather?")))
	same(t, "calls", first.Calls, []string{`call_0 weather {"city":"Paris"}`, `call_1 weather {"city":"Zürich"}`})
	same(t, "finish", first.Finish, p.called)
	same(t, "defect", p.g.Row(reply).Attempts[0].Detail, "")
	if p.kind != "gemini" {
		same(t, "reasoning", first.Reasoning, gt.Thought)
	}

	second, _ := p.ask(p.tools, p.says(user("The weather?"), first.History, p.results))
	same(t, "text", second.Text, "Sunny in Paris; Rainy in Zürich")
	call, heard := p.heard()
	same(t, "tool", call.Get(heard.atTool).Raw, city)
	same(t, "results", call.Get(heard.atResults).Raw, `["call_0","call_1"]`)
	same(t, "the second call", call.Get(heard.atArguments+"|1").String(), `{"city":"Zürich"}`)
	want := gt.Signature
	if heard.list == "messages" && heard.stopped == "stop" && p.kind != "gemini" && p.kind != "openrouter" {
		want = gt.Thought
	}
	if !strings.Contains(call.Body, `"`+want+`"`) {
		t.Errorf("the provider did not get its own reasoning back: %s", call.Body)
	}
}

func pairStructured(t *testing.T, p pair) {
	answer, _ := p.ask(p.format, p.says(user("A city?")))
	same(t, "text", answer.Text, gt.Structured)
	call, heard := p.heard()
	same(t, "schema", call.Get(heard.atSchema).Raw, schema)
}

func pairCut(t *testing.T, p pair) {
	answer, _ := p.ask(p.says(user("(cut)")))
	same(t, "finish", answer.Finish, p.cut)
}

func pairError(t *testing.T, p pair) {
	reply := p.send(p.says(user("(refuse)")))
	same(t, "status", reply.Status, http.StatusBadRequest)
	same(t, "error", reply.Get("error.[type,message]").Raw, `["invalid_request_error","I will not"]`)
	same(t, "has Anthropic's shape", reply.Get("type").Str == "error", p.api == wire.Messages)
}

func pairMasked(t *testing.T, p pair) {
	answer, _ := p.ask(p.says(user("Write to " + email)))
	same(t, "text", answer.Text, "I wrote to "+email+" [today")
	answer, _ = p.ask(p.tools, p.says(user("Write to "+email)))
	same(t, "calls", answer.Calls, []string{`call_0 weather {"city":"` + email + `"}`})
	p.ask(p.tools, p.says(user("Write to "+email), answer.History, p.results))
	for _, call := range p.provider.Calls() {
		if strings.Contains(call.Body, email) {
			t.Errorf("the provider got %s", call.Body)
		}
	}
}

func pairBroken(t *testing.T, p pair) {
	p.stream = true
	p.ask(p.says(user("Hello"))) // A success, so that the breaker stays closed.
	reply := p.send(p.says(user("(break)")))
	wantError(t, reply, http.StatusOK, "stream_interrupted")
	if _, err := gt.Read(p.api, reply); err == nil || strings.Contains(reply.Body, `"`+p.stopped+`"`) && p.api != wire.Responses {
		t.Errorf("the stream passes for whole:\n%s", reply.Body)
	}
	same(t, "the error is a named event", strings.Contains(reply.Body, "event: error\n"), p.api != wire.Chat)
	same(t, "status in the ledger", p.g.Row(reply).Status, http.StatusBadGateway)
}
