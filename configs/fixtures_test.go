package configs_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"osr/configs"
)

// base is a valid file, of which the catalogue can be continued.
const base = `providers:
  - {id: cloud, base_url: "https://cloud.invalid/v1", region: us}
  - {id: rack, base_url: "http://rack.invalid/v1", region: eu, on_prem: true}
catalogue:
  - {id: big, kind: model, provider: cloud, price: {input: 10, output: 30}}
  - {id: small, kind: model, provider: rack, price: {input: 0, output: 0}}
  - {id: weather, kind: tool}
`

// TestMain keeps a developer's own providers from being found, or asked for their models.
func TestMain(m *testing.M) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "OLLAMA_HOST", "OPENAI_BASE_URL"} {
		os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

func write(t testing.TB, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "osr.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func loadFrom(t *testing.T, source configs.Source) *configs.Config {
	t.Helper()
	config, err := configs.Load(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func load(t *testing.T, text string) *configs.Config {
	t.Helper()
	return loadFrom(t, configs.Source{File: write(t, text)})
}

func problemsOf(t *testing.T, file string) (problems configs.Problems) {
	t.Helper()
	if config, err := configs.Load(t.Context(), configs.Source{File: file}); config != nil || !errors.As(err, &problems) {
		t.Fatalf("the error is %v, want problems and no configuration", err)
	}
	return problems
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
