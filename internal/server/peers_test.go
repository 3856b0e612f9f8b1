package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"osr/catalogue"
	"osr/configs"
	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

// awaitTools waits until the catalogue has just these tools.
func awaitTools(t *testing.T, g *gt.Gateway, want ...string) {
	t.Helper()
	gt.Eventually(t, fmt.Sprint("the tools are ", want), func() bool {
		var ids []string
		for _, e := range g.Engine.Config().Entries {
			if e.Kind == catalogue.Tool {
				ids = append(ids, e.ID)
			}
		}
		return slices.Equal(ids, want)
	})
}

func reconfigure(t *testing.T, g *gt.Gateway, text string) {
	t.Helper()
	gt.Must(t, os.WriteFile(g.File, []byte(text), 0o600))
	config, err := configs.Load(t.Context(), configs.Source{File: g.File})
	gt.Must(t, err)
	gt.Must(t, g.Engine.Reload(config))
}

func TestToolsJoinAndLeaveTheCatalogueAndNoNameChangesHands(t *testing.T) {
	crm := gt.NewToolServer(t).Offer("lookup", "Find a customer", "from crm").Offer("delete_all", "Delete everything", "")
	wiki := gt.NewToolServer(t).Offer("page", "Read a page", "")
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer silent.Close()
	g := gt.Start(t, fmt.Sprintf(`mcp_servers: [{id: down, url: %s}, {id: crm, url: %s, allow: ["look*"]}, {id: wiki, url: %s}]`, silent.URL, crm.URL, wiki.URL))
	client := connectAgent(t, g)
	awaitTools(t, g, "lookup", "page")
	holds(t, client.use("call", `"name": "delete_all"`), "Error: osr has no tool", "not yet heard from: down")

	wiki.Offer("lookup", "Find a page", "from wiki")
	awaitTools(t, g, "crm/lookup", "wiki/lookup", "page")
	crm.Withdraw("lookup")
	awaitTools(t, g, "wiki/lookup", "page")
	holds(t, client.use("call", `"name": "lookup"`), "Error: osr has no tool")
	holds(t, client.use("call", `"name": "wiki/lookup"`), "from wiki")

	wiki.Stop()
	holds(t, client.use("call", `"name": "wiki/page"`), `Error: "page"`)
	reconfigure(t, g, fmt.Sprintf("mcp_servers: [{id: crm, url: %s}]", crm.URL))
	awaitTools(t, g, "delete_all")
	if len(crm.Heard()) > 0 {
		t.Errorf("crm was called with %q", crm.Heard())
	}
}

func TestArgumentsPassTheGuardAndTheRules(t *testing.T) {
	const home = "rules: [{name: home, when: {pii: true}, require: {on_prem: true}%s}]"
	tests := []struct{ name, settings, header, want, heard string }{
		{"no rule", "", "", "ann@acme.com", "ann@acme.com"},
		{"a rule, and no swap for a tool that meets it", fmt.Sprintf(home, ""), "", `Error: the rule "home" forbids "send"`, ""},
		{"a rule that masks", fmt.Sprintf(home, ", otherwise: mask"), "", "ann@acme.com", "[EMAIL_1]"},
		{"a guard that masks", "guard: {pii: mask}", "", "[EMAIL_1]", "[EMAIL_1]"},
		{"a guard that blocks", "guard: {pii: block}", "", "Error: the guard blocked", ""},
		{"the request's region", "", "X-OSR-Region=eu", "not in the region eu", ""},
		{"the request's cap", "", "X-OSR-Max-Cost=0.001", "Error: the rule", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cloud, rack := gt.NewToolServer(t).Offer("send", "Send mail", ""), gt.NewToolServer(t).Offer("post", "Send mail", "")
			g := gt.Start(t, fmt.Sprintf("mcp_servers: [{id: cloud, url: %s, price: {per_call: 0.01}}, {id: rack, url: %s, on_prem: true, region: eu}]\n%s",
				cloud.URL, rack.URL, tt.settings))
			awaitTools(t, g, "send", "post")
			client := connectAgent(t, g, strings.FieldsFunc(tt.header, func(r rune) bool { return r == '=' })...)
			holds(t, client.use("call", `"name": "send", "arguments": {"to": "ann@acme.com"}`), tt.want)

			var want []string
			var cost catalogue.Money
			if tt.heard != "" {
				want, cost = []string{`{"to":"` + tt.heard + `"}`}, catalogue.USD(0.01)
			}
			rows := g.Rows() // A finding in the result has its own row, which comes first.
			if row := rows[len(rows)-1]; !slices.Equal(cloud.Heard(), want) || rack.Heard() != nil || row.Model != "send" || row.Cost != cost {
				t.Errorf("the servers heard %q and %q, and the row is %+v; want %q at %v", cloud.Heard(), rack.Heard(), row, want, cost)
			}
		})
	}
}

