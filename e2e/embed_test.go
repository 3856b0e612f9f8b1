//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"osr/internal/embed"
)

// embeddingHub serves the default embedding model on loopback, and returns the value for HF_ENDPOINT.
func embeddingHub(t *testing.T) string {
	t.Helper()
	files := http.FileServer(http.Dir(tool(t, "embedding")))
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(r.URL.Path, "/resolve/")
		_, r.URL.Path, _ = strings.Cut(rest, "/")
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(hub.Close)
	return hub.URL
}

func TestVectorsMatchSentenceTransformers(t *testing.T) {
	t.Setenv("HF_ENDPOINT", embeddingHub(t))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir, err := embed.Fetch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	model, err := embed.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "name", model.Name(), embed.Default)

	texts, want := referenceVectors(t)
	got, err := model.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range texts {
		var worst float64
		for j := range model.Dim() {
			worst = max(worst, math.Abs(float64(got[i][j]-want[i][j])))
		}
		t.Logf("%.1e %.40q", worst, text)
		if worst > 1e-5 {
			t.Errorf("the vector of %q is off by %g", text, worst)
		}
	}
}

// referenceVectors reads what testdata/embeddings.py wrote.
func referenceVectors(t *testing.T) (texts []string, vectors [][]float32) {
	t.Helper()
	data, err := os.ReadFile("testdata/embeddings.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no reference vectors: %v", err)
	}
	for line := range bytes.Lines(data) {
		var row struct {
			Text   string
			Vector []float32
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		texts, vectors = append(texts, row.Text), append(vectors, row.Vector)
	}
	return texts, vectors
}
