package configs

import (
	"cmp"
	"encoding/json"
	"strings"

	"osr/catalogue"
)

type searchToolSpec struct {
	place
	Server    string `yaml:"server"`
	Tool      string `yaml:"tool"`
	Arguments string `yaml:"arguments"`
	Results   string `yaml:"results"`
	Path      string `yaml:"path"`
	Title     string `yaml:"title"`
	Text      string `yaml:"text"`
	Date      string `yaml:"date"`
}

// searchTools adds the outside searches that are tools of MCP servers. Each is wherever its server is.
func (r *report) searchTools(c *Config, file *fileSpec) {
	for _, entry := range file.Catalogue {
		spec := entry.MCP
		if spec == nil || !r.known(spec.at("server"), "server", c.peerIDs(catalogue.Tool), spec.Server) {
			continue
		}
		server, e := c.Peer(spec.Server), c.Entry(entry.ID)
		api := SearchAPI{
			Server: server.ID, Tool: spec.Tool, Body: cmp.Or(spec.Arguments, `{"query": "{query}"}`), Timeout: server.Timeout,
			Results: cmp.Or(spec.Results, "results"), Path: cmp.Or(spec.Path, "url"), Title: cmp.Or(spec.Title, "title"),
			Text: cmp.Or(spec.Text, "content"), Date: cmp.Or(spec.Date, "date"),
		}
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
		if e.Provider, e.Region, e.OnPrem = server.ID, server.Entry.Region, server.Entry.OnPrem; entry.Price == nil {
			e.Price = server.Entry.Price
		}
		c.SearchAPIs[e.ID] = api
	}
}
