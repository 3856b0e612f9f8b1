package server_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

func privatePages() []string {
	return []string{"/", "/requests", "/export", "/catalogue", "/rules", "/playground"}
}

func wantPage(t *testing.T, reply gt.Reply, status int, texts ...string) {
	t.Helper()
	shown := html.UnescapeString(strings.Join(strings.Fields(reply.Body), " "))
	if reply.Status != status {
		t.Errorf("got status %d, want %d: %s", reply.Status, status, shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Errorf("the page lacks %q: %s", text, shown)
		}
	}
}

// submit sends a form, and returns the response even if it is a redirect.
func submit(t *testing.T, g *gt.Gateway, path string, form url.Values, headers ...string) gt.Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+path, strings.NewReader(form.Encode()))
	gt.Must(t, err)
	for pair := range slices.Chunk(append(headers, "Content-Type", "application/x-www-form-urlencoded"), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	gt.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	gt.Must(t, err)
	return gt.Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}
}

func TestDashboardNeedsAnAdminOnceAKeyExists(t *testing.T) {
	g, _, _ := startHealthy(t, "auth: optional\n")
	page := "/requests/" + g.Chat(gt.Prompt("auto", "hi")).ID()
	for _, path := range append(privatePages(), page) {
		wantPage(t, g.Do(http.MethodGet, path, ""), http.StatusOK)
		wantPage(t, g.Do(http.MethodGet, path, "", "Host", "rebound.example"), http.StatusForbidden)
	}
	client, admin := g.Key("client", ledger.Terms{}), g.Key("boss", ledger.Terms{Admin: true})
	secret := strings.TrimPrefix(admin[1], "Bearer ")
	cookie, err := http.ParseSetCookie(submit(t, g, "/sign-in", url.Values{"key": {secret}}, "X-Forwarded-Proto", "https").Header.Get("Set-Cookie"))
	gt.Must(t, err)
	same(t, "HttpOnly, Secure and sealed", []bool{cookie.HttpOnly, cookie.Secure, !strings.Contains(cookie.Value, secret)}, []bool{true, true, true})

	for _, path := range append(privatePages(), page) {
		wantPage(t, g.Do(http.MethodGet, path, ""), http.StatusUnauthorized, "Sign in")
		wantPage(t, g.Do(http.MethodGet, path, "", client...), http.StatusForbidden, "not an admin's")
		wantPage(t, g.Do(http.MethodGet, path, "", "Cookie", cookie.Name+"="+cookie.Value[4:]), http.StatusUnauthorized)
		wantPage(t, g.Do(http.MethodGet, path, "", admin...), http.StatusOK)
		wantPage(t, g.Do(http.MethodGet, path, "", "Cookie", cookie.Name+"="+cookie.Value), http.StatusOK)
	}
	wantPage(t, submit(t, g, page, url.Values{"score": {"1"}}), http.StatusUnauthorized)
	wantPage(t, submit(t, g, "/playground", url.Values{"prompt": {"hi"}}), http.StatusUnauthorized)

	for next, want := range map[string]string{"/rules?period=7d": "/rules?period=7d", page: page, "//other.example": "/", `/\x.example`: "/", "https://other.example": "/"} {
		same(t, "the page after signing in", submit(t, g, "/sign-in", url.Values{"key": {secret}, "next": {next}}).Header.Get("Location"), want)
	}
}

func TestDashboardTakesNoFormFromAnotherSite(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	reply, admin := g.Chat(gt.Prompt("auto", "hi")), g.Key("boss", ledger.Terms{Admin: true})
	form := url.Values{"score": {"0.25"}}
	for _, from := range [][]string{{"Origin", "https://other.example"}, {"Sec-Fetch-Site", "same-site"}} {
		for _, path := range []string{"/requests/" + reply.ID(), "/sign-in", "/sign-out"} {
			wantPage(t, submit(t, g, path, form, append(from, admin...)...), http.StatusForbidden, "another site")
		}
	}
	same(t, "the grade", g.Row(reply).Grade, nil)
	wantPage(t, submit(t, g, "/requests/"+reply.ID(), form, append(admin, "Origin", g.URL)...), http.StatusSeeOther)
	same(t, "the grade from its own page", g.Row(reply).Grade, new(0.25))
}

