package server_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

var hello = gt.Prompt("auto", "hi")

func budget(dollars float64) ledger.Terms {
	return ledger.Terms{Budgets: ledger.Budgets{Total: new(catalogue.USD(dollars))}}
}

func TestKeysTakeEffectAtOnce(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	wantEntry(t, g.Chat(hello, "Authorization", "Bearer anything"), "big")

	key := g.Key("team", ledger.Terms{})
	wantError(t, g.Chat(hello), 401, "invalid_api_key")
	wantError(t, g.Do("GET", "/v1/models", ""), 401, "invalid_api_key")
	same(t, "probe", g.Do("GET", "/healthz", "").Status, 200)
	same(t, "the row's key", g.Row(g.Chat(hello, key...)).Key, "team")

	gt.Must(t, g.Ledger.RevokeKey(t.Context(), "team"))
	wantError(t, g.Chat(hello, key...), 401, "invalid_api_key")
	wantError(t, g.Chat(hello), 401, "invalid_api_key")

	stored := g.Stored()
	same(t, "the secret is on disk", strings.Contains(stored, strings.TrimPrefix(key[1], "Bearer ")), false)
}

func TestOptionalAuth(t *testing.T) {
	g, _, _ := startHealthy(t, "auth: optional")
	key := g.Key("team", ledger.Terms{})

	wantEntry(t, g.Chat(hello, "Authorization", "Bearer sk-made-up"), "big")
	same(t, "the row's key", g.Row(g.Chat(hello, key...)).Key, "team")
	wantError(t, g.Chat(hello, "Authorization", key[1]+"x"), 401, "invalid_api_key")
}

func TestAWebPageCannotUseAGatewayWithoutKeys(t *testing.T) {
	g, cloud, _ := startHealthy(t, "hosts: [osr]")

	wantError(t, g.Chat(hello, "Origin", "https://page.test"), 403, "foreign_origin")
	wantError(t, g.Chat(hello, "Origin", "null"), 403, "foreign_origin")
	wantError(t, g.Chat(hello, "Host", "page.test", "Origin", "http://page.test"), 403, "foreign_host")
	same(t, "calls", len(cloud.Calls()), 0)

	wantEntry(t, g.Chat(hello, "Origin", g.URL), "big")
	wantEntry(t, g.Chat(hello, "Host", "osr:8787"), "big")
	wantEntry(t, g.Chat(hello, append(g.Key("team", ledger.Terms{}), "Host", "gateway.test")...), "big")
}

func TestAKeySeesAndGradesOnlyItsOwn(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	mine, other, admin := g.Key("mine", ledger.Terms{}), g.Key("other", ledger.Terms{}), g.Key("admin", ledger.Terms{Admin: true})
	id := g.Chat(hello, append(mine, "X-OSR-Tag", "search")...).ID()

	for _, tt := range []struct {
		key  []string
		want int
	}{{mine, 200}, {other, 404}, {admin, 200}} {
		seen := g.Do("GET", "/v1/requests/"+id, "", tt.key...)
		graded := g.Do("POST", "/v1/feedback", `{"request_id":"`+id+`","score":1}`, tt.key...)
		same(t, "statuses", []int{seen.Status, graded.Status}, []int{tt.want, tt.want})
	}
	same(t, "tag", g.Do("GET", "/v1/requests/"+id, "", mine...).Get("tag").Str, "search")
}

func TestABudgetHoldsUnderParallelRequests(t *testing.T) {
	release := make(chan struct{})
	g, cloud, rack := start(t, "", gt.Then(func(http.ResponseWriter, *http.Request) { <-release }, spendsAll), spendsAll)
	key := g.Key("team", budget(0.32)) // Each request may cost a little over $0.03.

	var refused atomic.Int32
	var clients sync.WaitGroup
	for range 100 {
		clients.Go(func() {
			if reply := g.Chat(gt.Prompt("auto", "hi", `"max_tokens":1000`), key...); reply.Status != 200 {
				wantError(t, reply, 429, "budget_exceeded")
				refused.Add(1)
			}
		})
	}
	gt.Eventually(t, "each request is refused or under way", func() bool { return int(refused.Load())+len(cloud.Calls()) == 100 })
	close(release)
	clients.Wait()

	spending, err := g.Ledger.Spending(t.Context(), "team")
	gt.Must(t, err)
	same(t, "passed and rerouted", []int{len(cloud.Calls()), len(rack.Calls())}, []int{10, 0})
	same(t, "the client's limit", cloud.Calls()[0].Get("max_tokens").Raw, "1000")
	same(t, "spent and held", []string{spending.Total.String(), spending.Today.String(), spending.Held.String()}, []string{"0.3011", "0.3011", "0"})
}

func TestASmallBudgetReachesAModelWithALargeWindow(t *testing.T) {
	g, _, _ := start(t, "", spendsAll, nil)
	key := g.Key("team", budget(0.1))

	reply := g.Chat(hello, key...)

	wantEntry(t, reply, "big")
	if row := g.Row(reply); row.Output < 3000 || row.Cost > catalogue.USD(0.1) {
		t.Errorf("got %d tokens for $%s; want a generous limit within the budget", row.Output, row.Cost)
	}
	wantError(t, g.Chat(hello, key...), 429, "budget_exceeded")
}

func TestWhatFreesABudget(t *testing.T) {
	for name, tt := range map[string]struct {
		big       http.HandlerFunc
		wantSpent string
	}{"an error status": {gt.Fails(500, "down"), "0"}, "not a time-out": {gt.Hangs, "0.03078"}} {
		t.Run(name, func(t *testing.T) {
			g, _, _ := start(t, noRetries+"timeouts: {first_token: 1s}", tt.big, nil)
			g.Chat(gt.Prompt("big", "hi", `"max_tokens":1000`), g.Key("team", budget(1))...)
			spending, err := g.Ledger.Spending(t.Context(), "team")
			gt.Must(t, err)
			same(t, "spent and held", []string{spending.Total.String(), spending.Held.String()}, []string{tt.wantSpent, "0"})
		})
	}
}

func TestRates(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	for name, terms := range map[string]ledger.Terms{"requests": {RequestsPerMinute: 1}, "tokens": {TokensPerMinute: 10}} {
		key := g.Key(name, terms)
		wantEntry(t, g.Chat(hello, key...), "big")
		reply := g.Chat(hello, key...)
		wantError(t, reply, 429, "rate_limit_exceeded")
		same(t, "has Retry-After", reply.Header.Get("Retry-After") != "", true)
	}
}
