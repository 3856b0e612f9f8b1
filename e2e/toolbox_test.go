//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"
)

// handbook writes a corpus, and returns the configuration that names it.
func handbook(t *testing.T) string {
	t.Helper()
	var orders strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&orders, "A%d,%d\n", i, 3*i)
	}
	docs := t.TempDir()
	err := os.CopyFS(docs, fstest.MapFS{
		"door.md":    {Data: []byte("The door code of the office is 7391.\n")},
		"orders.csv": {Data: []byte(orders.String())},
	})
	if err != nil {
		t.Fatal(err)
	}
	return "corpora: [{id: docs, path: " + strconv.Quote(docs) + "}]\n"
}

func TestMCPServerWithThePythonClient(t *testing.T) {
	g := startGateway(t, handbook(t))
	suite := exec.Command(tool(t, "python/bin/python"), "-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "python/test_mcp_server.py")
	suite.Env = []string{"OSR_URL=" + g.url, "OSR_BINARY=" + binary, "OSR_CONFIG=" + filepath.Join(g.dir, "osr.yaml")}
	runSuite(t, g, suite)
}

// The model was not trained to call tools, so it gets a template that has them and one example.
// The call, its arguments and the answer are its own, and the code stands only in the corpus.
func TestToolLoopWithTheRealModel(t *testing.T) {
	llama := startLlama(t, "--chat-template-file", "testdata/tools.jinja")
	g := startGateway(t, handbook(t)+fmt.Sprintf(`
providers: [{id: rack, base_url: "%s/v1", on_prem: true}]
catalogue: [{id: local, kind: model, price: {input: 1, output: 2}}]
toolbox: {max_steps: 2}
`, llama.url))
	response, err := http.Post(g.url+"/v1/chat/completions", "application/json", strings.NewReader(`{
		"model": "auto", "osr": {"toolbox": true}, "temperature": 0, "max_tokens": 60,
		"tool_choice": "required", "parallel_tool_calls": false,
		"messages": [
			{"role": "user", "content": "What is the lunch time?"},
			{"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": {"name": "osr_search", "arguments": "{\"query\":\"lunch time\"}"}}]},
			{"role": "tool", "tool_call_id": "a", "content": "The lunch time is noon."},
			{"role": "assistant", "content": "The lunch time is noon."},
			{"role": "user", "content": "What is the door code?"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if answer := gjson.GetBytes(body, "choices.0.message.content").Str; !strings.Contains(answer, "7391") {
		t.Errorf("the answer lacks the code: %s", body)
	}
	var input, output, steps int
	for _, row := range g.ledger(t) {
		if row.Entry == "local" {
			input, output, steps = input+row.InputTokens, output+row.OutputTokens, steps+1
		}
	}
	equal(t, "steps", steps, 2)
	equal(t, "usage", gjson.GetBytes(body, "usage.[prompt_tokens,completion_tokens]").Raw, fmt.Sprintf("[%d,%d]", input, output))
	equal(t, "tokens written", output, llamaCounter(t, llama, "tokens_predicted_total"))
}
