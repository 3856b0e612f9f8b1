//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startDemo returns the address of `osr demo`, once that has written its history.
func startDemo(t *testing.T) string {
	t.Helper()
	address, dir := freeAddress(t), t.TempDir()
	tour := dir + "/tour"
	cmd := exec.Command("sh", "-c", `exec "$0" demo --listen "$1" >"$2"`, binary, address, tour)
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir}
	demo := startServer(t, cmd, address, "/readyz")
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if text, _ := os.ReadFile(tour); strings.Contains(string(text), "Open the dashboard at "+demo.url) {
			return demo.url
		} else if time.Now().After(deadline) {
			t.Fatalf("osr demo has only printed %q", text)
		}
	}
}

func TestDashboardOfTheDemo(t *testing.T) {
	url, b := startDemo(t), startBrowser(t)
	for _, page := range []struct {
		name, path string
		test       func(*browser)
	}{
		{"overview", "/", overviewPage}, {"requests", "/requests", requestsPage}, {"catalogue", "/catalogue", cataloguePage},
		{"rules", "/rules", rulesPage}, {"playground", "/playground", playgroundPage}, {"rankings", "/rankings", rankingsPage},
	} {
		t.Run(page.name, func(t *testing.T) {
			b := &browser{t, b.ctx}
			b.open(url + page.path)
			b.shows(".notice", "Simulated")
			b.inspect(page.name)
			page.test(b)
		})
	}
}

func overviewPage(b *browser) {
	b.shows("#saved", "Saved $", "on simulated-large and gpt-4o")
	b.shows("#quality", "±", "routed answers")
	b.shows("#statement", "Moved by a rule", "All together")
	b.shows("#by-key", "support-bot")
	b.shows(".notes", "list prices of")
	if bars := b.count(".plot g"); bars < 25 {
		b.t.Errorf("the chart has %d bars for a month", bars)
	}

	// The keyboard alone gets past the header and changes the period.
	act(b, chromedp.KeyEvent(kb.Tab))
	b.shows(":focus", "Skip to the content")
	act(b, chromedp.KeyEvent(kb.Enter+kb.Tab))
	b.load(chromedp.KeyEvent(kb.Enter))
	b.shows("main", "The last 24 hours", "by hour")

	act(b, chromedp.Click(chromedp.CSS(".period summary")))
	from := time.Now().UTC().AddDate(0, 0, -9).Format(time.DateOnly)
	act(b, chromedp.SetValue(chromedp.CSS("[name=from]"), from))
	b.follow(".period button")
	b.follow("#by-tag a")
	b.shows("main", "Requests From "+from)
	equal(b.t, "filters in use", b.count(".filters .chosen"), 1)
}

func requestsPage(b *browser) {
	newest := b.text("#requests tbody")
	b.follow("[rel=next]")
	if equal(b.t, "rows", b.count("#requests tbody tr"), 50); b.text("#requests tbody") == newest {
		b.t.Error("the second page is the first")
	}

	act(b, chromedp.SetValue(chromedp.CSS("[name=finding]"), "EMAIL"))
	b.follow(".filters button")
	equal(b.t, "rows that a rule moved", b.count("#requests .pill.info"), b.count("#requests tbody tr"))
	b.follow("#requests a")
	b.shows(".story", "personal-data-stays-home forbade, so simulated-local answered")
	b.shows("#guard", "EMAIL in messages[0].content", "Stayed on premises")
	b.shows("#rules", "simulated-large excluded by personal-data-stays-home")
	b.shows("#scores", "simulated-local answered")
	b.follow(`#feedback [value="0.5"]`)
	b.shows("#feedback", "grade 0.5")
	b.inspect("request-moved")

	b.follow(".top [aria-current]")
	act(b, chromedp.SetValue(chromedp.CSS("[name=failed_on]"), b.text("[name=failed_on] option:last-child")))
	b.follow(".filters button")
	b.follow("#requests a")
	b.shows("#attempts", "unavailable", "ok")
	b.inspect("request")
}

func cataloguePage(b *browser) {
	b.shows("table", "simulated-medium", "$0.50 in · $3.00 out", "graded", "healthy", "on premises")
	b.shows(".tasks", "Code", "±")
}

func rankingsPage(b *browser) {
	b.shows("table", "simulated-medium", "graded", "not published")
	equal(b.t, "links into the dashboard", b.count("nav a"), 0)
}

