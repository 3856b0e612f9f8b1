package configs

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"time"

	"osr/catalogue"
)

// A SearchAPI is how an outside search is called, and where its answer has the hits.
type SearchAPI struct {
	// URL, Body and the values of Headers hold placeholders such as {query}. With a Body, the call is a POST.
	URL, Body string
	Headers   map[string]string
	APIKeyEnv string
	Timeout   time.Duration
	// Server and Tool, if set, name the MCP tool that is called in place of a URL, with Body as its arguments.
	Server, Tool string
	// Results is the gjson path of the list of hits, and the rest are paths within a hit.
	Results, Path, Title, Text, Date string
}

// searchAPIs adds the outside searches that are called over HTTP.
func (r *reader) searchAPIs(c *Config, file *fileSpec) {
	for _, spec := range file.Catalogue {
		if spec.HTTP == nil {
			continue
		}
		if spec.Kind != string(catalogue.Search) {
			r.problem(spec.at("http"), "remove it, or write kind: search", "only a search is called through http")
		}
		c.SearchAPIs[spec.ID] = r.searchAPI(spec.HTTP)
	}
}

// api returns a SearchAPI that knows only where the hits are.
func (s *hitsSpec) api() SearchAPI {
	return SearchAPI{
		Results: cmp.Or(s.Results, "results"), Path: cmp.Or(s.Fields.Path, "url"), Title: cmp.Or(s.Fields.Title, "title"),
		Text: cmp.Or(s.Fields.Text, "content"), Date: cmp.Or(s.Fields.Date, "date"),
	}
}

func (r *reader) searchAPI(spec *searchAPISpec) SearchAPI {
	api := spec.api()
	api.URL, api.Body, api.Headers, api.APIKeyEnv = spec.URL, spec.Body, spec.Headers, spec.APIKeyEnv
	api.Timeout = cmp.Or(spec.Timeout, 15*time.Second)
	// A placeholder in the host does not parse, so no query can choose where it is sent.
	if u := webAddress(api.URL); u == nil || u.User != nil {
		r.problem(spec.at("url"), "write it in full, such as https://search.example/?q={query}", "url is not an http or https address with a fixed host")
	} else if !strings.Contains(api.URL+api.Body, "{query}") {
		r.problem(spec.at("url"), "put {query} where the query goes", "neither url nor body has {query}")
	}
	templates := api.URL + api.Body
	for _, value := range api.Headers {
		templates += value
	}
	switch {
	case strings.Contains(templates, "{key}") != (api.APIKeyEnv != ""):
		r.problem(spec.at("api_key_env"), "name the key's variable in api_key_env, and put {key} where it goes", "api_key_env and {key} need each other")
	case api.APIKeyEnv != "" && os.Getenv(api.APIKeyEnv) == "":
		// The name is not repeated, since it may well be the key itself.
		r.warn(spec.at("api_key_env"), "set it before osr serve", "the variable that api_key_env names is not set, so this search cannot be called")
	}
	return api
}

// searchTools adds the outside searches that are tools of MCP servers. Each is wherever its server is.
func (r *reader) searchTools(c *Config, file *fileSpec) {
	for _, entry := range file.Catalogue {
		spec := entry.MCP
		if spec == nil || !r.known(spec.at("server"), "server", c.peerIDs(catalogue.Tool), spec.Server) {
			continue
		}
		server, e := c.Peer(spec.Server), c.Entry(entry.ID)
		api := spec.api()
		api.Server, api.Tool, api.Body, api.Timeout = server.ID, spec.Tool, cmp.Or(spec.Arguments, `{"query": "{query}"}`), server.Timeout
		switch {
		case e.Kind != catalogue.Search || entry.HTTP != nil:
			r.problem(entry.at("mcp"), "write kind: search, and remove http", "mcp is for a search that is called in no other way")
		case entry.has("region") || entry.has("on_prem") || entry.has("provider"):
			r.problem(entry.line, "set region and on_prem on the server", "the search %q is wherever its server is", e.ID)
		case api.Tool == "" || !server.Allows(api.Tool):
			r.problem(spec.at("tool"), "name a tool that the server's allow admits", "the search %q has no tool to call", e.ID)
		case !strings.Contains(api.Body, "{query}") || !json.Valid([]byte(strings.ReplaceAll(api.Body, "{top}", "1"))):
			r.problem(spec.at("arguments"), `write it as '{"q": "{query}", "count": {top}}'`, "arguments is not JSON that holds {query}")
		}
		e.Provider, e.Region, e.OnPrem = server.ID, server.Entry.Region, server.Entry.OnPrem
		if entry.Price == nil {
			e.Price = server.Entry.Price
		}
		c.SearchAPIs[e.ID] = api
	}
}
