package configs

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"time"
)

// A providerType is a kind of server, with the address and key that its makers' own service has.
type providerType struct{ name, baseURL, apiKeyEnv, vendor string }

var providerTypes = []providerType{
	{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai"},
	{"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic"},
	{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "google"},
	{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"},
	{"ollama", "http://127.0.0.1:11434/v1", "", ""},
	{"azure", "", "", ""},
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// Some providers' keys would pass for a variable's name, but for the length of their random part.
	randomPart = regexp.MustCompile(`[A-Za-z0-9]{24}`)
)

func (r *reader) providers(c *Config, file *fileSpec) {
	// Reasoning models think for minutes before their first token, and between tokens.
	defaults := file.Timeouts.over(Timeouts{
		Queue: time.Minute, Connect: 10 * time.Second, FirstToken: 10 * time.Minute, Idle: 5 * time.Minute,
	})
	var typeNames []string
	for _, t := range providerTypes {
		typeNames = append(typeNames, t.name)
	}
	seen := map[string]int{}
	for _, spec := range file.Providers {
		r.name(spec.place, "provider", "id", spec.ID, seen)
		p := Provider{
			ID: spec.ID, BaseURL: spec.BaseURL, APIKeyEnv: spec.APIKeyEnv, Region: spec.Region, OnPrem: spec.OnPrem,
			Type:     choice(r, spec.place, "type", spec.Type, typeNames...),
			Timeouts: spec.Timeouts.over(defaults),
		}
		if spec.LimitField != "" {
			p.LimitField = choice(r, spec.place, "limit_field", spec.LimitField, "max_tokens", "max_completion_tokens")
		}
		// Only a provider that is plainly a maker's own gets that maker's address and key.
		if i := slices.Index(typeNames, cmp.Or(spec.Type, spec.ID)); i >= 0 && p.BaseURL == "" {
			if t := providerTypes[i]; !p.OnPrem || t.apiKeyEnv == "" {
				p.Type, p.BaseURL, p.APIKeyEnv = t.name, t.baseURL, cmp.Or(p.APIKeyEnv, t.apiKeyEnv)
			}
		}
		r.baseURL(spec.at("base_url"), &p, c.Listen)
		p.APIs, p.StoresResponses = r.providerAPIs(&spec, &p), *cmp.Or(spec.StoresResponses, new(p.isOpenAIs()))
		if spec.APIKeyFile != "" {
			p.APIKeyEnv, p.APIKeyFile = "", r.path(spec.APIKeyFile)
			if spec.APIKeyEnv != "" {
				r.problem(spec.at("api_key_file"), "keep one of them", "the provider %q has both api_key_env and api_key_file", p.ID)
			}
		}
		isKey := randomPart.MatchString(p.APIKeyEnv) && os.Getenv(p.APIKeyEnv) == ""
		if isKey || p.APIKeyEnv != "" && !variableName.MatchString(p.APIKeyEnv) {
			// The value is not repeated, since it may well be the key itself.
			r.problem(spec.at("api_key_env"), "name the environment variable that holds the key, such as OPENAI_API_KEY",
				"api_key_env is not the name of a variable")
		}
		c.Providers = append(c.Providers, p)
	}
}

func (r *reader) baseURL(line int, p *Provider, listen string) {
	const example = "such as http://127.0.0.1:8000/v1"
	switch u := webAddress(p.BaseURL); {
	case p.BaseURL == "":
		r.problem(line, "add one, "+example, "the provider %q has no base_url", p.ID)
	case u == nil:
		r.problem(line, "write it in full, "+example, "the base_url of %q is not an http or https address", p.ID)
	case u.User != nil:
		r.problem(line, "put the key in a variable and name it in api_key_env", "the base_url of %q holds a credential", p.ID)
	case isSelf(u, listen):
		r.problem(line, fmt.Sprintf("give the provider's address, or change listen from %s", listen),
			"the base_url of %q is osr itself", p.ID)
	}
}

// webAddress returns nil for what is not a full http or https address.
func webAddress(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil
	}
	return u
}

// isSelf reports whether calling u would reach the gateway that listens on listen.
func isSelf(u *url.URL, listen string) bool {
	host, port, _ := net.SplitHostPort(listen)
	isLocal := func(host string) bool {
		return slices.Contains([]string{"", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::"}, host)
	}
	return u.Port() == port && (u.Hostname() == host || isLocal(u.Hostname()) && isLocal(host))
}

func (s timeoutsSpec) over(t Timeouts) Timeouts {
	return Timeouts{
		Queue: cmp.Or(s.Queue, t.Queue), Connect: cmp.Or(s.Connect, t.Connect),
		FirstToken: cmp.Or(s.FirstToken, t.FirstToken), Idle: cmp.Or(s.Idle, t.Idle),
	}
}
