package server_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/embed/embedtest"
	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

const aQuestion = `"query":"How much funding did they get?"`

// documents writes a small corpus, and returns its folder as YAML takes it.
func documents(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	gt.Must(t, os.CopyFS(dir, fstest.MapFS{
		"news/2024-03-05.md": {Data: []byte("# Acme\n\nAcme closes Series B.\n")},
		"ops.md":             {Data: []byte("# Restarts\n\nDate: 2025-01-10\n\nRestart the worker on ERR_CONN_42.\nThey get paged at ann@acme.com.\n")},
	}))
	return gt.Quote(dir)
}

// embedsTopics is an embedding model that knows two topics, and finds all else unrelated.
func embedsTopics(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var data []string
	for i, input := range gjson.GetBytes(body, "input").Array() {
		vector := strings.Split(strings.Repeat("0", 100), "")
		switch text := input.Str; {
		case strings.Contains(text, "funding") || strings.Contains(text, "Series B"):
			vector[0] = "1"
		case strings.Contains(text, "Restart"):
			vector[1] = "1"
		default:
			vector[2+len(text)%98] = "1"
		}
		data = append([]string{fmt.Sprintf(`{"index":%d,"embedding":[%s]}`, i, strings.Join(vector, ","))}, data...)
	}
	fmt.Fprintf(w, `{"data":[%s],"usage":{"prompt_tokens":1000}}`, strings.Join(data, ","))
}

const webHits = `{"web":{"results":[{"url":"https://a.example","title":"A","description":"Fresh news","date":"2026-02-03T10:00:00Z"},{"url":"https://b.example"}]}}`

// startSearch runs a corpus that the cloud embeds, one that stays at home, and an outside search.
func startSearch(t *testing.T, more string, web ...http.HandlerFunc) (g *gt.Gateway, cloud, outside *gt.Provider) {
	t.Helper()
	cloud, outside = gt.NewProvider(t, embedsTopics), gt.NewProvider(t, append(web, gt.Replies(http.StatusOK, webHits))...)
	return gt.Start(t, fmt.Sprintf(`
providers: [{id: cloud, base_url: "$1/v1", region: us}]
catalogue:
  - {id: embedder, kind: embedding, price: {input: 1}}
  - id: web
    kind: search
    region: us
    price: {per_call: 0.005}
    http: {url: "$2/find?q={query}&n={top}", results: web.results, fields: {text: description}}
corpora:
  - {id: docs, path: %[1]s, embedding: embedder, region: eu}
  - {id: vault, path: %[1]s, on_prem: true, model_folder: %[2]s}
routing: {explore: 0}
`, documents(t), gt.Quote(embedtest.Write(t, embedtest.Tiny).Dir))+more, cloud, outside), cloud, outside
}

func find(g *gt.Gateway, fields string, headers ...string) gt.Reply {
	return g.Do(http.MethodPost, "/v1/search", "{"+fields+"}", headers...)
}

func rate(t *testing.T, g *gt.Gateway, reply gt.Reply, score float64, headers ...string) {
	t.Helper()
	graded := g.Do(http.MethodPost, "/v1/feedback", fmt.Sprintf(`{"request_id":%q,"score":%g}`, reply.ID(), score), headers...)
	same(t, "the status of feedback", graded.Status, http.StatusOK)
}

