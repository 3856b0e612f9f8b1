package server_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/internal/ledgertest"
	"osr/internal/tokens"
	"osr/ledger"
)

const cheaply = `"osr":{"weights":{"cost":1000}}`

func TestCostAndBaseline(t *testing.T) {
	tests := []struct {
		name, more, model         string
		wantBaseline, wantAgainst string
	}{
		{"against the dearest model", "", "auto", "0.0013", "big"},
		{"against what an alias stands for", "  aliases: [{name: gpt-4o, to: auto}]\nledger: {baseline: big}", "gpt-4o", "0.00035", "gpt-4o"},
		{"a loss is a loss", "ledger: {baseline: gpt-4o-mini}", "auto", "0.000021", "gpt-4o-mini"},
		{"a named entry saves nothing", "", "small", "0.00012", "small"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g, _, _ := startHealthy(t, tt.more)

			reply := g.Chat(gt.Prompt(tt.model, "hi", cheaply))

			row := g.Row(reply)
			same(t, "headers", []string{reply.Header.Get("X-OSR-Cost-USD"), reply.Header.Get("X-OSR-Baseline-USD")}, []string{"0.00012", tt.wantBaseline})
			same(t, "row", []string{row.Baseline.String(), row.BaselineEntry, row.Ceiling.String()}, []string{tt.wantBaseline, tt.wantAgainst, "0.0013"})
		})
	}
}

func TestAnEmbeddingSavesNothingAgainstAChatModel(t *testing.T) {
	const vectors = `{"data":[{"embedding":[0.5],"index":0}],"usage":{"prompt_tokens":1000}}`
	g := gt.Start(t, `
providers: [{id: p, base_url: "$1"}]
catalogue: [{id: text-embedding-3-small, kind: embedding}]
ledger: {baseline: gpt-4o}
routing: {aliases: [{name: text-embedding-ada-002, to: auto}]}`, gt.NewProvider(t, gt.Replies(200, vectors)))
	for model, want := range map[string]string{"auto": "0", "text-embedding-ada-002": "0.00008"} {
		row := g.Row(g.Do(http.MethodPost, "/v1/embeddings", `{"model":"`+model+`","input":"a"}`))
		same(t, "saved by "+model, row.Saved().String(), want)
	}
}

func TestUsageAsProvidersReportIt(t *testing.T) {
	tests := []struct {
		name, usage string
		want        catalogue.Usage
		wantCost    string
	}{
		{"cached and reasoning", `{"prompt_tokens":1000,"completion_tokens":50,"prompt_tokens_details":{"cached_tokens":900},"completion_tokens_details":{"reasoning_tokens":40}}`,
			catalogue.Usage{Input: 1000, Cached: 900, Output: 50}, "0.0034"},
		{"a cache write has the input price", `{"prompt_tokens":1000,"completion_tokens":0,"prompt_tokens_details":{"cache_write_tokens":600}}`,
			catalogue.Usage{Input: 1000, CacheWrite: 600}, "0.01"},
		{"thinking only in the total", `{"prompt_tokens":10,"completion_tokens":5,"total_tokens":110}`, catalogue.Usage{Input: 10, Output: 100}, "0.0031"},
		{"nonsense", `{"prompt_tokens":10,"completion_tokens":-5,"prompt_tokens_details":{"cached_tokens":99}}`, catalogue.Usage{Input: 10, Cached: 10}, "0.00001"},
		{"none", `null`, catalogue.Usage{Input: 5, Output: 2}, "0.00011"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g, _, _ := start(t, "", gt.Replies(200, gt.Completion("8 bytes.", tt.usage)), nil)
			row := g.Row(g.Chat(gt.Prompt("big", "hi")))
			same(t, "row", []any{row.Usage, row.Cost.String(), row.Estimated}, []any{tt.want, tt.wantCost, tt.usage == "null"})
		})
	}
	t.Run("OpenRouter's own figure", func(t *testing.T) {
		provider := gt.NewProvider(t, gt.Replies(200, gt.Completion("ok", `{"prompt_tokens":1,"completion_tokens":1,"cost":0.25}`)))
		g := gt.Start(t, `{providers: [{id: p, type: openrouter, base_url: "$1"}], catalogue: [{id: e, kind: model}]}`, provider)
		same(t, "cost", g.Row(g.Chat(gt.Prompt("e", "hi"))).Cost.String(), "0.25")
	})
}

func TestFailedAttemptsCountAgainstSavings(t *testing.T) {
	g, _, _ := start(t, "", gt.Replies(200, "garbage"), gt.Answers("small"))

	row := g.Row(g.Chat(gt.Prompt("auto", "hi")))

	same(t, "costs", []string{row.Attempts[0].Cost.String(), row.Cost.String(), row.Saved().String()}, []string{"0.00005", "0.00017", "0.00113"})
}

