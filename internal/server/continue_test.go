package server_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/ledgertest"
	"osr/internal/wire"
	"osr/ledger"
)

func after(answer gt.Answer) string { return `"previous_response_id":` + gt.Quote(answer.ID) }

func TestAResponseContinuesOnAProviderThatKeepsNone(t *testing.T) {
	g := startThree(t, "")
	c := g.client(t, wire.Responses, "local")
	first, _ := c.ask(`"instructions":"Only now."`, c.tools, `"input":"The weather?"`)
	c.stream = true
	second, reply := c.ask(after(first), c.tools, c.says(c.results))
	if !strings.Contains(reply.Body, after(first)) {
		t.Errorf("the response does not name the one before it: %s", reply.Body)
	}
	c.ask(after(second), `"input":"Thanks"`)
	same(t, "roles", last(g.rack).Get("messages.#.role").Raw, `["user","assistant","tool","tool","assistant","user"]`)
	same(t, "the second answer", last(g.rack).Get("messages.4.content").Str, second.Text)

	// The imitation refuses ids and signatures that are not its own.
	c.model = "gpt"
	c.ask(after(second), `"input":"Thanks"`)
	same(t, "items elsewhere", last(g.openai).Get("[previous_response_id,input.#.type]").Raw,
		`[["function_call","function_call","function_call_output","function_call_output","message"]]`)
}

func TestHeldHistoryPassesTheGuardAgain(t *testing.T) {
	g := startThree(t, staysHome)
	c := g.client(t, wire.Responses, "gpt")
	first, _ := c.ask(`"input":"My card is ` + card + `"`)
	_, reply := c.ask(after(first), `"input":"Go on"`)
	wantEntry(t, reply, "local")
	same(t, "calls of the cloud", len(g.openai.Calls()), 0)
}

func TestAMaskedResponseKeepsItsPlaceholders(t *testing.T) {
	g := startThree(t, "guard: {pii: mask}")
	c := g.client(t, wire.Responses, "gpt")
	first, _ := c.ask(`"input":"Write to ` + email + `"`)
	second, _ := c.ask(after(first), `"input":"And to jonas.weber@weberholz.de"`)
	same(t, "text", second.Text, first.Text)
	same(t, "sent", last(g.openai).Get("[previous_response_id,input.0.content,input.2.content]").Raw, `["Write to [EMAIL_1]","And to [EMAIL_2]"]`)
}

func TestWhatIsNotHeld(t *testing.T) {
	notFound := func(t *testing.T, c *client, answer gt.Answer) {
		t.Helper()
		wantError(t, c.send(after(answer), `"input":"Go on"`), http.StatusBadRequest, "previous_response_not_found")
	}
	for name, tt := range map[string]struct{ config, field string }{
		"store is false":                 {"", `"store":false`},
		"history is off":                 {"responses: {history: off}", `"store":true`},
		"it has expired":                 {"responses: {keep: 1ns}", `"store":true`},
		"it is too large":                {"responses: {max_mib: 0.0001}", `"store":true`},
		"it has expired in the database": {"responses: {history: database, keep: 1ns}", `"store":true`},
	} {
		t.Run(name, func(t *testing.T) {
			c := startThree(t, tt.config).client(t, wire.Responses, "local")
			first, _ := c.ask(tt.field, `"input":"Hi"`)
			notFound(t, c, first)
		})
	}
	for _, model := range []string{"local", "gpt"} {
		t.Run("another key's on "+model, func(t *testing.T) {
			g := startThree(t, "")
			c := g.client(t, wire.Responses, model)
			c.headers = g.Key("one", ledger.Terms{})
			first, _ := c.ask(`"input":"Hi"`)
			c.headers = g.Key("two", ledger.Terms{Admin: true})
			notFound(t, c, first)
			notFound(t, c, gt.Answer{ID: "resp_unknown"})
		})
	}
}

func TestHistoryReachesTheDiskOnlyIfAskedTo(t *testing.T) {
	const text = "A sentence to look for"
	hasDatabase := os.Getenv(ledgertest.Variable) != ""
	for config, isStored := range map[string]bool{"": hasDatabase, "responses: {history: memory}": false, "responses: {history: database}": true} {
		g := startThree(t, config)
		first, _ := g.client(t, wire.Responses, "local").ask(`"input":"` + text + `"`)
		same(t, "the text is on disk", strings.Contains(g.Stored(), text), isStored)

		g.Gateway = gt.StartFile(t, g.File)
		reply := g.client(t, wire.Responses, "local").send(after(first), `"input":"Go on"`)
		same(t, "it continues after a restart", reply.Status == http.StatusOK, isStored)
	}
}

