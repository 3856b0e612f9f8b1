package main

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	gt "osr/internal/gatewaytest"
)

// TestEvalWithTraffic runs a transcript beside a scripted provider, on a ledger that holds captured and graded requests.
func TestEvalWithTraffic(t *testing.T) {
	gateway := gt.Start(t, `
providers:
  - {id: rack, base_url: "$1", on_prem: true}
  - {id: cloud, base_url: "$2"}
catalogue:
  - {id: small, kind: model, provider: rack, price: {input: 0, output: 0}}
  - {id: big, kind: model, provider: cloud, price: {input: 1, output: 10}}
rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]
ledger: {capture: true}
`, gt.NewProvider(t, gt.Answers("Lyon")), gt.NewProvider(t, gt.Answers("Paris. SCORE: 7")))
	for _, prompt := range []string{"Say hello", "Refund card 4111 1111 1111 1111"} {
		id := gateway.Chat(gt.Prompt("small", prompt)).ID()
		if reply := gateway.Do(http.MethodPost, "/v1/feedback", `{"request_id": "`+id+`", "score": 1}`); reply.Status != http.StatusOK {
			t.Fatal(reply.Body)
		}
	}
	gateway.Stop()

	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/eval_collect.txtar"}, RequireExplicitExec: true,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field},
		Setup: func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS(filepath.Dir(gateway.File))) },
	})
}
