package configs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"osr/configs"
	"osr/internal/suggest"
)

// discover loads with no file.
func discover(t *testing.T, listen string) *configs.Config {
	t.Helper()
	t.Chdir(t.TempDir())
	return loadFrom(t, configs.Source{Listen: listen})
}

// lister starts a server that lists models, and returns its URL and the path and key of each request.
func lister(t *testing.T, models ...string) (url string, asked chan string) {
	asked = make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path + " " + r.Header.Get("Authorization")
		fmt.Fprintf(w, `{"data": [{"id": "%s"}]}`, strings.Join(models, `"}, {"id": "`))
	}))
	t.Cleanup(server.Close)
	return server.URL, asked
}

func TestWithNothingSetTheBuiltinListIsRanked(t *testing.T) {
	c := discover(t, "")
	if c.File != "" || len(c.Providers) != 0 || len(c.Entries) == 0 || len(c.Warnings) != 1 || c.Warnings[0].Fix != suggest.NoProvider {
		t.Errorf("got %d providers, %d entries and the warnings %v", len(c.Providers), len(c.Entries), c.Warnings)
	}
}

func TestAMakersKeyBringsItsModelsWithTheirPrices(t *testing.T) {
	for variable, provider := range map[string]string{
		"OPENAI_API_KEY": "openai", "ANTHROPIC_API_KEY": "anthropic", "GEMINI_API_KEY": "gemini", "OPENROUTER_API_KEY": "openrouter",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "secret")
			c := discover(t, "")
			if len(c.Providers) != 1 || c.Providers[0].Type != provider || c.Providers[0].APIKeyEnv != variable || len(c.Entries) < 2 {
				t.Fatalf("got the providers %+v with %d entries", c.Providers, len(c.Entries))
			}
			for _, e := range c.Entries {
				same(t, e.ID, []any{e.Provider, e.PriceKnown(), e.OnPrem}, []any{provider, true, false})
			}
		})
	}
}

func TestServersAreAskedForTheirModels(t *testing.T) {
	custom, askedCustom := lister(t, "shared", "text-embedding-3-small", "whisper-1", "auto", "shared")
	ollama, askedOllama := lister(t, "shared", "large:cloud")
	t.Setenv("OPENAI_BASE_URL", custom+"/v1/")
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("OLLAMA_HOST", strings.TrimPrefix(ollama, "http://"))
	c := discover(t, "")

	same(t, "the entries", c.EntryIDs(), []string{"shared", "text-embedding-3-small", "ollama/shared", "large:cloud"})
	same(t, "the kind of the second", string(c.Entries[1].Kind), "embedding")
	same(t, "the requests", []string{<-askedCustom, <-askedOllama}, []string{"/v1/models Bearer secret", "/v1/models "})
	local := c.Entries[2]
	same(t, "Ollama's own model", []any{local.Model, local.Price.Output, local.OnPrem}, []any{"shared", 0.0, false})
	same(t, "whether the other prices are known", []bool{c.Entries[0].PriceKnown(), c.Entries[3].PriceKnown()}, []bool{false, false})
}

func TestTheLineForClientsDoesNotMakeOsrItsOwnProvider(t *testing.T) {
	url, asked := lister(t, "a-model")
	t.Setenv("OPENAI_BASE_URL", url+"/v1")
	c := discover(t, strings.TrimPrefix(url, "http://"))
	same(t, "providers and requests", []int{len(c.Providers), len(asked)}, []int{0, 0})
}

func TestAFileLeavesTheEnvironmentUnasked(t *testing.T) {
	url, asked := lister(t, "a-model")
	t.Setenv("OLLAMA_HOST", url)
	t.Chdir(t.TempDir())
	if err := os.WriteFile(configs.DefaultFile, []byte(base), 0o600); err != nil {
		t.Fatal(err)
	}
	same(t, "providers and requests", []int{len(loadFrom(t, configs.Source{}).Providers), len(asked)}, []int{2, 0})
}

func TestAServerWithNoModelsIsAWarning(t *testing.T) {
	elsewhere, asked := lister(t, "a-model")
	for cause, handler := range map[string]http.Handler{
		"404":            http.NotFoundHandler(),
		"302":            http.RedirectHandler(elsewhere, http.StatusFound),
		"not JSON":       http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }),
		"lists no model": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data": []}`) }),
	} {
		t.Run(cause, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			t.Setenv("OLLAMA_HOST", server.URL)
			c := discover(t, "")
			if what := c.Warnings[0].What; len(c.Providers)+len(asked) != 0 || !strings.Contains(what, "OLLAMA_HOST") || !strings.Contains(what, cause) {
				t.Errorf("got the providers %v and the warnings %v", c.Providers, c.Warnings)
			}
		})
	}
}

func TestTheStarterFileLoadsAsWhatWasDiscovered(t *testing.T) {
	starter := func() *configs.Config {
		text, err := configs.Starter(t.Context())
		if err != nil || strings.Contains(string(text), "secret") {
			t.Fatalf("Starter = %s, %v; want a file with no key in it", text, err)
		}
		c := load(t, string(text))
		same(t, "its rule", []any{*c.Rules[0].When.PII, c.Rules[0].Require.OnPrem}, []any{true, true})
		return c
	}
	same(t, "the provider when none is set", starter().Providers[0].ID, "openai")

	ollama, _ := lister(t, "llama3:8b", `odd: \"name\" #1 é`, "gpt-5.4")
	t.Setenv("OLLAMA_HOST", ollama)
	for _, variable := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"} {
		t.Setenv(variable, "secret")
	}
	written, discovered := starter(), discover(t, "")
	same(t, "the providers", written.Providers, discovered.Providers)
	same(t, "the entries", written.Entries, discovered.Entries)
}