func rulesPage(b *browser) {
	b.shows("#verdict", "All personal data that the guard found stayed home")
	b.shows("#rules", "With personal data: on premises", "simulated-local ·")
	b.shows("#findings", "EMAIL", "INJECTION")
	audit := act(b, chromedp.Evaluate[string](`fetch(document.querySelector("#verdict a").href).then(r => r.text())`, chromedp.EvalAwaitPromise))
	if !strings.Contains(audit, "EMAIL in messages[0].content,on_prem,simulated-local (on-premises): ok") || strings.Contains(audit, "mailbox.org") {
		b.t.Errorf("the audit should place the e-mail address without giving it:\n%.1000s", audit)
	}
}

func playgroundPage(b *browser) {
	slide := func(name, key string) { act(b, chromedp.SendKeys(chromedp.CSS("#"+name), key)) }
	slide("cost", kb.End)
	for _, name := range []string{"quality", "speed", "safety"} {
		slide(name, kb.Home)
	}
	b.shows("#result .story", "go to simulated-local")
	slide("safety", kb.End)
	slide("cost", kb.Home)
	b.shows("#result .story", "go to simulated-large")

	act(b, chromedp.SendKeys(chromedp.CSS("textarea"), " Mail it to ana.lima@mailbox.org. "))
	b.shows("#result", "go to simulated-local", "EMAIL", "by personal-data-stays-home")
	b.inspect("playground-excluded")

	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.must(err)
	b.load(chromedp.Reload())
	b.follow("[name=example]:last-child")
	b.shows("#result", "INJECTION", "attacks-meet-a-safe-model")
	_, err = chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{})
	b.must(err)
}

func TestDashboardFromEmptyToSignedIn(t *testing.T) {
	g, b := startGateway(t, fmt.Sprintf(`
providers: [{id: scripted, base_url: "%s/v1", api_key_env: PROVIDER_KEY}]
catalogue: [{id: dear, kind: model, price: {input: 900, output: 900}}, {id: weather, kind: tool, description: Forecasts}]
ledger: {baseline: gpt-4o}
`, startProvider(t).url)), startBrowser(t)
	for path, words := range map[string]string{
		"": "OPENAI_BASE_URL=" + g.url + "/v1", "requests": "No requests in this period", "catalogue": "unmeasured", "rules": "any entry may serve",
	} {
		b.open(g.url + "/" + path)
		b.shows("main", words)
		b.inspect("empty-" + path)
	}

	const markup = `<img src=x onerror="document.title='ran'">`
	request, err := http.NewRequest(http.MethodPost, g.url+"/v1/chat/completions",
		strings.NewReader(`{"model": "auto", "messages": [{"role": "user", "content": "`+cardPrompt+`"}]}`))
	b.must(err)
	request.Header.Set("X-OSR-Tag", markup)
	response, err := http.DefaultClient.Do(request)
	b.must(err)
	b.must(response.Body.Close())
	page := g.url + "/requests/" + response.Header.Get("X-OSR-Request-Id")

	key := func(args ...string) string {
		out, err := g.command(append([]string{"keys"}, args...)...).Output()
		b.must(err)
		return strings.TrimSpace(string(out))
	}
	signIn := func(secret string) int { return b.load(chromedp.SendKeys(chromedp.CSS("[name=key]"), secret+kb.Enter)) }
	client, admin := key("create", "client"), key("create", "boss", "--admin")
	b.open(page)
	equal(t, "status with a client's key", signIn(client), http.StatusForbidden)
	b.shows("[role=alert]", "not an admin's")
	b.inspect("sign-in")
	equal(t, "status with an admin's key", signIn(admin), http.StatusOK)
	b.shows(".facts", markup, "a loss of")
	equal(t, "cookies that a script can read", act(b, chromedp.Evaluate[string]("document.cookie")), "")

	b.open(g.url)
	b.shows("#saved", "Lost $", "on gpt-4o")
	b.shows("#quality", "unmeasured")
	b.shows("#by-tag", markup)
	equal(t, "images made of a tag", b.count("main img"), 0)
	b.inspect("loss")
	b.open(g.url + "/rules")
	b.shows("#verdict", "Personal data went out unmasked in 1 of 1 request")
	b.inspect("rules-left")

	// Another port is the same site to a browser, which therefore sends the cookie along.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<html><form method="post" action="`+page+`"><button name="score" value="0">Win</button></form>`)
	}))
	defer other.Close()
	b.open(other.URL)
	equal(t, "status of another origin's form", b.follow("button"), http.StatusForbidden)
	b.open(page)
	b.shows("#feedback", "Not graded yet")

	equal(t, "status after signing out", b.follow(".top button"), http.StatusUnauthorized)
	signIn(admin)
	key("revoke", "boss")
	equal(t, "status once the key is revoked", b.load(chromedp.Reload()), http.StatusUnauthorized)
}
