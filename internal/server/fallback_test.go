package server_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"osr/configs"
	gt "osr/internal/gatewaytest"
)

func TestWhatFallsBack(t *testing.T) {
	tests := []struct {
		name        string
		big         http.HandlerFunc
		wantOutcome string
		wantStatus  int // 0 for an answer from small.
	}{
		{"reset", gt.Resets, "connection", 0},
		{"408", gt.Fails(408, "slow"), "unavailable", 0},
		{"429", gt.Fails(429, "slow down"), "throttled", 0},
		{"500", gt.Fails(500, "oops"), "unavailable", 0},
		{"529", gt.Fails(529, "overloaded"), "unavailable", 0},
		{"401", gt.Fails(401, "bad key"), "account", 0},
		{"402", gt.Fails(402, "no credit"), "account", 0},
		{"403", gt.Fails(403, "not in your country"), "account", 0},
		{"a retired model", gt.Fails(404, "The model `big-1` does not exist"), "account", 0},
		{"Gemini's bad key", gt.Replies(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), "account", 0},
		{"a redirect", gt.Replies(307, "", "Location", "/elsewhere"), "account", 0},
		{"OpenAI's long context", gt.Replies(400, `{"error":{"message":"no","code":"context_length_exceeded"}}`), "too_long", 0},
		{"llama.cpp's long context", gt.Replies(400, `{"error":{"code":400,"message":"request exceeds the available context size"}}`), "too_long", 0},
		{"an error under 200", gt.Replies(200, `{"error":{"code":502,"message":"upstream"}}`), "unavailable", 0},
		{"not JSON", gt.Replies(200, `<html>`), "garbled", 0},
		{"no choices", gt.Replies(200, `{"choices":[]}`), "garbled", 0},
		{"too large", gt.Answers(strings.Repeat("x", 20_000)), "garbled", 0},
		{"400", gt.Fails(400, "bad temperature"), "rejected", 400},
		{"422", gt.Replies(422, `{"detail":"bad temperature"}`), "rejected", 422},
		{"Gemini's 400", gt.Replies(400, `[{"error":{"code":400,"message":"bad temperature"}}]`), "rejected", 400},
		{"a safety refusal", gt.Fails(403, "bad temperature, flagged by moderation"), "rejected", 403},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g, cloud, rack := start(t, "limits: {max_body_mib: 0.01}", tt.big, gt.Answers("small"))

			reply := g.Chat(gt.Prompt("auto", "hi"))

			same(t, "outcome", g.Row(reply).Attempts[0].Outcome, tt.wantOutcome)
			same(t, "calls of big", len(cloud.Calls()), 1)
			same(t, "logged loudly", strings.Contains(g.Log(), "level=ERROR"), tt.wantOutcome == "account")
			if tt.wantStatus == 0 {
				wantEntry(t, reply, "small")
			} else if reply.Status != tt.wantStatus || !strings.Contains(reply.Get("error.message").Str, "bad temperature") || len(rack.Calls()) > 0 {
				t.Errorf("got %d %s after %d fallbacks; want the provider's error", reply.Status, reply.Body, len(rack.Calls()))
			}
		})
	}
}

