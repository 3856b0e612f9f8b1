// Package agent talks to one agent over A2A, in version 1.0 of the protocol or in 0.3.
package agent

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/tidwall/gjson"

	"osr/internal/peer"
	"osr/internal/provider"
	"osr/internal/wire"
)

const cardTimeout = 15 * time.Second

// A Client calls one agent. It is safe for concurrent use. Its errors are
// *provider.Failure, and Billable if the agent may have set to work.
type Client struct {
	address peer.Address
	// sdk is nil until the card has been read.
	sdk     atomic.Pointer[a2aclient.Client]
	threads *threads
}

// New returns a client for the agent at an address, which is its base URL or that of its card.
func New(address peer.Address) *Client { return &Client{address: address, threads: newThreads()} }

// A Card is what an agent says of itself.
type Card struct {
	Description string   `json:"description"`
	Examples    []string `json:"examples,omitempty"`
}

// Card reads the agent's card afresh, and calls the agent as that card says from then on.
func (c *Client) Card(ctx context.Context) (Card, error) {
	ctx, cancel := context.WithTimeout(ctx, cardTimeout)
	defer cancel()
	ctx, trace := peer.Traced(ctx)
	web := c.address.Client()
	var options []agentcard.ResolveOption
	if !strings.HasSuffix(c.address.URL, ".json") {
		options = append(options, agentcard.WithPath("/.well-known/agent-card.json"))
	}
	card, err := (&agentcard.Resolver{Client: web, CardParser: parseCard}).Resolve(ctx, c.address.URL, options...)
	if err != nil {
		failure := trace.Seen().Failure(ctx, err)
		failure.Billable, failure.Detail = false, "its card cannot be read: "+failure.Detail
		return Card{}, failure
	}
	var sdk *a2aclient.Client
	if card.SupportedInterfaces, err = c.confine(card.SupportedInterfaces); err == nil {
		sdk, err = a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(),
			a2aclient.WithJSONRPCTransport(web), a2aclient.WithRESTTransport(web),
			a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: web}), a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: web}))
	}
	if err != nil {
		return Card{}, &provider.Failure{Cause: provider.Account, Detail: "its card offers neither JSON-RPC nor HTTP+JSON in A2A 1.0 or 0.3", Err: err}
	}
	c.sdk.Store(sdk)
	return summary(card), nil
}

func (c *Client) connected(ctx context.Context) (*a2aclient.Client, error) {
	if c.sdk.Load() == nil {
		if _, err := c.Card(ctx); err != nil {
			return nil, err
		}
	}
	return c.sdk.Load(), nil
}

// parseCard reads a card of either version.
func parseCard(body []byte) (*a2a.AgentCard, error) {
	if !gjson.ValidBytes(body) || !gjson.ParseBytes(body).IsObject() {
		return nil, errors.New("the card is not a JSON object")
	}
	text := string(body)
	// The versions spell these differently, and the configuration says how osr signs in.
	for _, field := range []string{"securitySchemes", "securityRequirements", "security"} {
		text = wire.Remove(text, field)
	}
	if gjson.Get(text, "preferredTransport").Str == "" {
		text = wire.SetString(text, "preferredTransport", string(a2a.TransportProtocolJSONRPC))
	}
	return a2av0.NewAgentCardParser()([]byte(text))
}

// confine keeps the interfaces at the configured host. If there are none, as when an agent behind
// a proxy gives the address that it listens on, it takes only their paths from the card.
func (c *Client) confine(offered []*a2a.AgentInterface) ([]*a2a.AgentInterface, error) {
	own, err := url.Parse(c.address.URL)
	if err != nil {
		return nil, err
	}
	var here, moved []*a2a.AgentInterface
	for _, way := range offered {
		if way == nil || way.ProtocolBinding == a2a.TransportProtocolGRPC {
			continue
		}
		if u, err := url.Parse(way.URL); err == nil && c.address.Serves(u) {
			here = append(here, way)
		} else if err == nil {
			way.URL = (&url.URL{Scheme: own.Scheme, Host: own.Host, Path: u.Path}).String()
			moved = append(moved, way)
		}
	}
	if here == nil {
		return moved, nil
	}
	return here, nil
}

func summary(card *a2a.AgentCard) Card {
	var examples []string
	lines := []string{card.Description}
	for _, skill := range card.Skills {
		lines = append(lines, strings.Trim(skill.Name+": "+skill.Description, ": "))
		examples = append(examples, skill.Examples...)
	}
	return Card{strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), examples}
}