func TestAResponseThatAProviderHoldsPassesOnItsFindingsAndEntry(t *testing.T) {
	const toGPT = "rules: [{name: cards, when: {pii: true}, require: {entry: [gpt]}}, " +
		"{name: audit, when: {pii: true, header: {X-Audit: [on]}}, require: {on_prem: true}}]\n"
	g := startThree(t, toGPT)
	c := g.client(t, wire.Responses, "auto")
	answer, reply := c.ask(`"input":"My card is ` + card + `"`)
	for range 2 { // A child hands them on in turn.
		previous := answer
		answer, reply = c.ask(after(previous), `"input":"Go on"`)
		wantEntry(t, reply, "gpt")
		same(t, "sent", last(g.openai).Get("[previous_response_id,input]").Raw, `["`+previous.ID+`","Go on"]`)
	}
	row := g.Row(reply)
	same(t, "rules", row.Rules, []string{"cards"})
	same(t, "place", row.Findings[0].Place(), "previous_response_id")

	c.headers = []string{"X-Audit", "on"}
	wantError(t, c.send(after(answer), `"input":"Go on"`), http.StatusForbidden, "rule_violation")

	c = g.client(t, wire.Responses, "gpt")
	clean, _ := c.ask(`"input":"Hi"`)
	c.model = "auto"
	wantEntry(t, c.send(after(clean), `"input":"Go on"`), "gpt")
	c.model = "local"
	wantError(t, c.send(after(clean), `"input":"Go on"`), http.StatusBadRequest, "unsupported_request")
	same(t, "calls of the rack", len(g.rack.Calls()), 0)

	// A cap has to count the 110 tokens that the provider holds.
	c.model, c.limit, c.headers = "gpt", `"max_output_tokens":16`, []string{"X-OSR-Max-Cost", "0.00015"}
	wantEntry(t, c.send(`"input":"Go on"`), "gpt")
	wantError(t, c.send(after(clean), `"input":"Go on"`), http.StatusForbidden, "rule_violation")
}

func TestEncryptedReasoningPassesOnItsFindingsAndStaysWithItsProvider(t *testing.T) {
	g := startThree(t, "rules: [{name: cards, when: {pii: true}, require: {entry: [gpt, haiku]}}]\n")
	c := g.client(t, wire.Responses, "gpt")
	first, _ := c.ask(c.tools, `"store":false,"input":"My card is `+card+`"`)
	g.Gateway = g.Replica()
	c = g.client(t, wire.Responses, "auto")

	// The client has since dropped the message with the card, but the reasoning may quote it.
	trimmed := c.says(user("The weather?"), first.History, c.results, user("And now?"))
	_, reply := c.ask(c.tools, trimmed)
	wantEntry(t, reply, "gpt")
	same(t, "rules", g.Row(reply).Rules, []string{"cards"})
	same(t, "reasoning", last(g.openai).Get("input.1.encrypted_content").Str, gt.Signature)

	c.model = "haiku"
	c.ask(c.tools, trimmed)
	if body := last(g.anthropic).Body; strings.Contains(body, gt.Signature) || strings.Contains(body, gt.Thought) {
		t.Errorf("another provider got the reasoning: %s", body)
	}
}

func TestThinkingThatWasTranslatedNeverReachesAnthropic(t *testing.T) {
	g := startThree(t, "")
	c := g.client(t, wire.Messages, "gpt")
	first, _ := c.ask(c.tools, c.says(user("The weather?")))
	c.model = "haiku"
	c.ask(c.tools, `"thinking":{"type":"enabled","budget_tokens":1024}`, c.says(user("The weather?"), first.History, c.results))
	same(t, "sent", last(g.anthropic).Get("[thinking,messages.1.content.#.type]").Raw, `[["tool_use","tool_use"]]`)
}

func TestReferencesToItems(t *testing.T) {
	g := startThree(t, "")
	for _, model := range []string{"local", "gpt"} {
		c := g.client(t, wire.Responses, model)
		_, reply := c.ask(`"input":"Hi"`)
		c.model = "claude"
		c.ask(c.says(user("Hi"), `{"type":"item_reference","id":`+reply.Get("output.0.id").Raw+`}`, user("Go on")))
		same(t, "the item", last(g.anthropic).Get("messages.1.content.0.text").Str, gt.Greeting)

		reply = c.send(c.says(user("Hi"), `{"id":"msg_unknown"}`))
		wantError(t, reply, http.StatusBadRequest, "previous_response_not_found")
		same(t, "param", reply.Get("error.param").Str, "input[1]")
	}
}

func TestEarlierTurnsCountAsHeld(t *testing.T) {
	release := make(chan struct{})
	g, _, rack := start(t, "limits: {max_body_mib: 1, max_held_mib: 1}", gt.Answers("big"), gt.Then(func(http.ResponseWriter, *http.Request) { <-release }, gt.Answers("small")))
	first := g.Do(http.MethodPost, "/v1/responses", `{"model":"big","input":"`+strings.Repeat("word ", 120_000)+`"}`)
	next := func(model string) gt.Reply {
		return g.Do(http.MethodPost, "/v1/responses", `{"model":"`+model+`","input":"Go on","previous_response_id":`+first.Get("id").Raw+`}`)
	}
	slow := make(chan gt.Reply)
	go func() { slow <- next("small") }()
	gt.Eventually(t, "the first follow-up is under way", func() bool { return len(rack.Calls()) == 1 })
	wantError(t, next("big"), http.StatusServiceUnavailable, "overloaded")
	close(release)
	wantEntry(t, <-slow, "small")
	gt.Eventually(t, "its room is free again", func() bool { return next("big").Status == http.StatusOK })
}
