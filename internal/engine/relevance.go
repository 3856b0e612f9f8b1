package engine

import (
	"context"
	"slices"
	"strings"

	"osr/configs"
	"osr/internal/embed"
	"osr/internal/relevance"
	"osr/internal/wire"
	"osr/router/learn"
)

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

// sought returns what a conversation asks for: the user's last turn and, if that says too little, those before it.
func sought(messages []learn.Message) string {
	const enough = 32 // Bytes: more than "yes, do that for Paris too".
	var text string
	for _, m := range slices.Backward(messages) {
		if m.Role == "user" {
			if text = strings.TrimSpace(text + "\n" + m.Text); len(text) >= enough {
				break
			}
		}
	}
	return text
}

// nothingFits explains a ranking in which no entry is relevant enough to be chosen.
func (p *plan) nothingFits() error {
	closest := p.decision.Ranked[0]
	which := "no"
	if len(p.decision.Excluded) > 0 {
		which = "no permitted"
	}
	return wire.Errorf(wire.NothingFits, "%s %s fits this request; the closest is %q, with a chance of %.1f%%",
		which, p.query.Kind, closest.Entry.ID, 100*closest.Prediction.Quality)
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
