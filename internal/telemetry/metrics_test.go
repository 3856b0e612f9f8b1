package telemetry_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

func wantSeries(t *testing.T, page string, series ...string) {
	t.Helper()
	for _, line := range series {
		if !strings.Contains(page, "\n"+line+"\n") {
			name, _, _ := strings.Cut(line, "{")
			t.Errorf("the metrics lack %s; they have %q", line, regexp.MustCompile("(?m)^"+name+".*").FindAllString(page, -1))
		}
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	cached := gt.Completion("Yes.", `{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":40}}`)
	g := watch(t, twoModels, gt.Fails(429, "Slow down.", "Retry-After", "600"), gt.Replies(200, cached))
	g.Chat(gt.Prompt("auto", "Hello"))
	g.Chat(gt.Prompt("big", "My card is "+card))
	g.Chat("{")

	wantSeries(t, g.scrape().Body,
		`osr_requests_total{entry="small",error="",route="routed",status="200"} 1`,
		`osr_requests_total{entry="small",error="",route="forced",status="200"} 1`,
		`osr_attempts_total{entry="big",outcome="throttled"} 1`,
		`osr_attempts_total{entry="small",outcome="ok"} 2`,
		`osr_tokens_total{entry="small",type="input"} 120`,
		`osr_tokens_total{entry="small",type="cache_read"} 80`,
		`osr_tokens_total{entry="small",type="output"} 20`,
		`osr_cost_usd_total{entry="small",route="routed"} 0.00012`,
		`osr_baseline_usd_total{entry="small",route="routed"} 0.0013`,
		`osr_baseline_usd_total{entry="small",route="forced"} 0.00012`,
		`osr_guard_findings_total{quiet="false",type="CREDIT_CARD"} 1`,
		`osr_rule_matches_total{rule="stays-home"} 1`,
		`osr_rule_moves_total{rule="stays-home"} 1`,
		`osr_http_responses_total{code="200",handler="/v1/chat/completions"} 2`,
		`osr_http_responses_total{code="400",handler="/v1/chat/completions"} 1`,
		`osr_attempt_duration_seconds_count{entry="small"} 2`,
		`osr_stage_duration_seconds_count{stage="guard"} 2`,
		`osr_entry_ailing{entry="big"} 1`,
		`osr_entry_ailing{entry="small"} 0`,
		`osr_ready 1`,
	)
}

func TestMetricsFollowPrometheusConventionsAndAreDocumented(t *testing.T) {
	collect(t)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
	g := watchHealthy(t)
	g.Chat(gt.Prompt("big", "My card is "+card, `"stream":true`))
	gt.Eventually(t, "spans are exported", func() bool { return strings.Contains(g.scrape().Body, "osr_spans_total") })
	page := g.scrape().Body

	if problems, err := promlint.New(strings.NewReader(page)).Lint(); len(problems) > 0 || err != nil {
		t.Errorf("promlint finds %v, %v", problems, err)
	}
	manual, err := os.ReadFile("../../docs/telemetry.md")
	gt.Must(t, err)
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return slices.Sorted(slices.Values(found))
	}
	if served, listed := names(`# TYPE (osr_\w+)`, page), names("\n\\| `(osr_\\w+)`", string(manual)); !slices.Equal(served, listed) {
		t.Errorf("osr serves\n%q, and the manual lists\n%q", served, listed)
	}
}

func TestClientsCannotAddSeries(t *testing.T) {
	g := watchHealthy(t)
	seriesAfter := func(from, to int) int {
		for i := from; i < to; i++ {
			word := fmt.Sprint("word", i)
			g.Chat(gt.Prompt(word, "Hello"))
			g.Chat(gt.Prompt("auto", word), "X-OSR-Tag", word, "X-OSR-Max-Cost", fmt.Sprint(i+1))
			g.Chat(gt.Prompt("auto", word), "X-OSR-Region", word)
			g.Do(http.MethodGet, "/"+word, "")
			g.Do(http.MethodGet, "/v1/models/"+word, "")
			g.Do(strings.ToUpper(word), "/v1/models", "")
			g.scrape()
		}
		return strings.Count(g.scrape().Body, "\nosr_")
	}
	if few, many := seriesAfter(0, 1), seriesAfter(1, 20); few == 0 || many != few {
		t.Errorf("%d series have become %d", few, many)
	}
}

func TestKeysBeyondTheFirst200ShareASeries(t *testing.T) {
	g := watchHealthy(t)
	for i := range 203 {
		g.Chat(gt.Prompt("small", "Hello"), g.Key(fmt.Sprint("team-", i), ledger.Terms{})...)
	}
	wantSeries(t, g.scrape(g.Key("admin", ledger.Terms{Admin: true})...).Body,
		`osr_key_requests_total{key="team-199"} 1`, `osr_key_requests_total{key="(other)"} 3`)
}

func TestARemovedEntryIsScrapedOnceMore(t *testing.T) {
	g := watchHealthy(t)
	g.Chat(gt.Prompt("big", "Hello"))
	g.Chat(gt.Prompt("small", "Hello"))
	without := *g.Engine.Config()
	without.Entries = without.Entries[1:]
	gt.Must(t, g.Engine.Reload(&without))

	wantSeries(t, g.scrape().Body, `osr_attempts_total{entry="big",outcome="ok"} 1`)
	page := g.scrape().Body
	if wantSeries(t, page, `osr_attempts_total{entry="small",outcome="ok"} 1`); strings.Contains(page, `"big"`) {
		t.Error("the removed entry still has series")
	}
}

func TestMetricsNeedAnAdminOnceAKeyExists(t *testing.T) {
	g := watch(t, twoModels+"auth: optional", gt.Answers("Yes."), gt.Answers("Yes."))
	want := func(who string, status int, headers ...string) {
		t.Helper()
		if reply := g.scrape(headers...); reply.Status != status || strings.Contains(reply.Body, "osr_ready") != (status == http.StatusOK) {
			t.Errorf("%s gets status %d and %.100q, want %d", who, reply.Status, reply.Body, status)
		}
	}
	want("anybody, before there is a key,", http.StatusOK)
	want("another site's page", http.StatusForbidden, "Origin", "https://example.com")
	client, admin := g.Key("client", ledger.Terms{}), g.Key("admin", ledger.Terms{Admin: true})
	want("a caller without a key", http.StatusUnauthorized)
	want("a client", http.StatusForbidden, client...)
	want("an admin", http.StatusOK, admin...)
	gt.Must(t, g.Ledger.RevokeKey(t.Context(), "admin"))
	want("a revoked admin", http.StatusUnauthorized, admin...)
}
