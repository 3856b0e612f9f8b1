package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"osr/catalogue"
	"osr/configs"
	"osr/guard"
	"osr/internal/health"
	"osr/internal/provider"
	"osr/internal/relevance"
	"osr/internal/roster"
	"osr/router"
)

// A Setup is a configuration made ready for use. It never changes, so that a
// reload cannot split a request. It is all that "osr route" and "osr eval" need.
type Setup struct {
	Config *configs.Config

	listing *roster.Listing
	router  *router.Router
	matcher *relevance.Matcher
	entries map[string]*catalogue.Entry
	// policies holds one for each key that has its own, and the default under "".
	policies map[string]*policy
	// targets holds the entries that can be called.
	targets   map[string]*target
	toolLists *toolLists
}

type policy struct {
	configs.Policy
	guard *guard.Guard
	// threshold is the injection score from which a text counts as an attack.
	threshold float64
}

// A target is where an entry is called, and how it is doing there.
type target struct {
	endpoint *provider.Endpoint
	health   *health.Entry
}

func newSetup(listing *roster.Listing) (*Setup, error) {
	config := listing.Config
	s := &Setup{
		Config:   config,
		listing:  listing,
		router:   router.New(config.Entries, config.Rules),
		matcher:  relevance.NewMatcher(config.Entries, NewEmbedder(config)),
		entries:  map[string]*catalogue.Entry{},
		policies: map[string]*policy{},
		targets:  map[string]*target{},
	}
	s.toolLists = newToolLists()
	for i := range config.Entries {
		s.entries[config.Entries[i].ID] = &config.Entries[i]
	}
	var err error
	if s.policies[""], err = newPolicy(config.Default); err != nil {
		return nil, err
	}
	for key, p := range config.Keys {
		if reflect.DeepEqual(p.Guard, config.Default.Guard) {
			// Sharing the guard shares its memory of verdicts.
			s.policies[key] = &policy{p, s.policies[""].guard, s.policies[""].threshold}
		} else if s.policies[key], err = newPolicy(p); err != nil {
			return nil, fmt.Errorf("key %q: %w", key, err)
		}
	}
	return s, nil
}

func newPolicy(p configs.Policy) (*policy, error) {
	options := p.Guard.Options
	threshold := cmp.Or(options.InjectionThreshold, defaultThreshold)
	if p.Guard.SecondOpinion.Entry != "" {
		options.InjectionThreshold = threshold * doubtFrom
	}
	g, err := guard.New(options)
	return &policy{p, g, threshold}, err
}

func (s *Setup) policy(key string) *policy { return cmp.Or(s.policies[key], s.policies[""]) }

// connect makes the entries callable. One that is called as it was under the previous setup keeps its health.
func (s *Setup) connect(pool *provider.Pool, previous *Setup) error {
	if previous != nil {
		// Only the descriptions that have changed need embedding again.
		s.matcher = relevance.NewMatcher(s.Config.Entries, previous.matcher.Embedder())
	}
	for _, p := range s.Config.Providers {
		for id, entry := range s.entries {
			if entry.Provider != p.ID {
				continue
			}
			endpoint, err := pool.Endpoint(entry, p, s.Config.MaxBody)
			if err != nil {
				return err
			}
			s.targets[id] = &target{endpoint, new(health.Entry)}
		}
	}
	for id, t := range s.targets {
		if previous != nil && previous.targets[id] != nil && previous.targets[id].endpoint.Same(t.endpoint) {
			t.health = previous.targets[id].health
		}
		t.health.SetLimit(s.entries[id].MaxConcurrency)
	}
	return nil
}

// names lists what a request for a kind of entry may give as its model.
func (s *Setup) names(kind catalogue.Kind) []string {
	var names []string
	if kind == catalogue.Model {
		names = router.Presets()
		for _, alias := range s.Config.Aliases {
			if s.entries[alias.Name] == nil {
				names = append(names, alias.Name)
			}
		}
	}
	for _, entry := range s.Config.Entries {
		if entry.Kind == kind {
			names = append(names, entry.ID)
		}
	}
	return names
}

// Models lists the names that a client may give as its model.
func (e *Engine) Models() []string {
	s := e.current.Load()
	agents := slices.DeleteFunc(s.names(catalogue.Agent), func(id string) bool { return s.targets[id] == nil })
	return slices.Concat(s.names(catalogue.Model), s.names(catalogue.Embedding), agents)
}
