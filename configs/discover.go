package configs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"osr/catalogue"
	"osr/internal/suggest"
	"osr/router"
)

// A server's list says nothing of its models but their names.
var (
	embeddingName = regexp.MustCompile(`(?i)embed|minilm|\bbge-`)
	unservedName  = regexp.MustCompile(`(?i)rerank|whisper|transcribe|\btts\b|dall-e|image|moderation|realtime`)
)

// discover builds providers and entries from the usual environment variables.
// It contacts only a server that one of them names, to ask for its models.
func (r *reader) discover(ctx context.Context, listen string, known *catalogue.List) (providers []providerSpec, entries []entrySpec) {
	add := func(p providerSpec, models []string) {
		providers = append(providers, p)
		for _, model := range models {
			e := entrySpec{ID: model, Kind: string(catalogue.Model), Provider: p.ID}
			if embeddingName.MatchString(model) {
				e.Kind = string(catalogue.Embedding)
			}
			if slices.ContainsFunc(entries, func(other entrySpec) bool { return other.ID == model }) {
				e.ID, e.Model = p.ID+"/"+model, model
			}
			if p.Type == "ollama" && !isOllamaCloud(model) {
				e.Price = &priceSpec{ratesSpec: ratesSpec{Input: new(amount), Output: new(amount)}}
			}
			entries = append(entries, e)
		}
	}
	ask := func(variable string, p providerSpec) {
		models, err := listModels(ctx, p)
		if err != nil {
			r.warn(0, "check that the server runs, then start osr again", "the server in %s gave no models: %v", variable, err)
			return
		}
		add(p, models)
	}

	custom := os.Getenv("OPENAI_BASE_URL")
	if u, err := url.Parse(custom); err == nil && (isSelf(u, listen) || u.Host == "api.openai.com") {
		custom = "" // The line that osr prints for clients may be set in this shell too.
	}
	for _, t := range providerTypes {
		hasKey := t.apiKeyEnv != "" && os.Getenv(t.apiKeyEnv) != ""
		switch {
		case t.name == "openai" && custom != "":
			p := providerSpec{ID: t.name, BaseURL: custom}
			if hasKey {
				p.APIKeyEnv = t.apiKeyEnv
			}
			ask("OPENAI_BASE_URL", p)
		case t.name == "ollama" && os.Getenv("OLLAMA_HOST") != "":
			ask("OLLAMA_HOST", providerSpec{ID: t.name, Type: t.name, BaseURL: ollamaURL(os.Getenv("OLLAMA_HOST"))})
		case hasKey:
			var models []string
			for _, e := range known.Starter(t.vendor) {
				models = append(models, e.Model)
			}
			for _, e := range known.Embeddings() {
				if e.Provider == t.vendor {
					models = append(models, e.Model)
				}
			}
			add(providerSpec{ID: t.name}, models)
		}
	}
	if len(providers) == 0 {
		r.warn(0, suggest.NoProvider, "no provider is set up, so osr can rank the built-in list of models but call none")
	}
	return providers, entries
}

// ollamaURL completes OLLAMA_HOST, in which the scheme, the host and the port are each optional.
func ollamaURL(host string) string {
	hasScheme := strings.Contains(host, "://")
	if !hasScheme {
		host = "http://" + host
	}
	u, err := url.Parse(host)
	if err != nil {
		return host
	}
	name, port := u.Hostname(), u.Port()
	if name == "" || name == "0.0.0.0" {
		name = "127.0.0.1"
	}
	if port != "" || !hasScheme {
		u.Host = net.JoinHostPort(name, cmp.Or(port, "11434"))
	}
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/v1") + "/v1"
}

func listModels(ctx context.Context, p providerSpec) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	address, err := url.JoinPath(p.BaseURL, "models")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if p.APIKeyEnv != "" {
		request.Header.Set("Authorization", "Bearer "+os.Getenv(p.APIKeyEnv))
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	var list struct{ Data []struct{ ID string } }
	if err := json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&list); err != nil {
		return nil, fmt.Errorf("its list is not JSON: %w", err)
	}
	var models []string
	for _, model := range list.Data {
		isPreset := slices.Contains(router.Presets(), model.ID)
		if model.ID != "" && !isPreset && !unservedName.MatchString(model.ID) && !slices.Contains(models, model.ID) {
			models = append(models, model.ID)
		}
	}
	if len(models) == 0 {
		return nil, errors.New("it lists no model that osr can call")
	}
	return models, nil
}
