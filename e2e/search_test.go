//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"
)

func TestSearchFindsAParaphraseWithTheRealModel(t *testing.T) {
	docs := t.TempDir()
	err := os.CopyFS(docs, fstest.MapFS{
		"deal.md":    {Data: []byte("# Acme closes Series B\n\nInvestors put $40 million into the startup.\n")},
		"outage.txt": {Data: []byte("Date: 2025-01-10\nThe database crashed with ERR_CONN_42, and checkout was down for an hour.\n")},
		"soup.html":  {Data: []byte("<h1>Lentil soup</h1><p>Simmer lentils with onion and cumin.</p>")},
		"staff.csv":  {Data: []byte("name,role\nKim,veterinarian\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	g := startGateway(t, "corpora: [{id: docs, path: "+strconv.Quote(docs)+"}]\n")
	find := func(query string) string {
		t.Helper()
		response, err := http.Post(g.url+"/v1/search", "application/json", strings.NewReader(`{"query":`+strconv.Quote(query)+`}`))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			t.Fatal(err)
		}
		return gjson.GetBytes(body, "[entry,hits.0.path,notes.#]").Raw
	}
	equal(t, "the answer without the model", find("funding"), `["docs/fts",1]`)

	index := g.command("index", "--format", "json")
	var progress bytes.Buffer
	index.Env, index.Stderr = append(index.Env, "HF_ENDPOINT="+embeddingHub(t)), &progress
	stats, err := index.Output()
	if err != nil || !strings.Contains(progress.String(), "Fetching sentence-transformers/all-MiniLM-L6-v2 [====================]") {
		t.Fatalf("osr index: %v\n%s", err, &progress)
	}
	equal(t, "the index", gjson.GetBytes(stats, "corpora.0.[embedded,embedder]").Raw, `[4,"sentence-transformers/all-MiniLM-L6-v2"]`)

	// The running gateway takes up the model and the vectors.
	for query, want := range map[string]string{
		"funding":                      `["docs/hybrid","deal.md"]`,
		"Why could nobody pay?":        `["docs/hybrid","outage.txt"]`,
		"What could I cook for lunch?": `["docs/hybrid","soup.html"]`,
		"Who treats sick animals?":     `["docs/hybrid","staff.csv"]`,
		"ERR_CONN_42":                  `["docs/grep","outage.txt"]`,
	} {
		equal(t, query, find(query), want)
	}
	equal(t, "rows in the ledger", len(g.ledger(t)), 6)
}