func TestSearchTakesTheCheapestMethodThatWorks(t *testing.T) {
	g, cloud, outside := startSearch(t, "")

	exact := find(g, `"corpus":"docs","query":"ERR_CONN_42"`)
	wantEntry(t, exact, "docs/grep")
	same(t, "the hit", exact.Get("hits.0.[path,line,date,text]").Raw, `["ops.md",5,"2025-01-10","Restart the worker on ERR_CONN_42."]`)
	same(t, "calls to embed", len(cloud.Calls()), 0)

	escalated := find(g, `"corpus":"docs","query":"funding"`)
	wantEntry(t, escalated, "docs/hybrid")
	same(t, "the answer", escalated.Get("[tried,hits.#.path]").Raw, `[["docs/grep","docs/fts"],["news/2024-03-05.md"]]`)
	row := g.Row(escalated)
	same(t, "the row", []any{row.Kind, row.Route, len(row.Attempts), len(row.Ranked), row.Saved()}, []any{catalogue.Search, ledger.Routed, 3, 4, catalogue.Money(0)})
	for _, other := range g.Rows()[1:] {
		if other.ID != row.ID && (other.Parent != row.ID || other.Route != ledger.Own || other.Cost != catalogue.USD(0.001)) {
			t.Errorf("beside the search's row is %+v, want only its own calls to embed", other)
		}
	}

	wantEntry(t, find(g, `"corpus":"docs",`+aQuestion), "docs/hybrid")
	named := find(g, `"method":"docs/fts","query":"funding"`)
	wantEntry(t, named, "docs/fts")
	same(t, "the hits of a named method", named.Get("hits").Raw, "[]")
	same(t, "the hits of an expression", find(g, `"corpus":"docs","query":"fund.ng","syntax":"regexp"`).Get("[entry,hits]").Raw, `["docs/grep",[]]`)
	same(t, "calls outside", len(outside.Calls()), 0)
	same(t, "the entry that /v1/route names", g.Do(http.MethodPost, "/v1/route", `{"kind":"search","prompt":"ERR_CONN_42"}`).Get("entry").Str, "docs/grep")
}

func TestSearchObeysTheGuardAndTheRules(t *testing.T) {
	const personal = `"query":"Who gets paged at ann@acme.com today?"`
	t.Run("personal data stays home", func(t *testing.T) {
		g, cloud, outside := startSearch(t, staysHome)
		for _, fields := range []string{`"corpus":"docs"`, `"corpus":"docs","method":"vector"`, `"corpus":"docs","fresh":true`} {
			wantEntry(t, find(g, personal+","+fields), "docs/fts")
		}
		wantError(t, find(g, personal), http.StatusForbidden, "rule_violation")
		same(t, "calls that left", len(cloud.Calls())+len(outside.Calls()), 0)

		// The query is harmless, but a document that would have to be embedded is not.
		reply := find(g, `"corpus":"docs",`+aQuestion)
		wantEntry(t, reply, "docs/fts")
		if note := reply.Get("notes.0").Str; !strings.Contains(note, "stays-home") || strings.Contains(fmt.Sprint(cloud.Calls()), "ann@") {
			t.Errorf("the note is %q, and the cloud got %v", note, cloud.Calls())
		}
	})
	t.Run("masked only where it leaves", func(t *testing.T) {
		g, cloud, outside := startSearch(t, "guard: {pii: mask}\n")
		same(t, "hits", find(g, `"corpus":"docs","query":"ann@acme.com"`).Get("[entry,hits.#]").Raw, `["docs/grep",1]`)
		wantEntry(t, find(g, personal), "web")
		wantEntry(t, find(g, personal+`,"corpus":"docs"`), "docs/hybrid")
		if sent := fmt.Sprint(outside.Calls(), cloud.Calls()); strings.Contains(sent, "acme.com") || !strings.Contains(sent, "%5BEMAIL_1%5D") {
			t.Errorf("sent %s", sent)
		}
	})
	t.Run("blocked", func(t *testing.T) {
		g, _, _ := startSearch(t, "guard: {pii: block}\n")
		reply := find(g, personal+`,"corpus":"docs"`)
		wantError(t, reply, http.StatusBadRequest, "guard_blocked")
		same(t, "the row's status", g.Row(reply).Status, http.StatusBadRequest)
	})
	t.Run("a corpus on the premises", func(t *testing.T) {
		g, cloud, outside := startSearch(t, "")
		for _, fields := range []string{`"fresh":true`, `"method":"web"`} {
			reply := find(g, `"corpus":"vault","query":"the latest on the worker",`+fields)
			same(t, "the answer", reply.Get("[entry,on_prem]").Raw, `["vault/hybrid",true]`)
			same(t, "exclusions", g.Row(reply).Excluded, []ledger.Exclusion{{Entry: "web", Rule: "corpus vault is on-premises"}})
		}
		same(t, "calls that left", len(cloud.Calls())+len(outside.Calls()), 0)
	})
	t.Run("a request's own rules, and a key's", func(t *testing.T) {
		g, _, _ := startSearch(t, "rules: [{name: no-vault, when: {key: guest}, require: {entry: docs/grep}}]\n")
		wantEntry(t, find(g, `"corpus":"docs",`+aQuestion, "X-OSR-Region", "eu"), "docs/fts")
		wantEntry(t, find(g, `"corpus":"docs","on_prem":true,`+aQuestion), "docs/fts")
		wantError(t, find(g, `"query":"latest news","osr":{"max_cost_usd":0.001}`), http.StatusForbidden, "rule_violation")
		guest := g.Key("guest", ledger.Terms{})
		for _, path := range []string{"/v1/search", "/v1/search/read", "/v1/search/list"} {
			wantError(t, g.Do(http.MethodPost, path, `{"corpus":"vault","query":"x","path":"ops.md"}`, guest...), http.StatusForbidden, "rule_violation")
			same(t, path, g.Do(http.MethodPost, path, `{"corpus":"docs","query":"x","path":"ops.md"}`, guest...).Status, http.StatusOK)
		}
	})
}

