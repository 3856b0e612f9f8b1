package server_test

import (
	"net/http"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
)

func TestBytesSurviveInBothDirections(t *testing.T) {
	const kept = `"messages":[{"role":"assistant","content":"","reasoning_content":"hm","x":{"y":[1.50,null]}},` +
		`{"role":"user","content":[{"type":"text","text":"caf\u00e9","cache_control":{"type":"ephemeral"}}]}],` +
		`"temperature":0,"seed":12345678901234567890,"future":{"a":{"b":false}}`
	const answer = `{"id":"a", "choices":[{"message":{"content":"x","reasoning_content":"r","z":0},"finish_reason":"stop"}],"novel":1e3}`
	g, cloud, _ := start(t, "", gt.Replies(200, answer), nil)

	reply := g.Chat(`{"osr":{"region":["us"]},"model":"auto",`+kept+`}`, "Authorization", "Bearer client-key", "X-OSR-Max-Cost", "9000", "Cookie", "a=b")

	same(t, "answer", reply.Body, answer)
	call := cloud.Calls()[0]
	same(t, "request", call.Body, `{"model":"big-1",`+kept+`}`)
	same(t, "path", call.Path, "/v1/chat/completions")
	for name := range call.Header {
		if strings.HasPrefix(name, "X-Osr") || name == "Authorization" || name == "Cookie" {
			t.Errorf("the provider got the client's header %s", name)
		}
	}
}

func TestDialects(t *testing.T) {
	t.Setenv("TEST_PROVIDER_KEY", "provider-secret")
	tests := []struct {
		name, provider, model, fields string
		wantPath, wantKeyHeader       string
		wantBody                      string
	}{
		{name: "a compatible server keeps the client's name", provider: `type: openai`, model: "m", fields: `"max_completion_tokens":7`,
			wantBody: `"max_completion_tokens":7`},
		{name: "OpenAI's reasoning models refuse max_tokens", provider: `type: openai`, model: "gpt-5", fields: `"max_tokens":7`,
			wantBody: `"max_completion_tokens":7`},
		{name: "ollama knows only max_tokens", provider: `type: ollama`, model: "m", fields: `"max_completion_tokens":7`,
			wantBody: `"max_tokens":7`},
		{name: "the operator knows best", provider: `limit_field: max_tokens`, model: "gpt-5", fields: `"max_completion_tokens":7`,
			wantBody: `"max_tokens":7`},
		{name: "the lower of two limits stands", provider: `type: openai`, model: "m", fields: `"max_tokens":7,"max_completion_tokens":9`,
			wantBody: `"max_tokens":7`},
		{name: "azure", provider: `type: azure`, model: "my-deployment", fields: `"max_tokens":7`,
			wantPath: "/openai/v1/chat/completions", wantKeyHeader: "Api-Key", wantBody: `"max_completion_tokens":7`},
		{name: "gemini refuses unknown fields", provider: `type: gemini`, model: "m", fields: `"store":true,"top_p":1,"novel":1`,
			wantBody: `"top_p":1`},
		{name: "openrouter gets no list of other models", provider: `type: openrouter`, model: "m", fields: `"models":["x"],"novel":1`,
			wantBody: `"novel":1`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			provider := gt.NewProvider(t, gt.Answers("ok"))
			g := gt.Start(t, `providers: [{id: p, base_url: "$1", api_key_env: TEST_PROVIDER_KEY, `+tt.provider+`}]
catalogue: [{id: e, kind: model, model: `+tt.model+`}]`, provider)

			wantEntry(t, g.Chat(gt.Prompt("auto", "hi", tt.fields)), "e")

			call := provider.Calls()[0]
			same(t, "body", call.Body, gt.Prompt(tt.model, "hi", tt.wantBody))
			if tt.wantKeyHeader == "" {
				same(t, "key", call.Header.Get("Authorization"), "Bearer provider-secret")
			} else {
				same(t, "key and path", []string{call.Header.Get(tt.wantKeyHeader), call.Path}, []string{"provider-secret", tt.wantPath})
			}
		})
	}
}

