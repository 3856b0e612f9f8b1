package engine

import (
	"context"
	"slices"
	"strings"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/embed"
	"osr/internal/relevance"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/router"
	"osr/router/learn"
)

// fewTools is how many tools a plan, or find, gives unless it is told.
const fewTools = 5

// NewEmbedder returns what embeds a configuration's tools, skills and agents, and the prompts that seek them.
func NewEmbedder(config *configs.Config) *relevance.Embedder {
	return relevance.NewEmbedder(embed.DefaultDir, config.DataDir)
}

// weighRelevance makes relevance the quality term, if the request seeks a tool, skill or agent.
func (p *plan) weighRelevance(learned *learn.State) {
	if !relevance.Applies(p.query.Kind) {
		return
	}
	// The features go into the ledger, so they keep no more than feedback needs.
	text := sought(p.request.Messages)
	p.query.Features = relevance.Seeking(p.query.Features, relevance.Keywords(p.query.Kind, text))
	if p.query.Named == "" {
		// No one client may cancel it, since the first request embeds the entries for all.
		p.match = p.setup.matcher.Match(context.Background(), p.query.Kind, text, relevance.MemoryOf(learned))
		p.query.Fit = p.match.Fit
	}
}

// rankKind ranks the entries of another kind for a request, under this plan's rules and findings.
func (p *plan) rankKind(kind catalogue.Kind, request *bridge.Request, learned *learn.State) *router.Decision {
	other := &plan{setup: p.setup, request: request, history: &conversation.History{}, holder: p.holder, query: p.query}
	other.query.Kind = kind
	other.query.Named = ""
	other.query.Pinned = ""
	other.query.Needs = nil
	_ = other.decide(learned) // The decision itself says that nothing fits.
	return other.decision
}

// fitting returns up to most of the entries that fit.
func fitting(d *router.Decision, most int) (entries []*catalogue.Entry) {
	for _, c := range d.Ranked[:min(most, len(d.Ranked))] {
		if !c.Standing.Unfit {
			entries = append(entries, c.Entry)
		}
	}
	return entries
}

// requestOf returns a request that has only a conversation.
func requestOf(messages []learn.Message) *bridge.Request {
	return bridge.Of(&wire.Request{View: wire.View{Messages: messages}})
}

// sought returns what a conversation asks for: the user's last turn and, if that says too little, those before it.
func sought(messages []learn.Message) string {
	const enough = 32 // Bytes: more than "yes, do that for Paris too".
	var text string
	for _, m := range slices.Backward(messages) {
		if m.Role == "user" {
			text = strings.TrimSpace(text + "\n" + m.Text)
			if len(text) >= enough {
				break
			}
		}
	}
	return text
}

// A Comparison says how a prompt was compared with tools, skills or agents.
type Comparison struct {
	// By is "words", or the name of the embedding model that was used beside them.
	By string `json:"by"`
	// Note says why no model was used.
	Note string `json:"note,omitempty"`
}

func (p *plan) comparison() *Comparison {
	switch {
	case p.match.Lack != nil:
		return &Comparison{By: "words", Note: p.match.Lack.Error()}
	case p.match.Model == "":
		return &Comparison{By: "words"}
	}
	return &Comparison{By: p.match.Model}
}