func TestDashboardKeepsUsersTextAsText(t *testing.T) {
	const text = `=1"'></textarea><script>alert(1)</script>;--%`
	g, _, _ := startHealthy(t, "dashboard: {notice: "+gt.Quote(text)+"}\n")
	gt.Must(t, g.Ledger.Record(t.Context(), &ledger.Request{
		ID: "odd", Time: time.Now(), Kind: catalogue.Search, Key: text, Model: text, Entry: text, Task: text, MovedBy: text, Error: text, Route: ledger.Routed,
		Detail: ledger.Detail{
			Rules: []string{text}, Findings: []ledger.Finding{{Type: text, Field: text}}, Attempts: []ledger.Attempt{{Entry: text, Detail: text}},
			Ranked: []ledger.Score{{Entry: text}}, Excluded: []ledger.Exclusion{{Entry: text, Rule: text}},
		},
	}))
	id, query := g.Chat(gt.Prompt("auto", "hi"), "X-OSR-Tag", text).ID(), "?tag="+url.QueryEscape(text)
	replies := []gt.Reply{submit(t, g, "/playground", url.Values{"prompt": {text}})}
	for _, path := range []string{"/", "/" + query, "/requests", "/requests" + query, "/requests/odd", "/requests/" + id, "/rules"} {
		replies = append(replies, g.Do(http.MethodGet, path, ""))
	}
	for _, reply := range replies {
		wantPage(t, reply, http.StatusOK)
		if strings.Contains(reply.Body, "<script>") || strings.Count(html.UnescapeString(reply.Body), text) < 2 {
			t.Errorf("the text should be there beside the notice, and escaped: %s", reply.Body)
		}
		same(t, "the policy", strings.HasPrefix(reply.Header.Get("Content-Security-Policy"), "default-src 'none';"), true)
	}
	wantPage(t, replies[1], http.StatusOK, "By kind", "search")

	export := g.Do(http.MethodGet, "/export"+query, "")
	records, err := csv.NewReader(strings.NewReader(export.Body)).ReadAll()
	gt.Must(t, err)
	same(t, "rows, id and tag", []any{len(records), records[1][0], records[1][slices.Index(records[0], "tag")]}, []any{2, id, "'" + text})
	same(t, "the text in the file's name", strings.Contains(export.Header.Get("Content-Disposition"), "script"), false)
}

func TestDashboardExplainsBadInput(t *testing.T) {
	g, _, _ := startHealthy(t, "")
	page := "/requests/" + g.Chat(gt.Prompt("auto", "hi")).ID()
	for path, want := range map[string]string{
		"/?period=week": "24h, 7d", "/?from=yesterday": "such as 2026-01-31", "/rules?from=2026-02-01&to=2026-01-01": "no later than",
		"/requests?before=x": "no place in the ledger", "/export?format=xls": "csv or jsonl", "/?a=%zz": "cannot be read",
	} {
		wantPage(t, g.Do(http.MethodGet, path, ""), http.StatusBadRequest, want)
	}
	wantPage(t, g.Do(http.MethodGet, "/requests?id=nothing/like+it", ""), http.StatusNotFound, "No request has that id")
	wantPage(t, g.Do(http.MethodGet, "/?from=0001-01-01&to=9999-12-31", ""), http.StatusOK, "1 request")
	for _, score := range []string{"", "2", "NaN"} {
		wantPage(t, submit(t, g, page, url.Values{"score": {score}}), http.StatusBadRequest, "from 0 to 1")
	}
	zeros := url.Values{"prompt": {"hi"}, "quality": {"0"}, "cost": {"0"}, "speed": {"0"}, "safety": {"0"}}
	wantPage(t, submit(t, g, "/playground", zeros), http.StatusOK, "raise at least one")
	same(t, "rows after the playground", len(g.Rows()), 1)
}

func TestAFailedAttemptCountsAsExposure(t *testing.T) {
	g, _, _ := start(t, noRetries, gt.Fails(http.StatusBadGateway, "down"), gt.Answers("small"))
	wantEntry(t, g.Chat(gt.Prompt("auto", card)), "small")
	wantEntry(t, g.Chat(gt.Prompt("small", card)), "small")
	wantPage(t, g.Do(http.MethodGet, "/rules", ""), http.StatusOK, "went out unmasked in 1 of 2 requests")
	wantPage(t, g.Do(http.MethodGet, "/export?audit=1", ""), http.StatusOK, ",left,big (us): unavailable; small (on-premises): ok")
}

