package configs

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"osr/catalogue"
)

type corpusSpec struct {
	place
	ID          string `yaml:"id"`
	Path        string `yaml:"path"`
	Description string `yaml:"description"`
	Region      string `yaml:"region"`
	OnPrem      bool   `yaml:"on_prem"`
	Embedding   string `yaml:"embedding"`
	ModelFolder string `yaml:"model_folder"`
}

type searchAPISpec struct {
	place
	URL       string            `yaml:"url"`
	Body      string            `yaml:"body"`
	Headers   map[string]string `yaml:"headers"`
	APIKeyEnv string            `yaml:"api_key_env"`
	Timeout   time.Duration     `yaml:"timeout"`
	Results   string            `yaml:"results"`
	Path      string            `yaml:"path"`
	Title     string            `yaml:"title"`
	Text      string            `yaml:"text"`
	Date      string            `yaml:"date"`
}

// A Corpus is a folder to search. It brings an entry for each method, such as docs/grep.
type Corpus struct {
	ID, Path, Description string
	// OnPrem keeps its text, and the queries put to it, from entries that are not on-premises.
	OnPrem bool
	// Embedding is the entry that embeds it, and ModelFolder a model to run in process. With neither, the default model does.
	Embedding, ModelFolder string
}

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

// Corpus returns the corpus with that id, or nil.
func (c *Config) Corpus(id string) *Corpus {
	if i := slices.IndexFunc(c.Corpora, func(corpus Corpus) bool { return corpus.ID == id }); i >= 0 {
		return &c.Corpora[i]
	}
	return nil
}

// CorpusIDs lists the corpora's ids.
func (c *Config) CorpusIDs() []string {
	ids := make([]string, len(c.Corpora))
	for i := range c.Corpora {
		ids[i] = c.Corpora[i].ID
	}
	return ids
}

// IndexDir returns the folder of the corpora's indexes.
func (c *Config) IndexDir() string { return filepath.Join(c.DataDir, "indexes") }

// searches adds the corpora with their entries, and the ways to call outside searches.
func (r *report) searches(c *Config, file *fileSpec) {
	seen := map[string]int{}
	for _, spec := range file.Corpora {
		r.name(spec.place, "corpus", "id", spec.ID, seen)
		if seen[spec.ID] == spec.at("id") && c.Corpus(spec.ID) == nil {
			r.corpus(c, &spec)
		}
	}
	c.SearchAPIs = map[string]SearchAPI{}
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

func (r *report) corpus(c *Config, spec *corpusSpec) {
	corpus := Corpus{ID: spec.ID, Path: r.path(spec.Path), Description: spec.Description, OnPrem: spec.OnPrem, Embedding: spec.Embedding}
	if spec.Path == "" {
		r.problem(spec.line, "add path: FOLDER", "the corpus %q has no path", spec.ID)
	} else if info, err := os.Stat(corpus.Path); err != nil || !info.IsDir() {
		r.warn(spec.at("path"), "give a folder, relative to this file", "the corpus %q cannot be searched, since %s is not a folder", spec.ID, corpus.Path)
	}
	if spec.ModelFolder != "" {
		corpus.ModelFolder = r.path(spec.ModelFolder)
	}
	c.Corpora = append(c.Corpora, corpus)

	local := catalogue.Entry{Kind: catalogue.Search, Region: spec.Region, OnPrem: true, Safety: 1, Estimates: []string{"quality", "latency_ms"}}
	// A search by meaning is wherever its query is embedded.
	embedding := local
	if e := r.embedder(c, spec); e != nil {
		embedding.Provider, embedding.Region, embedding.OnPrem = e.Provider, e.Region, e.OnPrem
	}
	for _, method := range []struct {
		name, does string
		entry      catalogue.Entry
		quality    float64
		latency    time.Duration
	}{
		{"grep", "Exact words and regular expressions", local, 0.7, 5 * time.Millisecond},
		{"fts", "Keywords, ranked by BM25,", local, 0.75, 10 * time.Millisecond},
		{"vector", "Meaning, however it is worded,", embedding, 0.75, 20 * time.Millisecond},
		{"hybrid", "Keywords and meaning together", embedding, 0.85, 30 * time.Millisecond},
	} {
		e := method.entry
		e.ID, e.Description, e.Quality, e.Latency = spec.ID+"/"+method.name, method.does+" in "+cmp.Or(spec.Description, spec.ID), method.quality, method.latency
		if c.Entry(e.ID) != nil {
			r.problem(spec.at("id"), "rename one of them", "the corpus %q brings the entry %q, which the catalogue has already", spec.ID, e.ID)
		}
		c.Entries = append(c.Entries, e)
	}
}

// embedder returns the entry that embeds a corpus, or nil if a model in process does.
func (r *report) embedder(c *Config, spec *corpusSpec) *catalogue.Entry {
	line := spec.at("embedding")
	if spec.Embedding == "" || !r.known(line, "entry", c.EntryIDs(), spec.Embedding) {
		return nil
	}
	e := c.Entry(spec.Embedding)
	switch {
	case e.Kind != catalogue.Embedding:
		r.problem(line, "name an entry of kind embedding", "%q is not an embedding", e.ID)
	case spec.ModelFolder != "":
		r.problem(line, "keep one of them", "the corpus %q has both embedding and model_folder", spec.ID)
	case spec.OnPrem && !e.OnPrem:
		r.problem(line, "name an entry that is, or remove embedding to run the model in process",
			"the corpus %q is on-premises only, and %q is not on-premises", spec.ID, e.ID)
	}
	return e
}

func (r *report) searchAPI(spec *searchAPISpec) SearchAPI {
	api := SearchAPI{
		URL: spec.URL, Body: spec.Body, Headers: spec.Headers, APIKeyEnv: spec.APIKeyEnv, Timeout: cmp.Or(spec.Timeout, 15*time.Second),
		Results: cmp.Or(spec.Results, "results"), Path: cmp.Or(spec.Path, "url"), Title: cmp.Or(spec.Title, "title"),
		Text: cmp.Or(spec.Text, "content"), Date: cmp.Or(spec.Date, "date"),
	}
	// A placeholder in the host does not parse, so no query can choose where it is sent.
	if u, err := url.Parse(api.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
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