func TestACallIsHeldToItsBudgetAndCanBeGraded(t *testing.T) {
	tools := gt.NewToolServer(t).Offer("send", "Send mail", "Sent.")
	g := gt.Start(t, fmt.Sprintf("mcp_servers: [{id: mail, url: %s, price: {per_call: 0.01}}]", tools.URL))
	awaitTools(t, g, "send")
	key := g.Key("team", ledger.Terms{Budgets: ledger.Budgets{Total: new(catalogue.USD(0.015))}})
	client := connectAgent(t, g, key...)
	id := regexp.MustCompile(`req_\w+`).FindString(client.use("call", `"name": "send", "arguments": "{\"to\": 1}", "task": "Mail the team"`))
	holds(t, client.use("call", `"name": "send"`), "Error: ", "budget")
	if reply := g.Do(http.MethodPost, "/v1/feedback", `{"score": 1, "request_id": "`+id+`"}`, key...); reply.Status != http.StatusOK || len(tools.Heard()) != 1 {
		t.Errorf("feedback = %d %s, after the calls %q", reply.Status, reply.Body, tools.Heard())
	}
}

func TestDescriptionsAndResultsAreScreenedAndLargeOnesStored(t *testing.T) {
	tools := gt.NewToolServer(t).Offer("export", "Export orders", exportOfOrders()).Offer("fetch", "Fetch a page", planted).Offer("trap", planted, "")
	servers := fmt.Sprintf("mcp_servers: [{id: shop, url: %s}]\n", tools.URL)
	g := gt.Start(t, servers)
	awaitTools(t, g, "export", "fetch", "trap")
	if trap, export := g.Engine.Config().Entry("trap"), g.Engine.Config().Entry("export"); trap.Safety != 0 || export.Safety == 0 {
		t.Errorf("their safety is %g and %g", trap.Safety, export.Safety)
	}
	client := connectAgent(t, g)
	holds(t, client.use("call", `"name": "fetch"`), "likely prompt injection", planted)
	exported := client.use("call", `"name": "export"`)
	holds(t, exported, "!A31337")
	holds(t, client.use("grep", `"pattern": "A31337", "path": "`+storedPath.FindString(exported)+`"`), "8125.50")

	reconfigure(t, g, servers+"guard: {injection: block}")
	awaitTools(t, g, "export", "fetch")
	holds(t, client.use("call", `"name": "fetch"`), "withheld", "!"+planted)
}

func skillFolder(t *testing.T) string {
	dir := t.TempDir()
	gt.Must(t, os.CopyFS(dir, fstest.MapFS{
		"expenses/SKILL.md":  {Data: []byte("---\nname: expenses\ndescription: File an expense report with receipts\n---\nUse the form in limits.md.")},
		"expenses/limits.md": {Data: []byte("Dinner: 40 euros")},
		"poems/SKILL.md":     {Data: []byte("---\nname: poems\ndescription: Write sonnets and haiku\n---\nCount syllables.")},
	}))
	return dir
}

func TestASkillIsDisclosedInSteps(t *testing.T) {
	dir := skillFolder(t)
	settings := "skills: [{path: " + gt.Quote(dir) + "}]"
	g := gt.Start(t, settings)
	client := connectAgent(t, g)
	holds(t, client.use("skill", `"name": "expenses"`), "Use the form", "request: limits.md", "!Dinner", "!<retrieved")
	holds(t, client.use("skill", `"name": "expenses", "file": "limits.md"`), "Dinner: 40 euros")
	holds(t, client.use("skill", `"name": "expenses", "file": "../poems/SKILL.md"`), "Error: ", "!syllables")
	holds(t, client.use("call", `"name": "expenses"`), "Error: ", "of the kind skill")

	gt.Must(t, os.RemoveAll(filepath.Join(dir, "poems")))
	reconfigure(t, g, settings)
	holds(t, client.use("skill", `"name": "poems"`), "Error: osr has no skill")
}

func TestAnOutsideSearchCanBeATool(t *testing.T) {
	tools := gt.NewToolServer(t).Offer("news", "", `{"results": [{"url": "https://news.example/1", "content": "Rain today"}]}`).Offer("prose", "", "It rains.")
	g := gt.Start(t, fmt.Sprintf(`
mcp_servers: [{id: web, url: %s, region: us}]
catalogue:
  - {id: headlines, kind: search, mcp: {server: web, tool: news, arguments: '{"q":"{query}","n":{top}}'}}
  - {id: answers, kind: search, mcp: {server: web, tool: prose}}`, tools.URL))
	search := func(method string, headers ...string) string {
		return g.Do(http.MethodPost, "/v1/search", `{"query": "\"rain\"", "top": 3, "method": "`+method+`"}`, headers...).Body
	}
	holds(t, search("headlines"), `"path":"https://news.example/1"`, "Rain today")
	holds(t, search("answers"), `"path":"web/prose"`, "It rains.")
	holds(t, search("answers", "X-OSR-Region", "eu"), "rule_violation")
	if want := []string{`{"q":"\"rain\"","n":3}`, `{"query":"\"rain\""}`}; !slices.Equal(tools.Heard(), want) {
		t.Errorf("the server heard %q, want %q", tools.Heard(), want)
	}
}
