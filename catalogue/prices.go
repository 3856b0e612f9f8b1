package catalogue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pricesVersion is the version of the stored form of Prices.
const pricesVersion = 1

// Prices holds list prices by model, as ParsePrices read them. A nil *Prices is
// empty. Its JSON form is versioned, and meant for storing.
type Prices struct {
	models map[string]listing // By the nameKey of their names.
	// qualities come from another gateway's rankings.
	qualities map[string]float64
}

// A listing is what a price list says of one model.
type listing struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	Vendor  string   `json:"vendor,omitempty"`
	// Resold marks the price of someone other than the model's maker.
	Resold bool   `json:"resold,omitempty"`
	Date   string `json:"date"`
	Price  Price  `json:"price"`

	ContextWindow int          `json:"context_window,omitempty"`
	MaxOutput     int          `json:"max_output,omitempty"`
	Capabilities  []Capability `json:"capabilities,omitzero"` // Nil if unknown.
}

// Len returns the number of models with a price.
func (p *Prices) Len() int { return len(p.all()) }

// Merge returns the models of both, leaving both as they are. A newer price
// replaces an older one, except that a reseller's never replaces the vendor's.
func (p *Prices) Merge(newer *Prices) *Prices {
	merged := make(map[string]listing, p.Len()+newer.Len())
	maps.Copy(merged, p.all())
	for key, model := range newer.all() {
		old, known := merged[key]
		if !known || model.supersedes(old) {
			merged[key] = model.filledFrom(old)
		}
	}
	qualities := map[string]float64{}
	for _, from := range []*Prices{p, newer} {
		if from != nil {
			maps.Copy(qualities, from.qualities)
		}
	}
	return &Prices{merged, qualities}
}

type storedPrices struct {
	Version   int                `json:"version"`
	Models    []listing          `json:"models"`
	Qualities map[string]float64 `json:"qualities,omitempty"`
}

// MarshalJSON writes the prices in order of name.
func (p *Prices) MarshalJSON() ([]byte, error) {
	models := slices.SortedFunc(maps.Values(p.all()), func(a, b listing) int { return strings.Compare(a.Name, b.Name) })
	return json.Marshal(storedPrices{Version: pricesVersion, Models: models, Qualities: p.Merge(nil).qualities})
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses a newer version of it.
func (p *Prices) UnmarshalJSON(data []byte) error {
	const fix = "delete the file and run osr catalogue update again"
	var stored storedPrices
	// The version counts for more than an error, since a newer form may have other types.
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > pricesVersion:
		return fmt.Errorf("stored prices have version %d, and this osr reads version %d; upgrade osr, or %s", stored.Version, pricesVersion, fix)
	case err != nil:
		return fmt.Errorf("stored prices are damaged: %w; %s", err, fix)
	case stored.Version < 1:
		return fmt.Errorf("stored prices have no version; %s", fix)
	}
	models := make(map[string]listing, len(stored.Models))
	for _, model := range stored.Models {
		if !model.usable() {
			return fmt.Errorf("stored prices have no usable price for %q; %s", model.Name, fix)
		}
		models[nameKey(model.Name)] = model
	}
	for model, quality := range stored.Qualities {
		if quality < 0 || quality > 1 {
			return fmt.Errorf("stored prices have no usable quality for %q; %s", model, fix)
		}
	}
	p.models, p.qualities = models, stored.Qualities
	return nil
}

func (p *Prices) all() map[string]listing {
	if p == nil {
		return nil
	}
	return p.models
}

// find looks a model up by its name or an alias. The vendor's own listing of it,
// with or without the date, comes before any reseller's.
func (p *Prices) find(key string) (best listing, found bool) {
	for _, key := range slices.Compact([]string{key, undated(key)}) {
		if model, ok := p.models[key]; ok && !model.Resold {
			return model, true
		}
		for _, model := range p.models {
			if slices.Contains(model.keys(), key) && (!found || model.outranks(best)) {
				best, found = model, true
			}
		}
		if found && !best.Resold {
			break
		}
	}
	return best, found
}

func (m listing) keys() []string {
	keys := []string{nameKey(m.Name)}
	for _, alias := range m.Aliases {
		keys = append(keys, nameKey(alias))
	}
	return keys
}

// usable rejects what would undercharge. Lists write zero both for "free" and
// for "unknown", so a model with no charge at all is left out.
func (m listing) usable() bool {
	rates := []Rates{m.Price.Rates}
	for _, tier := range m.Price.Tiers {
		rates = append(rates, tier.Rates)
	}
	amounts := []float64{m.Price.PerCall}
	for _, r := range rates {
		amounts = append(amounts, r.Input, r.Output, r.orInput(r.CachedInput), r.orInput(r.CacheWrite))
	}
	// NaN, which stands for a missing amount, fails both comparisons.
	lowest, highest := slices.Min(amounts), slices.Max(amounts)
	return m.Name != "" && lowest >= 0 && highest > 0 && highest <= maxMoney.Dollars()
}

// supersedes decides between an old listing and one that arrives later.
func (m listing) supersedes(old listing) bool {
	return m.Date >= old.Date && (!m.Resold || old.Resold)
}

// outranks decides between listings of one model: the vendor's own comes first,
// then the newer, then the dearer, since a cost cap must not be overrun.
func (m listing) outranks(other listing) bool {
	switch a, b := m.Price.sample(), other.Price.sample(); {
	case m.Resold != other.Resold:
		return other.Resold
	case m.Date != other.Date:
		return m.Date > other.Date
	case a != b:
		return a > b
	}
	return m.Name < other.Name
}

// sample prices a typical call, for comparing prices.
func (p *Price) sample() Money { return p.Cost(Usage{Input: 3000, Output: 1000}) }

// filledFrom keeps what an older listing knew and this one leaves out.
func (m listing) filledFrom(old listing) listing {
	m.ContextWindow = cmp.Or(m.ContextWindow, old.ContextWindow)
	m.MaxOutput = cmp.Or(m.MaxOutput, old.MaxOutput)
	if m.Capabilities == nil {
		m.Capabilities = old.Capabilities
	}
	if m.Aliases == nil {
		m.Aliases = old.Aliases
	}
	return m
}

// entry shares no memory with the listing, so callers may change it.
func (m listing) entry() Entry {
	price := m.Price
	price.Rates = price.clone()
	price.Tiers = slices.Clone(price.Tiers)
	for i := range price.Tiers {
		price.Tiers[i].Rates = price.Tiers[i].clone()
	}
	return Entry{
		ID: m.Name, Kind: Model, Provider: m.Vendor, Model: m.Name,
		Price: price, PriceDate: m.Date,
		ContextWindow: m.ContextWindow, MaxOutput: m.MaxOutput, Capabilities: slices.Clone(m.Capabilities),
	}
}

func (r Rates) clone() Rates {
	if r.CachedInput != nil {
		r.CachedInput = new(*r.CachedInput)
	}
	if r.CacheWrite != nil {
		r.CacheWrite = new(*r.CacheWrite)
	}
	return r
}
