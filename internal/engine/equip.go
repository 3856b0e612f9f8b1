package engine

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/conversation"
	"osr/internal/relevance"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/internal/wire/chat"
	"osr/router/learn"
)

// mostTrimmed bounds the tools that one request can have osr embed.
const mostTrimmed = 2000

// toolLists holds a matcher for each of the latest lists of tools that clients have sent, by the list's hash.
type toolLists = lru.Cache[[sha256.Size]byte, *relevance.Matcher]

func newToolLists() *toolLists {
	lists, _ := lru.New[[sha256.Size]byte, *relevance.Matcher](32) // It only refuses a size below 1.
	return lists
}

// opening returns a conversation up to its first answer. What is chosen by that stays the same on every turn, and so prompt caches hold.
func opening(messages []learn.Message) []learn.Message {
	asked := max(slices.IndexFunc(messages, func(m learn.Message) bool { return m.Role == "user" }), 0)
	if answered := slices.IndexFunc(messages[asked:], func(m learn.Message) bool { return m.Role == "assistant" }); answered >= 0 {
		return messages[:asked+answered]
	}
	return messages
}

// equip gives a chat completion the best skill, and trims its tools, if it asks for that.
func (p *plan) equip(ctx context.Context, learned *learn.State) error {
	options, body := p.request.Options, p.request.Body
	if !options.WithSkill && options.MaxTools == 0 {
		return nil
	}
	if p.request.API != wire.Chat {
		return wire.Errorf(wire.UnsupportedRequest, "osr.with_skill and osr.max_tools work only on /v1/chat/completions; call that, or leave them out")
	}
	if options.MaxTools > 0 && gjson.Get(p.request.Tools, "#").Int() > mostTrimmed {
		return wire.Invalid("tools", "has more than the %d that osr.max_tools chooses among; send fewer, or list them in the catalogue", mostTrimmed)
	}
	// Rules match what the client sent, whether or not the model gets to see it.
	p.screen()
	start := opening(p.request.Messages)
	if options.MaxTools > 0 && p.request.Tools != "" {
		match := p.setup.matcherOf(p.request.Tools).Match(ctx, catalogue.Tool, sought(start), new(relevance.Memory))
		body, p.dropped = chat.TrimTools(body, options.MaxTools, func(name string) float64 {
			chance, _ := match.Fit(&catalogue.Entry{ID: name})
			return chance
		})
	}
	if options.WithSkill {
		// A skill that is only described in the catalogue has no instructions to give.
		skills := fitting(p.rankKind(catalogue.Skill, requestOf(start), learned), len(p.setup.entries))
		if i := slices.IndexFunc(skills, func(e *catalogue.Entry) bool { return p.setup.listing.Item(e.ID) != nil }); i >= 0 {
			p.skill = skills[i].ID
			body = chat.AddSkill(body, p.skill, p.setup.listing.Item(p.skill).Skill.Instructions)
		}
	}
	if body == p.request.Body {
		return nil
	}

	equipped, err := bridge.Read(wire.Chat, []byte(body), p.query.Header)
	if err != nil {
		return err
	}
	sealedBy := map[int]conversation.Author{}
	for message, author := range p.sealedBy {
		sealedBy[message+len(equipped.Messages)-len(p.request.Messages)] = author
	}
	*p.request = *equipped
	p.query.Size = equipped.Size
	p.sealedBy = sealedBy
	return nil
}

func (s *Setup) matcherOf(tools string) *relevance.Matcher {
	key := sha256.Sum256([]byte(tools))
	matcher, ok := s.toolLists.Get(key)
	if !ok {
		// A part of the request's body would keep all of it in memory, with the user's words.
		matcher = relevance.NewMatcher(chat.ToolEntries(strings.Clone(tools)), s.matcher.Embedder())
		s.toolLists.Add(key, matcher)
	}
	return matcher
}
