package configs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"osr/catalogue"
)

// A Corpus is a folder to search. It brings an entry for each method, such as docs/grep.
type Corpus struct {
	ID, Path, Description string
	// OnPrem keeps its text, and the queries put to it, from entries that are not on-premises.
	OnPrem bool
	// Embedding is the entry that embeds it, and ModelFolder a model to run in process. With neither, the default model does.
	Embedding, ModelFolder string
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

// corpora adds the corpora with their entries.
func (r *reader) corpora(c *Config, file *fileSpec) {
	seen := map[string]int{}
	for _, spec := range file.Corpora {
		r.name(spec.place, "corpus", "id", spec.ID, seen)
		if seen[spec.ID] == spec.at("id") && c.Corpus(spec.ID) == nil {
			r.corpus(c, &spec)
		}
	}
}

func (r *reader) corpus(c *Config, spec *corpusSpec) {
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
func (r *reader) embedder(c *Config, spec *corpusSpec) *catalogue.Entry {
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
