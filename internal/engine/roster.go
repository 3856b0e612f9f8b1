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

// NewSetup prepares a configuration for routing, with its skills and what its servers and agents offered when they were last asked.
func NewSetup(config *configs.Config) (*Setup, error) {
	listing, err := roster.Stored(config)
	if err != nil {
		return nil, err
	}
	return newSetup(listing)
}

// Reload puts a configuration in force, whole or not at all. Requests under way finish with the old one.
func (e *Engine) Reload(config *configs.Config) error { return e.roster.Configure(config) }

// adopt puts a listing in force. The roster calls it after a reload, and when a peer or a skill changes.
func (e *Engine) adopt(listing *roster.Listing) error {
	next, err := newSetup(listing)
	if err == nil {
		err = next.connectAgents(e.connections)
	}
	if err == nil {
		err = next.connect(e.connections, e.current.Load())
	}
	if err == nil {
		e.current.Store(next)
	}
	return err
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
