package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/configs"
	"osr/guard"
	"osr/internal/health"
	"osr/internal/provider"
	"osr/internal/relevance"
	"osr/internal/roster"
	"osr/internal/suggest"
	"osr/internal/wire"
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

// NewSetup prepares a configuration for routing, with its skills and what its servers and agents offered when they were last asked.
func NewSetup(config *configs.Config) (*Setup, error) {
	listing, err := roster.Stored(config)
	if err != nil {
		return nil, err
	}
	return newSetup(listing, NewEmbedder(config))
}

func newSetup(listing *roster.Listing, embedder *relevance.Embedder) (*Setup, error) {
	config := listing.Config
	s := &Setup{
		Config:    config,
		listing:   listing,
		router:    router.New(config.Entries, config.Rules),
		matcher:   relevance.NewMatcher(config.Entries, embedder),
		entries:   map[string]*catalogue.Entry{},
		policies:  map[string]*policy{},
		targets:   map[string]*target{},
		toolLists: newToolLists(),
	}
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

func (s *Setup) count(kind catalogue.Kind) int {
	n := 0
	for _, e := range s.entries {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

// item returns what stands behind the name that a caller gave, which has to be of one of the kinds.
func (s *Setup) item(name string, kinds ...catalogue.Kind) (*roster.Item, error) {
	var names []string
	item := s.listing.Item(name)
	for _, kind := range kinds {
		if item != nil && s.entries[item.ID].Kind == kind {
			return item, nil
		}
		names = append(names, s.names(kind)...)
	}
	why := suggest.Fix(name, names)
	switch entry := s.entries[name]; {
	case entry != nil && item == nil:
		why = "osr only ranks it, and the client has to run it"
	case entry != nil:
		why = fmt.Sprintf("it is of the kind %s", entry.Kind)
	case len(s.listing.Unheard) > 0:
		why += "; not yet heard from: " + strings.Join(s.listing.Unheard, ", ")
	}
	return nil, wire.Errorf(wire.EntryNotFound, "osr has no %s %.100q to use; %s", strings.Join(suggest.Strings(kinds), " or "), name, why)
}