func TestOverviewTellsAKnownBaselineFromTheCeiling(t *testing.T) {
	for more, want := range map[string]string{"": "<h2>Saved at most</h2>", "ledger: {baseline: big}\n": "<h2>Saved</h2>"} {
		g, _, _ := startHealthy(t, more)
		wantEntry(t, g.Chat(gt.Prompt("auto:cheap", "hi")), "small")
		wantPage(t, g.Do(http.MethodGet, "/", ""), http.StatusOK, want, "on big")
	}
}

func TestARepeatedCallIsOneRequestInTheErrorRate(t *testing.T) {
	g := gt.Start(t, twoModels, gt.NewProvider(t, gt.Fails(http.StatusBadGateway, "down"), gt.Answers("big")), gt.NewProvider(t, nil))
	wantEntry(t, g.Chat(gt.Prompt("big", "hi")), "big")
	wantEntry(t, g.Chat(gt.Prompt("big", "hi")), "big")
	same(t, "rankings", g.Do(http.MethodGet, "/v1/rankings", "").Get("entries.0.[id,answers,error_rate]").Raw, `["big",2,0.5]`)
}

func TestRankings(t *testing.T) {
	for _, public := range []bool{false, true} {
		g := gt.Start(t, twoModels+noRetries+fmt.Sprintf("dashboard: {public_rankings: %t}\n", public),
			gt.NewProvider(t, gt.Fails(http.StatusBadGateway, "down"), gt.Answers("big")), gt.NewProvider(t, gt.Answers("small")))
		client, admin := g.Key("secret-team", ledger.Terms{}), g.Key("boss", ledger.Terms{Admin: true})
		for _, model := range []string{"auto", "big", "small", "small"} {
			_, err := g.Engine.Feedback(t.Context(), nil, g.Chat(gt.Prompt(model, "hi"), append(client, "X-OSR-Tag", "secret-tag")...).ID(), 1)
			gt.Must(t, err)
		}
		const figures = "entries.#.[id,answers,share,error_rate,grades]"
		const want = `[["small",3,0.75,0,3],["big",1,0.25,0.5,1]]`
		whole := g.Do(http.MethodGet, "/v1/rankings", "", admin...)
		same(t, "an admin's", []string{whole.Get(figures).Raw, whole.Get("entries.0.[provider,health,price.input]").Raw}, []string{want, `["rack","healthy",1]`})
		wantError(t, g.Do(http.MethodGet, "/v1/rankings?days=0", "", admin...), http.StatusBadRequest, "invalid_request")
		wantError(t, g.Do(http.MethodGet, "/v1/rankings?days=7", "", client...), http.StatusForbidden, "admin_key_required")
		same(t, "a client's, of the usual period", g.Do(http.MethodGet, "/v1/rankings?days=30", "", client...).Get(figures).Raw, want)

		shared := []gt.Reply{g.Do(http.MethodGet, "/v1/rankings", "", client...)}
		if anybody, page := g.Do(http.MethodGet, "/v1/rankings", ""), g.Do(http.MethodGet, "/rankings", ""); public {
			same(t, "anybody's", anybody.Get(figures).Raw, want)
			wantPage(t, page, http.StatusOK, "small", "75%")
			shared = append(shared, anybody, page)
		} else {
			wantError(t, anybody, http.StatusUnauthorized, "invalid_api_key")
			wantPage(t, page, http.StatusNotFound, "does not publish")
		}
		same(t, "a client's", shared[0].Get(figures).Raw, want)
		for _, reply := range shared {
			if found := regexp.MustCompile(`secret|\brack\b|cloud|usd|\$|req_|"price"`).FindString(reply.Body); found != "" {
				t.Errorf("the aggregates give away %q: %s", found, reply.Body)
			}
		}
	}
}

func TestAGatewayPrunesByItself(t *testing.T) {
	g, _, _ := startHealthy(t, "ledger: {retention_days: 1}\n")
	gt.Must(t, g.Ledger.Record(t.Context(), &ledger.Request{ID: "old", Time: time.Now().AddDate(0, 0, -2), Status: http.StatusOK, Cost: catalogue.USD(12)}))
	gt.Eventually(t, "the request is pruned", func() bool { return len(g.Rows()) == 0 })
	wantPage(t, g.Do(http.MethodGet, "/", ""), http.StatusOK, "$12.00")
}
