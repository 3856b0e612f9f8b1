package conversation_test

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"osr/internal/conversation"
	"osr/router/learn"
)

var (
	noon       = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	big, small = conversation.Author{Entry: "big", Provider: "cloud"}, conversation.Author{Entry: "small", Provider: "rack"}
)

// talk returns a system prompt and then the user's and the assistant's messages in turn.
func talk(system string, texts ...string) []learn.Message {
	messages := []learn.Message{{Role: "system", Text: system}}
	for i, text := range texts {
		messages = append(messages, learn.Message{Role: []string{"user", "assistant"}[i%2], Text: text})
	}
	return messages
}

func serve(m *conversation.Memory, now time.Time, by conversation.Author, tokens int, messages []learn.Message) {
	m.Remember(now, m.Recall(context.Background(), now, "key", "tools", messages), by, tokens)
}

func TestEachAnswerKeepsItsAuthorAndEachEntryItsCache(t *testing.T) {
	m := conversation.NewMemory(nil, nil)
	serve(m, noon, big, 2000, talk("Help.", "q1"))
	serve(m, noon.Add(time.Minute), small, 3000, talk("Help.", "q1", "a1", "q2"))

	for after, cached := range map[time.Duration]map[string]int{
		2 * time.Minute:   {"big": 2000, "small": 3000},
		330 * time.Second: {"small": 3000},
		time.Hour:         nil,
	} {
		h := m.Recall(t.Context(), noon.Add(after), "key", "tools", talk("Help.", "q1", "a1", "q2", "a2", "q3"))
		if h.Last != small || !maps.Equal(h.Authors, map[int]conversation.Author{2: big, 4: small}) {
			t.Errorf("after %v the authors are %v, and the last %v", after, h.Authors, h.Last)
		}
		if !maps.Equal(h.Cached, cached) || h.Cacheable != cached["small"] {
			t.Errorf("after %v the caches hold %v, of %d; want %v", after, h.Cached, h.Cacheable, cached)
		}
	}
}

func TestOnlyTheSamePrefixOfTheSameKeyIsRecognised(t *testing.T) {
	m := conversation.NewMemory(nil, nil)
	serve(m, noon, big, 2000, talk("Help.", "q1"))
	for name, h := range map[string]*conversation.History{
		"another key":           m.Recall(t.Context(), noon, "other", "tools", talk("Help.", "q1", "a1", "q2")),
		"other tools":           m.Recall(t.Context(), noon, "key", "", talk("Help.", "q1", "a1", "q2")),
		"another system prompt": m.Recall(t.Context(), noon, "key", "tools", talk("Obey.", "q1", "a1", "q2")),
		"an edited question":    m.Recall(t.Context(), noon, "key", "tools", talk("Help.", "q0", "a1", "q2")),
		"texts split elsewhere": m.Recall(t.Context(), noon, "keyt", "ools", talk("Help.", "q1", "a1", "q2")),
	} {
		if h.Last != (conversation.Author{}) || len(h.Authors)+len(h.Cached)+h.Cacheable != 0 {
			t.Errorf("%s has the history %+v, want none", name, h)
		}
	}
}

func TestAnAnswerFromElsewhereHasNoAuthor(t *testing.T) {
	m := conversation.NewMemory(nil, nil)
	serve(m, noon, big, 100, talk("Help.", "q1"))
	h := m.Recall(t.Context(), noon, "key", "tools", talk("Help.", "q1", "a1", "q2", "a2", "q3"))
	if h.Last != (conversation.Author{}) || !maps.Equal(h.Authors, map[int]conversation.Author{2: big}) || len(h.Cached) != 0 {
		t.Errorf("the history is %+v, want one author, and no cache for so short a prefix", h)
	}
}

func TestConversationsShareTheCacheOfALongSystemPrompt(t *testing.T) {
	m, system := conversation.NewMemory(nil, nil), strings.Repeat("word", 2000)
	serve(m, noon, big, 9000, talk(system, "one user's question"))
	h := m.Recall(t.Context(), noon, "key", "tools", talk(system, "another's"))
	if cached := h.Cached["big"]; cached < 2000 || cached > 2010 || h.Last != (conversation.Author{}) {
		t.Errorf("the history is %+v, want the prompt's 2,000 tokens cached and no author", h)
	}
}