func TestOutsideSearch(t *testing.T) {
	g, _, outside := startSearch(t, "", gt.Fails(http.StatusInternalServerError, "down"))

	fallen := find(g, `"corpus":"docs","query":"worker","fresh":true`)
	same(t, "the answer while it is down", fallen.Get("[entry,notes]").Raw, `["docs/grep",["web could not search: status 500"]]`)
	same(t, "the cost of a failure", g.Row(fallen).Cost, 0)

	reply := find(g, `"query":"latest on R&D","top":3`)
	wantEntry(t, reply, "web")
	same(t, "the call", outside.Calls()[1].Path, "/find?q=latest%20on%20R%26D&n=3")
	same(t, "the first hit", reply.Get("hits.0.[path,date,text]").Raw, `["https://a.example","2026-02-03","Fresh news"]`)
	same(t, "the cost", reply.Header.Get("X-OSR-Cost-USD"), "0.005")
	wantEntry(t, find(g, `"corpus":"docs","query":"latest funding news"`), "docs/hybrid")

	key := g.Key("thrifty", ledger.Terms{Budgets: ledger.Budgets{Total: new(catalogue.USD(0.007))}})
	wantEntry(t, find(g, `"query":"latest news"`, key...), "web")
	wantError(t, find(g, `"query":"latest news"`, key...), http.StatusTooManyRequests, "budget_exceeded")
	same(t, "calls outside", len(outside.Calls()), 3)
}

func TestAThrottledOutsideSearchIsLeftAlone(t *testing.T) {
	g, _, outside := startSearch(t, "", gt.Fails(http.StatusTooManyRequests, "slow down", "Retry-After", "60"))
	for range 2 {
		wantError(t, find(g, `"query":"latest news"`), http.StatusTooManyRequests, "rate_limit_exceeded")
	}
	same(t, "calls", len(outside.Calls()), 1)
}

func TestSearchLearnsFromFeedbackForOneHarness(t *testing.T) {
	g, _, _ := startSearch(t, "")
	const fields = `"corpus":"docs","delivery":"inline",` + aQuestion
	agent := []string{"User-Agent", "agent/1.0"}

	// A grade that is given again counts once.
	first := find(g, fields, agent...)
	for _, score := range []float64{0, 0, 0, 0, 0.9} {
		rate(t, g, first, score)
	}
	wantEntry(t, find(g, fields, agent...), "docs/hybrid")
	for range 2 {
		rate(t, g, find(g, fields, agent...), 0)
	}

	for range 2 {
		wantEntry(t, find(g, fields, "User-Agent", "agent/2.0"), "docs/vector")
		wantEntry(t, find(g, fields, "User-Agent", "other/1.0"), "docs/hybrid")
		wantEntry(t, find(g, `"corpus":"vault",`+aQuestion, agent...), "vault/hybrid")
		g.Stop()
		g = gt.StartFile(t, g.File)
	}
	wantEntry(t, find(g, fields, append(agent, g.Key("team", ledger.Terms{})...)...), "docs/hybrid")
}

