package server_test

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/wire"
)

func TestHangingUpOnAnthropicCostsWhatHadArrived(t *testing.T) {
	g := startThree(t, "", gt.Then(gt.Streams(
		`{"type":"message_start","message":{"id":"msg_1","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"`+strings.Repeat("word", 500)+`"}}`), gt.Hangs))
	ctx, hangUp := context.WithCancel(t.Context())
	response, err := g.Open(ctx, http.MethodPost, "/v1/chat/completions", gt.Prompt("claude", "Hi", streamed))
	gt.Must(t, err)
	defer response.Body.Close()
	_, err = bufio.NewReader(response.Body).ReadString('\n')
	hangUp()
	gt.Must(t, err)
	gt.Eventually(t, "there is a row", func() bool { return len(g.Rows()) > 0 })
	same(t, "output", g.Rows()[0].Output, 500)
}

func TestWhatHasNoKnownPriceMeetsNoCap(t *testing.T) {
	g := startThree(t, "")
	for _, tt := range []struct {
		api          wire.API
		model, field string
		estimated    bool
	}{
		{wire.Chat, "local", `"service_tier":"fast"`, true},
		{wire.Responses, "gpt", `"service_tier":"priority"`, true},
		{wire.Messages, "claude", `"speed":"fast"`, true},
		{wire.Messages, "claude", `"context_management":{"edits":[{"type":"compact_20260112"}]}`, false},
	} {
		c := g.client(t, tt.api, tt.model)
		_, reply := c.ask(tt.field, c.says(user("Hi")))
		same(t, "estimated with "+tt.field, g.Row(reply).Estimated, tt.estimated)
		c.headers = []string{"X-OSR-Max-Cost", "100"}
		wantError(t, c.send(tt.field, c.says(user("Hi"))), http.StatusForbidden, "rule_violation")
	}
}

func TestAnthropicsCompactionIsBilled(t *testing.T) {
	g := startThree(t, "", gt.Replies(http.StatusOK, `{"content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn","usage":{"input_tokens":10,`+
		`"output_tokens":5,"iterations":[{"type":"compaction","input_tokens":900,"output_tokens":70},{"type":"message","input_tokens":10,"output_tokens":5}]}}`))
	row := g.Row(g.Chat(gt.Prompt("claude", "Hi")))
	same(t, "tokens", []int{row.Input, row.Output}, []int{910, 75})
}

func TestACompactionBindsARequestToItsProviderAndFindings(t *testing.T) {
	const compaction = `{"type":"compaction","encrypted_content":"` + gt.Signature + `"}`
	g := startThree(t, "rules: [{name: cards, when: {pii: true}, require: {entry: [gpt, claude]}}]\n",
		gt.Replies(http.StatusOK, `{"id":"resp_1","output":[`+compaction+`]}`))
	c := g.client(t, wire.Responses, "auto")
	wantError(t, c.send(c.says(compaction, user("Go on"))), http.StatusBadRequest, "invalid_request")
	c.ask(`"input":"My card is ` + card + `"`)
	_, reply := c.ask(c.says(compaction, user("Go on")))
	wantEntry(t, reply, "gpt")
	same(t, "rules", g.Row(reply).Rules, []string{"cards"})
}

func TestAnImageInADocumentCountsAsMedia(t *testing.T) {
	c := startThree(t, "guard: {pii: block, media: personal}").client(t, wire.Messages, "claude")
	wantError(t, c.send(c.says(`{"role":"user","content":[{"type":"document","source":{"type":"content","content":`+
		`[{"type":"image","source":{"type":"url","url":"u"}}]}}]}`)), http.StatusBadRequest, "guard_blocked")
}

func TestWhatAnthropicWouldRefuseIsNeverSentBack(t *testing.T) {
	const deltas = `{"role":"assistant","content":"\n\n","tool_calls":[{"index":0,"id":"functions.f:0","function":{"name":"f","arguments":"{}"}}]}`
	for stream, answers := range map[bool]http.HandlerFunc{
		false: gt.Replies(http.StatusOK, `{"choices":[{"message":`+deltas+`}]}`), true: gt.Streams(gt.Chunk(deltas, "tool_calls"), "[DONE]"),
	} {
		c := startThree(t, "", answers).client(t, wire.Messages, "local")
		c.stream = stream
		answer, _ := c.ask(c.tools, c.says(user("Hi")))
		same(t, "answer", answer.History, `{"role":"assistant","content":[{"id":"functions_f_0","input":{},"name":"f","type":"tool_use"}]}`)
	}

	g := startThree(t, "guard: {pii: mask}")
	c := g.client(t, wire.Messages, "haiku")
	c.ask(c.tools, `"thinking":{"type":"enabled","budget_tokens":1024},"context_management":{"edits":[{"type":"clear_thinking_20251015"}]}`,
		c.says(user("Hi"), `{"role":"assistant","content":[{"type":"thinking","thinking":"Try `+email+`","signature":"`+gt.Signature+`"},`+
			`{"type":"tool_use","id":"call_0","name":"weather","input":{}}]}`, c.results))
	same(t, "masked thinking", last(g.anthropic).Get("[thinking,context_management.edits,messages.1.content.#.type]").Raw, `[[],["tool_use"]]`)
}

