package engine

import (
	"context"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/health"
	"osr/internal/peer/agent"
	"osr/internal/provider"
	"osr/internal/roster"
)

// Reload puts a configuration in force, whole or not at all. Requests under way finish with the old one.
func (e *Engine) Reload(config *configs.Config) error { return e.roster.Configure(config) }

// adopt puts a listing in force. The roster calls it after a reload, and when a peer or a skill changes.
func (e *Engine) adopt(listing *roster.Listing) error {
	previous, embedder := e.current.Load(), NewEmbedder(listing.Config)
	if previous != nil {
		embedder = previous.matcher.Embedder() // Only the descriptions that have changed need embedding again.
	}
	next, err := newSetup(listing, embedder)
	if err == nil {
		err = next.connectAgents(e.connections)
	}
	if err == nil {
		err = next.connect(e.connections, previous)
	}
	if err == nil {
		e.current.Store(next)
	}
	return err
}

// connect makes the entries callable. One that is called as it was under the previous setup keeps its health.
func (s *Setup) connect(pool *provider.Pool, previous *Setup) error {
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

// connectAgents lets each agent answer like a model.
func (s *Setup) connectAgents(pool *provider.Pool) error {
	for _, p := range s.Config.Peers {
		if p.Entry.Kind != catalogue.Agent {
			continue
		}
		// The agent's own deadline comes first, and covers all the stages of its call.
		never := 2 * p.Timeout
		as := configs.Provider{ID: p.ID, Type: "openai", BaseURL: p.URL, Timeouts: configs.Timeouts{Queue: never, Connect: never, FirstToken: never, Idle: never}}
		endpoint, err := pool.Endpoint(s.entries[p.ID], as, s.Config.MaxBody)
		if err != nil {
			return err
		}
		endpoint.Via(agent.Chat{Client: s.listing.Item(p.ID).Agent, Timeout: p.Timeout})
		s.targets[p.ID] = &target{endpoint, new(health.Entry)}
	}
	return nil
}

// FollowPeers starts the MCP servers, and follows their tools, the agents' cards and the skills until Close. It waits for none of them.
func (e *Engine) FollowPeers() { e.roster.Follow() }

// AskPeers asks the servers and agents what they offer, and stores that for use offline. It returns the failures by id.
func (e *Engine) AskPeers(ctx context.Context) map[string]error { return e.roster.Refresh(ctx) }