func TestSearchLearnsTheDeliveryFromReads(t *testing.T) {
	g, _, _ := startSearch(t, "")
	searchAs := func(client string) gt.Reply { return find(g, `"corpus":"docs","query":"worker","client":"`+client+`"`) }
	var reply gt.Reply
	for range 15 {
		searchAs("skimmer")
		reply = searchAs("reader")
		page := g.Do(http.MethodPost, "/v1/search/read", `{"corpus":"docs","client":"reader","path":"ops.md","offset":5,"limit":1}`)
		same(t, "the page", page.Get("text").Str, "Restart the worker on ERR_CONN_42.\n")
	}
	same(t, "the reader's hit", reply.Get("[delivery,hits.0.preview,hits.0.text]").Raw, `["pointers","Restart the worker on ERR_CONN_42."]`)
	same(t, "its grade", g.Row(reply).Grade, nil)
	same(t, "the skimmer's delivery", searchAs("skimmer").Get("delivery").Str, "inline")

	gt.Eventually(t, "pointers that are not read give way to text", func() bool { return searchAs("reader").Get("delivery").Str == "inline" })
}

func TestBadSearches(t *testing.T) {
	g, _, _ := startSearch(t, "")
	for fields, want := range map[string]string{
		`"corpus":"docs"`:             "query is required",
		`"query":"x"`:                 "corpus is required; use one of docs, vault",
		`"query":"x","corpus":"dcos"`: `did you mean "docs"?`,
		`"query":"x","corpus":"docs","method":"hybird"`:                 `did you mean "hybrid"?`,
		`"query":"x","corpus":"docs","method":"vault/fts"`:              "method cannot be",
		`"query":"x","corpus":"docs","top":"3"`:                         "top must be a whole number",
		`"query":"x","corpus":"docs","top":-1`:                          "top must be a whole number from",
		`"query":"x","corpus":"docs","since":"01/02/2024"`:              "write it as 2026-01-31",
		`"query":"x","corpus":"docs","path":"../x"`:                     `there is no "../x"`,
		`"query":"(","corpus":"docs","syntax":"regexp"`:                 "missing closing )",
		`"query":"x","corpus":"docs","syntax":"literal","method":"fts"`: "syntax is for grep alone",
		`"query":"x","query":"y"`:                                       "query is given twice",
	} {
		if reply := find(g, fields); reply.Status/100 != 4 || !strings.Contains(reply.Get("error.message").Str, want) {
			t.Errorf("{%s} got %d %s, want %q", fields, reply.Status, reply.Body, want)
		}
	}
}

func TestANewerIndexCallsForAnUpgradeAndNotForPatience(t *testing.T) {
	config := "data_dir: " + gt.Quote(t.TempDir()) + "\ncorpora: [{id: docs, path: " + documents(t) + "}]\n"
	const query = `"query":"Acme","method":"fts"`
	first := gt.Start(t, config)
	same(t, "the status with a sound index", find(first, query).Status, http.StatusOK)
	indexes, err := filepath.Glob(filepath.Join(first.Engine.Config().DataDir, "indexes", "*.db"))
	gt.Must(t, err)
	index, err := sql.Open("sqlite", indexes[0])
	gt.Must(t, err)
	defer index.Close()
	_, err = index.Exec("PRAGMA user_version = 99")
	gt.Must(t, err)

	g := gt.Start(t, config)
	reply := find(g, query)
	wantError(t, reply, http.StatusServiceUnavailable, "no_entry_available")
	holds(t, reply.Get("error.message").Str, "upgrade osr", "!try again")
	row := g.Do(http.MethodGet, "/v1/requests/"+reply.ID(), "")
	same(t, "the outcome in the ledger", row.Get("attempts.0.outcome").Str, "unavailable")
}

func TestAGatewayEmbedsWhatIsAdded(t *testing.T) {
	g, _, _ := startSearch(t, "")
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "# %d\nx\n", i)
	}
	gt.Must(t, os.WriteFile(filepath.Join(g.Engine.Config().Corpus("vault").Path, "many.md"), []byte(text.String()), 0o600))
	const fields = `"corpus":"vault","method":"vector",` + aQuestion
	wantError(t, find(g, fields), http.StatusServiceUnavailable, "no_entry_available")

	g.Engine.FollowCorpora()

	gt.Eventually(t, "the corpus is embedded", func() bool { return find(g, fields).Status == http.StatusOK })
}