func TestNothingAnswers(t *testing.T) {
	t.Run("all down", func(t *testing.T) {
		g, _, _ := start(t, noRetries, gt.Fails(500, "the prompt was: secret"), gt.Fails(401, "key sk-123 is bad"))
		reply := g.Chat(gt.Prompt("auto", "hi"))
		wantError(t, reply, 503, "no_entry_available")
		if text := reply.Body + g.Log(); strings.Contains(text, "secret") || strings.Contains(text, "sk-123") {
			t.Errorf("a provider's words got out: %s", text)
		}
		same(t, "cost", reply.Header.Get("X-OSR-Cost-USD"), "0")
	})
	t.Run("too long for all", func(t *testing.T) {
		tooLong := gt.Replies(400, `{"error":{"message":"no","code":"context_length_exceeded"}}`)
		g, _, _ := start(t, "", tooLong, tooLong)
		wantError(t, g.Chat(gt.Prompt("auto", "hi")), 400, "context_length_exceeded")
	})
	t.Run("a key that is not set", func(t *testing.T) {
		provider := gt.NewProvider(t, gt.Answers("ok"))
		g := gt.Start(t, `{providers: [{id: p, base_url: "$1", api_key_env: NEVER_SET}], catalogue: [{id: e, kind: model}]}`, provider)
		reply := g.Chat(gt.Prompt("auto", "hi"))
		wantError(t, reply, 503, "no_entry_available")
		same(t, "says why, and sent nothing", []any{strings.Contains(reply.Body, "NEVER_SET is not set"), len(provider.Calls())}, []any{true, 0})
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	g, cloud, rack := start(t, "", gt.Fails(429, "wait", "Retry-After", "600"), gt.Fails(429, "wait", "Retry-After", "300"))

	for _, model := range []string{"auto", "auto", "small"} {
		reply := g.Chat(gt.Prompt(model, "hi"))
		wantError(t, reply, 429, "rate_limit_exceeded")
		if wait := reply.Header.Get("Retry-After"); len(wait) != 3 || wait > "300" {
			t.Errorf("Retry-After = %q; want the shorter wait, about 300", wait)
		}
	}

	same(t, "calls", []int{len(cloud.Calls()), len(rack.Calls())}, []int{1, 1})
}

func TestANamedEntryFallsBackOnlyToThoseItLists(t *testing.T) {
	down, up := gt.NewProvider(t, gt.Fails(500, "down")), gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, `
providers: [{id: down, base_url: "$1"}, {id: up, base_url: "$2"}]
routing: {retries: 0}
catalogue:
  - {id: alone, kind: model, provider: down}
  - {id: backed, kind: model, provider: down, fallbacks: [second]}
  - {id: best, kind: model, provider: up, quality: 0.99}
  - {id: second, kind: model, provider: up, quality: 0.2}`, down, up)

	wantError(t, g.Chat(gt.Prompt("alone", "hi")), 503, "no_entry_available")
	wantEntry(t, g.Chat(gt.Prompt("backed", "hi")), "second")
}

const oneModel = `{providers: [{id: p, base_url: "$1"}], catalogue: [{id: e, kind: model}]}`

func TestRepeatsAreBounded(t *testing.T) {
	t.Run("a passing fault is repeated", func(t *testing.T) {
		g := gt.Start(t, oneModel, gt.NewProvider(t, gt.Fails(503, "later"), gt.Resets, gt.Answers("ok")))
		reply := g.Chat(gt.Prompt("auto", "hi"))
		wantEntry(t, reply, "e")
		same(t, "attempts", len(g.Row(reply).Attempts), 3)
	})
	t.Run("an outage is not multiplied", func(t *testing.T) {
		const requests = 50
		provider := gt.NewProvider(t, gt.Fails(503, "down"))
		g := gt.Start(t, oneModel, provider)
		var clients sync.WaitGroup
		for range requests {
			clients.Go(func() { wantError(t, g.Chat(gt.Prompt("auto", "hi")), 503, "no_entry_available") })
		}
		clients.Wait()
		// The only entry is still tried, whatever its breaker says.
		if calls := len(provider.Calls()); calls < requests || calls > requests+requests/5+10 {
			t.Errorf("%d requests made %d calls", requests, calls)
		}
	})
}

func TestBreakerDemotesAndSurvivesAReload(t *testing.T) {
	g, _, _ := start(t, noRetries, gt.Fails(500, "down"), gt.Answers("small"))
	for range 5 {
		g.Chat(gt.Prompt("big", "hi"))
	}
	config, err := configs.Load(t.Context(), configs.Source{File: g.File})
	gt.Must(t, err)
	gt.Must(t, g.Engine.Reload(config))

	same(t, "ranking", g.Do("POST", "/v1/route", `{"prompt":"hi"}`).Get("[ranked.#.entry,ranked.1.ailing]").Raw, `[["small","big"],true]`)
}

func TestConcurrencyLimit(t *testing.T) {
	release := make(chan struct{})
	held := gt.Then(func(http.ResponseWriter, *http.Request) { <-release }, gt.Answers("ok"))
	rack, cloud := gt.NewProvider(t, held), gt.NewProvider(t, gt.Answers("ok"))
	g := gt.Start(t, `
providers: [{id: rack, base_url: "$1", on_prem: true}, {id: cloud, base_url: "$2"}]
catalogue:
  - {id: local, kind: model, provider: rack, price: {input: 0, output: 0}, quality: 0.99, max_concurrency: 1}
  - {id: remote, kind: model, provider: cloud, quality: 0.3}
`+staysHome, rack, cloud)
	var clients sync.WaitGroup
	clients.Go(func() { wantEntry(t, g.Chat(gt.Prompt("auto", "first")), "local") })
	gt.Eventually(t, "the slot is taken", func() bool { return len(rack.Calls()) == 1 })

	clients.Go(func() { wantEntry(t, g.Chat(gt.Prompt("auto", "my card is "+card)), "local") })
	wantEntry(t, g.Chat(gt.Prompt("auto", "anywhere will do")), "remote")

	same(t, "calls in flight", len(rack.Calls()), 1)
	close(release)
	clients.Wait()
}

func TestAProviderThatIsSetUpWronglySaysHowAndTeachesNothing(t *testing.T) {
	for fix, answer := range map[string]http.HandlerFunc{
		"give the provider an api_key_env": gt.Fails(401, "no key"),
		`has no model "llama"`:             gt.Fails(404, "model llama not found"),
		"usually ends in /v1":              http.NotFound,
		"key and credit":                   gt.Fails(402, "pay up"),
	} {
		g := gt.Start(t, `
providers: [{id: rack, base_url: "$1"}]
catalogue: [{id: local, kind: model, model: llama, price: {input: 0, output: 0}}]
`, gt.NewProvider(t, answer))
		if message := g.Chat(hello).Get("error.message").Str; !strings.Contains(message, fix) {
			t.Errorf("the message is %q, want %q in it", message, fix)
		}
		outcomes, err := g.Ledger.Outcomes(t.Context(), 0)
		gt.Must(t, err)
		same(t, "the outcomes to learn from", len(outcomes), 0)
	}
}
