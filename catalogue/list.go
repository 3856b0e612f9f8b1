package catalogue

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"time"
)

//go:embed models.json
var builtinJSON []byte

// A List knows models by name. It never changes, so goroutines may share it.
type List struct {
	curated    []curated
	embeddings []listing
	index      map[string]int      // Into curated, by the nameKey of each name and alias.
	starters   map[string][]string // Model names, by provider.
	update     *Prices             // What With has added; never nil.
}

// A curated model is one that osr has estimates for.
type curated struct {
	listing
	Quality   float64 `json:"quality"`
	Safety    float64 `json:"safety"`
	LatencyMS int     `json:"latency_ms"`
}

// Builtin returns the list that osr ships with.
func Builtin() *List {
	var file struct {
		Date       string              `json:"date"`
		Starters   map[string][]string `json:"starters"`
		Embeddings []listing           `json:"embeddings"`
		Models     []curated           `json:"models"`
	}
	if err := json.Unmarshal(builtinJSON, &file); err != nil {
		panic("catalogue: models.json: " + err.Error()) // Embedded, so any test finds this.
	}
	l := &List{curated: file.Models, embeddings: file.Embeddings, starters: file.Starters, index: map[string]int{}, update: &Prices{}}
	for i := range l.curated {
		l.curated[i].Date = file.Date
		for _, key := range l.curated[i].keys() {
			l.index[key] = i
		}
	}
	for i := range l.embeddings {
		l.embeddings[i].Date = file.Date
	}
	return l
}

// Embeddings returns the embedding models, named as Models names the others.
func (l *List) Embeddings() []Entry {
	entries := make([]Entry, len(l.embeddings))
	for i, model := range l.embeddings {
		entries[i] = model.entry()
		entries[i].Kind = Embedding
	}
	return entries
}

// Models returns the curated models. Provider is the vendor, such as "openai",
// and ID and Model are the name in the vendor's API.
func (l *List) Models() []Entry {
	entries := make([]Entry, len(l.curated))
	for i := range l.curated {
		entries[i] = l.curated[i].entry()
	}
	return entries
}

// Find looks a model up by its name, an alias, a dated snapshot's name, or any
// of these after "vendor/" or "models/". It never matches on a mere prefix.
//
// A model known only from an update has no Quality, Safety or Latency, and nil
// Capabilities unless the update gave them.
func (l *List) Find(name string) (Entry, bool) {
	key := nameKey(name)
	if i, ok := l.index[key]; ok {
		return l.curated[i].entry(), true
	}
	if i, ok := l.index[undated(key)]; ok {
		model := l.curated[i]
		if own, ok := l.update.models[key]; ok { // A snapshot may have a price of its own.
			model.reprice(own)
		}
		return model.entry(), true
	}
	if i := slices.IndexFunc(l.embeddings, func(model listing) bool { return nameKey(model.Name) == key }); i >= 0 {
		return l.Embeddings()[i], true
	}
	if model, ok := l.update.find(key); ok {
		return model.entry(), true
	}
	return Entry{}, false
}

// Starter returns a few current models, strongest first, for a gateway that has
// only a key for "openai", "anthropic", "google" or "openrouter". Provider is
// that word, and ID and Model are the names that it takes.
func (l *List) Starter(vendor string) []Entry {
	var entries []Entry
	for _, name := range l.starters[vendor] {
		entry, _ := l.Find(name)
		entry.ID, entry.Model, entry.Provider = name, name, vendor
		entries = append(entries, entry)
	}
	return entries
}

// With returns a copy of the list with the given prices and their date. Curated
// models keep their limits, capabilities and estimates, but for a quality in p.
func (l *List) With(p *Prices) *List {
	with := *l
	with.update = l.update.Merge(p)
	with.curated = slices.Clone(l.curated)
	for i := range with.curated {
		model := &with.curated[i]
		model.Quality = cmp.Or(with.Quality(model.Name), model.Quality)
		for _, key := range model.keys() {
			if newer, ok := with.update.models[key]; ok && model.reprice(newer) {
				break
			}
		}
	}
	return &with
}

// reprice takes the other listing's price, unless it is older, or a reseller's
// where the vendor's own is known. It reports whether it did.
func (m *curated) reprice(other listing) bool {
	if !other.supersedes(m.listing) {
		return false
	}
	m.Price, m.Date = other.Price, other.Date
	return true
}

func (m *curated) entry() Entry {
	e := m.listing.entry()
	e.Quality, e.Safety = m.Quality, m.Safety
	e.Latency = time.Duration(m.LatencyMS) * time.Millisecond
	e.Estimates = []string{"quality", "safety", "latency_ms"}
	return e
}
