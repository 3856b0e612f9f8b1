package hub

import (
	"crypto/rand"
	"strings"
)

// An Origin is the field in which a provider wants its seal back.
type Origin string

// The origins of seals.
const (
	// Plain reasoning has no seal, and goes back as a chat message's reasoning_content.
	Plain Origin = "plain"
	// Detail is an item of OpenRouter's reasoning_details, without its text.
	Detail Origin = "detail"
	// Thought is Gemini's signature on a tool call.
	Thought Origin = "thought"
	// Thinking is the signature of Anthropic's thinking, and Redacted the data of its redacted thinking.
	Thinking Origin = "thinking"
	Redacted Origin = "redacted"
	// Encrypted is the encrypted content of a reasoning item of the Responses API.
	Encrypted Origin = "encrypted"
)

const (
	wrapper = "osr:"
	idMark  = "_osr"
)

// A Seal is what a provider needs in order to take its own reasoning back.
type Seal struct {
	Origin Origin
	Data   string
}

// Wrap returns the seal for a client of another API, which keeps it in that
// API's own field. So osr need store nothing. It is not encoded, or text could pass the guard in it.
func (s Seal) Wrap() string { return wrapper + string(s.Origin) + ":" + s.Data }

// Unwrap reads a seal from a field whose own seals have the given origin.
func Unwrap(text string, own Origin) Seal {
	if rest, ok := strings.CutPrefix(text, wrapper); ok {
		origin, data, _ := strings.Cut(rest, ":")
		return Seal{Origin(origin), data}
	}
	return Seal{own, text}
}

// NewID returns an id with the prefix that an API has for its kind, such as "msg".
func NewID(prefix string) string { return prefix + idMark + strings.ToLower(rand.Text()) }

// IsOurs reports whether osr wrapped a seal or made an id, so that no provider knows it in this form.
func IsOurs(text string) bool {
	prefix, _, found := strings.Cut(text[:min(len(text), 16)], idMark)
	return strings.HasPrefix(text, wrapper) || found && !strings.Contains(prefix, "_")
}
