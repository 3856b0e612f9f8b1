package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	gt "osr/internal/gatewaytest"
	"osr/internal/wire"
)

// searchesAndRepeats is an agent that searches for its question, reads the first preview, and repeats what it got. It also judges.
func searchesAndRepeats(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	last := gjson.GetBytes(body, "messages|@reverse|0")
	text := last.Get("content").Str
	call := func(name, arguments string) string {
		return wire.SetRaw(gt.Completion("", gt.Usage), "choices.0.message.tool_calls",
			`[{"id":"c","type":"function","function":{"name":"`+name+`","arguments":`+gt.Quote(arguments)+`}}]`)
	}
	reply := gt.Completion(text, gt.Usage)
	switch {
	case !gjson.GetBytes(body, "tools").Exists():
		reply = gt.Completion("SCORE: 5", gt.Usage)
	case last.Get("role").Str == "user":
		reply = call("osr_search", `{"query":`+gt.Quote(text)+`,"method":"grep","delivery":"inline"}`)
	case strings.Contains(text, "previews"):
		reply = call("osr_read", `{"path":"`+strings.Split(text, `"`)[1]+`"}`)
	}
	gt.Replies(http.StatusOK, reply)(w, r)
}

func TestEvalOfAnAgent(t *testing.T) {
	runWith(t, gt.NewProvider(t, searchesAndRepeats), "testdata/eval_agent.txtar")
}

func TestEvalOfSearchesThatCostMoney(t *testing.T) {
	runWith(t, gt.NewProvider(t, gt.Replies(http.StatusOK, `{"results":[{"url":"a.md"}]}`)), "testdata/eval_paid_search.txtar")
}

// runWith runs a script whose command "configure" points osr.yaml at the provider.
func runWith(t *testing.T, provider *gt.Provider, script string) {
	testscript.Run(t, testscript.Params{
		Files: []string{script}, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "field": field,
			"configure": func(ts *testscript.TestScript, _ bool, _ []string) {
				config := strings.ReplaceAll(ts.ReadFile("osr.yaml"), "$PROVIDER", provider.URL)
				ts.Check(writeFile(ts.MkAbs("osr.yaml"), []byte(config)))
			},
		},
	})
}