func conversation(model string, fields string, turns ...string) string {
	messages := make([]string, len(turns))
	for i, turn := range turns {
		messages[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":` + gt.Quote(turn) + `}`
	}
	return `{"model":"` + model + `",` + fields + `,"messages":[` + strings.Join(messages, ",") + `]}`
}

func TestBaselineKeepsItsPromptCache(t *testing.T) {
	usage := func(input int) http.HandlerFunc {
		return gt.Replies(200, gt.Completion("ok", fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":0}`, input)))
	}
	g := gt.Start(t, twoModels, gt.NewProvider(t, nil), gt.NewProvider(t, usage(10_000), usage(11_000)))

	first := g.Chat(conversation("auto", cheaply, "a long question"))
	second := g.Chat(conversation("auto", cheaply, "a long question", "ok", "and then?"))

	// The second turn's 10,000 old tokens would have cost big $1 a million, and only the new ones $10.
	same(t, "baselines", []string{g.Row(first).Baseline.String(), g.Row(second).Baseline.String()}, []string{"0.1", "0.02"})
}

func TestABaselinePaysNoOtherProvidersRateForAnHoursCache(t *testing.T) {
	const answer = `{"id":"msg_1","type":"message","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn",` +
		`"usage":{"input_tokens":0,"cache_creation_input_tokens":100000,"cache_creation":{"ephemeral_1h_input_tokens":100000},"output_tokens":0}}`
	for baseline, want := range map[string]string{"gpt-4o": "0.25", "claude-sonnet-4-6": "0.6"} {
		g := gt.Start(t, `
providers: [{id: anthropic, type: anthropic, base_url: "$1"}]
catalogue: [{id: claude-haiku-4-5, kind: model}]
ledger: {baseline: `+baseline+`}`, gt.NewProvider(t, gt.Replies(200, answer)))
		row := g.Row(g.Chat(gt.Prompt("auto", "hi")))
		same(t, "cost, and that on "+baseline, []string{row.Cost.String(), row.Baseline.String()}, []string{"0.2", want})
	}
}

// spendsAll reports as many tokens as a request allows it.
func spendsAll(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	input, output := 10+tokens.Count(gjson.GetBytes(body, "messages.0.content").Str), gjson.GetBytes(body, "max_tokens").Int()
	if output == 0 {
		output = 1e6
	}
	output *= max(gjson.GetBytes(body, "n").Int(), 1)
	gt.Replies(200, gt.Completion("ok", fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d}`, input, output)))(w, r)
}

func TestACapIsAGuarantee(t *testing.T) {
	prose := strings.Repeat("The quick brown fox jumps over the lazy dog. ", 100) // 1,000 tokens in 4,500 bytes.
	tests := []struct {
		name, text, fields string
		cap                float64
		wantEntry          string
		wantLowered        bool
	}{
		{"no limit given", "hi", `"n":1`, 0.01, "big", true},
		{"a limit that is too high", "hi", `"max_tokens":5000`, 0.01, "big", true},
		{"a limit that fits", "hi", `"max_tokens":20`, 0.01, "big", false},
		{"several answers", "hi", `"n":4`, 0.1, "big", true},
		{"near the cap, tokens are counted closely", prose, `"max_tokens":50`, 0.016, "big", false},
		{"dense text", strings.Repeat("鬱𝔘7", 300), `"max_tokens":50`, 0.016, "small", false},
		{"too little room to answer", "hi", `"n":1`, 0.002, "small", true},
		{"no room anywhere", prose, `"n":1`, 0.0001, "", false},
		{"a cost with no bound", "hi", `"web_search_options":{}`, 1, "", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			g, _, _ := start(t, "", spendsAll, spendsAll)

			reply := g.Chat(gt.Prompt("big", tt.text, tt.fields), "X-OSR-Max-Cost", fmt.Sprint(tt.cap))

			if tt.wantEntry == "" {
				wantError(t, reply, 403, "rule_violation")
				return
			}
			wantEntry(t, reply, tt.wantEntry)
			same(t, "limit reported", reply.Header.Get("X-OSR-Output-Limit") != "", tt.wantLowered)
			if cost := g.Row(reply).Cost; cost > catalogue.USD(tt.cap) {
				t.Errorf("the request cost $%s", cost)
			}
		})
	}
}

func TestACapCoversAllAttemptsTogether(t *testing.T) {
	request := gt.Prompt("auto", "hi", `"osr":{"max_cost_usd":0.1}`)
	t.Run("an error status frees its part", func(t *testing.T) {
		g, _, _ := start(t, "", gt.Fails(500, "down"), spendsAll)
		wantEntry(t, g.Chat(request), "small")
	})
	t.Run("a time-out does not", func(t *testing.T) {
		g, _, rack := start(t, "timeouts: {first_token: 50ms}", gt.Hangs, spendsAll)
		reply := g.Chat(request)
		wantError(t, reply, 503, "no_entry_available")
		same(t, "calls of small", len(rack.Calls()), 0)
		same(t, "outcome", g.Row(reply).Attempts[0].Outcome, "timeout")
	})
}

func TestNoAnswerWithoutItsRow(t *testing.T) {
	g, cloud, _ := startHealthy(t, "")
	mend := ledgertest.RefuseRows(t, g.Engine.Config().Ledger())

	cut := g.Chat(gt.Prompt("auto", "hi", streamed))
	refused := g.Chat(gt.Prompt("auto", "hi"))

	same(t, "the stream's end", cut.Code(), "ledger_unavailable")
	wantError(t, refused, 503, "ledger_unavailable")
	same(t, "calls and readiness", []int{len(cloud.Calls()), g.Do("GET", "/readyz", "").Status}, []int{1, 503})

	mend()
	gt.Eventually(t, "the gateway is ready", func() bool { return g.Do("GET", "/readyz", "").Status == 200 })
	row := g.Row(cut)
	same(t, "the row written late", []any{row.Route, row.Status, row.Saved().String()}, []any{ledger.Routed, 503, "-0.0013"})
	wantEntry(t, g.Chat(gt.Prompt("auto", "hi")), "big")
}