func TestSignaturesAreNotTakenForSecrets(t *testing.T) {
	const seal = "EqQBCkgIBxABGAIiQH8vZ3x9+Kf2mT7sLq0wXy4Rb6NcVd1UeJh5PiAa3oG/kzYtSrWuM2nBl9DfCj8HxQ7vK4pZ0eT6yI1gOmLs5wN3bR+aU2cF8dXhJ9E="
	g := startThree(t, "guard: {pii: block}")
	for api, turn := range map[wire.API]string{
		wire.Chat: `{"role":"assistant","reasoning_details":[{"type":"reasoning.encrypted","data":"` + seal + `"},{"signature":"osr:thinking:` + seal + `"}],` +
			`"tool_calls":[{"id":"call_0","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"` + seal + `"}}}]}`,
		wire.Responses: `{"type":"reasoning","id":"rs_0a1b2c3d4e5f60718293a4b5c6d7e8f90a1b2c3d4e5f607182","summary":[],"encrypted_content":"` + seal + `"}`,
		wire.Messages:  `{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"` + seal + `"}]}`,
	} {
		c := g.client(t, api, "local")
		c.ask(c.says(user("Hi"), turn, user("Go on")))
	}
}

func TestAProviderThatStoresNoResponsesIsSentTheirHistory(t *testing.T) {
	t.Setenv("PROVIDER_KEY", gt.ProviderKey)
	provider := gt.NewProvider(t, gt.Imitates("openai"))
	c := newClient(t, gt.Start(t, strings.Replace(threeAPIs, "stores_responses: true, ", "", 1), provider, provider, provider), wire.Responses)
	c.model = "gpt"
	first, _ := c.ask(`"input":"Hi"`)
	c.ask(after(first), `"input":"Go on"`)
	same(t, "sent", last(provider).Get("[previous_response_id,input.#.role]").Raw, `[["user","assistant","user"]]`)
}

func TestGeminiIsNotSentARequestWithoutWhatItNeeds(t *testing.T) {
	provider := gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, strings.Replace(twoModels, "{id: cloud,", "{id: cloud, type: gemini,", 1), provider, provider)
	wantEntry(t, g.Chat(gt.Prompt("auto", "Hi", `"logprobs":true`)), "small")
	wantEntry(t, g.Chat(gt.Prompt("auto", "Hi", `"logprobs":false`)), "big")
	wantError(t, g.Chat(gt.Prompt("big", "Hi", `"logprobs":true`)), http.StatusBadRequest, "unsupported_request")
}

func TestAStreamThatCannotBeTranslatedFallsBack(t *testing.T) {
	call := func(index, arguments string) string {
		return `{"index":` + index + `,"id":"c` + index + `","function":{"name":"f","arguments":"` + arguments + `"}}`
	}
	g, _, _ := start(t, "", gt.Streams(gt.Chunk(`{"tool_calls":[`+call("0", "{}")+","+call("1", "{}")+","+call("0", "x")+`]}`, "tool_calls")), gt.Answers("ok"))
	c := newClient(t, g, wire.Responses)
	c.stream = true
	_, reply := c.ask(`"input":"Hi"`)
	wantEntry(t, reply, "small")
}

func TestTooManyValuesAreRefused(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	wantError(t, g.Chat(`{"model":"auto","messages":[`+strings.Repeat("0,", 500_000)+`0]}`), http.StatusRequestEntityTooLarge, "request_too_large")
}

func TestTopCutsTheRankingUnlessItIsZero(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	route := func(top string) gt.Reply {
		return g.Do(http.MethodPost, "/v1/route", `{"prompt":"hi","top":`+top+`}`)
	}
	for top, want := range map[string]int64{"0": 2, "1": 1, "1e30": 2} {
		same(t, "the entries ranked with top "+top, route(top).Get("ranked.#").Int(), want)
	}
	for _, top := range []string{"-1", "0.5", `"1"`, "false"} {
		wantError(t, route(top), http.StatusBadRequest, "invalid_request")
	}
}
