package catalogue

import (
	"maps"
	"slices"
)

// Qualities returns an update that holds no price, but the qualities, from 0 to 1, that models should start with.
func Qualities(byModel map[string]float64) *Prices {
	p := &Prices{qualities: map[string]float64{}}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		p.qualities[nameKey(model)] = byModel[model]
	}
	return p
}

// Quality returns the starting quality that an update gave a model, or 0. The list need not know the model otherwise.
func (l *List) Quality(name string) float64 {
	keys := []string{nameKey(name), undated(nameKey(name))}
	if i, ok := l.index[keys[1]]; ok {
		keys = append(keys, l.curated[i].keys()...)
	}
	for _, key := range keys {
		if quality, ok := l.update.qualities[key]; ok {
			return quality
		}
	}
	return 0
}