func TestBadInputNamesItsFieldAndReachesNoProvider(t *testing.T) {
	g, cloud, rack := startHealthy(t, "limits: {max_body_mib: 0.01}")
	with := func(field string) string { return gt.Prompt("auto", "hi", field) }
	messages := func(array string) string { return `{"model":"auto","messages":` + array + `}` }
	tests := []struct {
		name, body string
		headers    []string
		status     int
		param      string
	}{
		{name: "empty"},
		{name: "not an object", body: `[]`},
		{name: "cut short", body: `{"model":"auto","messages":[`},
		{name: "trailing text", body: with(`"n":1`) + "{}"},
		{name: "not UTF-8", body: messages(`[{"role":"user","content":"` + "\xff" + `"}]`)},
		{name: "no model", body: `{"messages":[{"role":"user","content":"hi"}]}`, param: "model"},
		{name: "unknown model", body: gt.Prompt("bog", "hi"), status: 404, param: "model"},
		{name: "no messages", body: `{"model":"auto"}`, param: "messages"},
		{name: "empty messages", body: messages(`[]`), param: "messages"},
		{name: "message is text", body: messages(`["hi"]`), param: "messages[0]"},
		{name: "unknown role", body: messages(`[{"role":"robot","content":"hi"}]`), param: "messages[0].role"},
		{name: "no content", body: messages(`[{"role":"user"}]`), param: "messages[0].content"},
		{name: "content is a number", body: messages(`[{"role":"user","content":4}]`), param: "messages[0].content"},
		{name: "part without type", body: messages(`[{"role":"user","content":[{"text":"hi"}]}]`), param: "messages[0].content[0]"},
		{name: "duplicate key", body: messages(`[{"role":"user","content":"a","cont\u0065nt":"b"}]`), param: "messages[0].content"},
		{name: "key in other case", body: with(`"Max_Tokens":9`), param: "Max_Tokens"},
		{name: "deep nesting", body: with(`"x":` + strings.Repeat("[", 200) + strings.Repeat("]", 200)), param: "x"},
		{name: "negative limit", body: with(`"max_tokens":-1`), param: "max_tokens"},
		{name: "stream is text", body: with(`"stream":"yes"`), param: "stream"},
		{name: "tools is an object", body: with(`"tools":{}`), param: "tools"},
		{name: "misspelt option", body: with(`"osr":{"onprem":true}`), param: "osr.onprem"},
		{name: "empty region", body: with(`"osr":{"region":[]}`), param: "osr.region"},
		{name: "negative weight", body: with(`"osr":{"weights":{"cost":-1}}`), param: "osr.weights"},
		{name: "all weights zero", body: with(`"osr":{"weights":{"quality":0}}`), param: "osr.weights"},
		{name: "cap is not a number", body: with(`"n":1`), headers: []string{"X-OSR-Max-Cost", "NaN"}, param: "X-OSR-Max-Cost"},
		{name: "misspelt header", body: with(`"n":1`), headers: []string{"X-OSR-OnPrem", "true"}, param: "X-Osr-Onprem"},
		{name: "too large", body: gt.Prompt("auto", strings.Repeat("x", 20_000)), status: 413},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			reply := g.Chat(tt.body, tt.headers...)
			if want := max(tt.status, 400); reply.Status != want || reply.Get("error.param").Str != tt.param ||
				!strings.Contains(reply.Get("error.message").Str, tt.param) || reply.Get("error.type").Str != "invalid_request_error" {
				t.Errorf("got %d %s; want %d naming %q", reply.Status, reply.Body, want, tt.param)
			}
		})
	}
	same(t, "provider calls", len(cloud.Calls())+len(rack.Calls()), 0)
}

func TestOtherRoutes(t *testing.T) {
	g, cloud, _ := startHealthy(t, "  aliases: [{name: gpt-4o, to: auto}]\n"+staysHome)

	same(t, "models", g.Do("GET", "/v1/models", "").Get("data.#.id").Raw,
		`["auto","auto:best","auto:cheap","auto:fast","auto:safe","gpt-4o","big","small"]`)
	same(t, "one model", g.Do("GET", "/v1/models/big", "").Get("id").Str, "big")
	wantError(t, g.Do("GET", "/v1/models/huge", ""), 404, "model_not_found")
	same(t, "probes", []int{g.Do("GET", "/healthz", "").Status, g.Do("GET", "/readyz", "").Status}, []int{200, 200})
	wantError(t, g.Do("POST", "/v1/images/generations", "{}"), 404, "unknown_url")
	wantError(t, g.Do("GET", "/v1/chat/completions", ""), http.StatusMethodNotAllowed, "method_not_allowed")

	route := g.Do("POST", "/v1/route", `{"prompt":"charge my card `+card+`"}`)
	same(t, "route", route.Get("[entry,ranked.#.entry,excluded.0.entry,excluded.0.rule]").Raw, `["small",["small"],"big","stays-home"]`)
	same(t, "guard", g.Do("POST", "/v1/guard", `{"text":"card `+card+`"}`).Get("spans.0.[start,end]").Raw, `[5,24]`)
	same(t, "calls and rows", len(cloud.Calls())+len(g.Rows()), 0)
}

func TestAnIdIsAnyPrintableText(t *testing.T) {
	g := gt.Start(t, `providers: [{id: p, base_url: "$1"}]
catalogue: [{id: "modèle/a.b \"x\" 5%", kind: model}]`, gt.NewProvider(t, gt.Answers("ok")))

	reply := g.Chat(gt.Prompt(`modèle/a.b "x" 5%`, "hi"))

	wantEntry(t, reply, `mod%C3%A8le/a.b "x" 5%25`)
	same(t, "ledger", g.Row(reply).Entry, `modèle/a.b "x" 5%`)
}
