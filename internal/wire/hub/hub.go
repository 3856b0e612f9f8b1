// Package hub is the one format by way of which osr translates. Each API lifts
// its requests and answers into it and lowers them from it, so that three APIs
// need three pairs of translators and not six.
package hub

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
)

// A Request is what the APIs can all ask. Its JSON values are as the client wrote them, or null.
type Request struct {
	Messages []Message
	Tools    []Tool
	// Choice is "auto", "none", "required" or "", and Chosen the name of the one tool that is required.
	Choice, Chosen string
	// Serial asks for at most one tool call at a time.
	Serial bool
	Format *Format
	// Effort is how hard to reason, in OpenAI's words, or "".
	Effort            string
	Temperature, TopP gjson.Result
	Stop              []string
	Stream            bool
}

// A Message is all that one side says in a row. Results of tools are the user's.
type Message struct {
	Role   guard.Role
	Blocks []Block
}

// A Kind is what a block holds.
type Kind int

// The kinds of block.
const (
	Text Kind = iota
	Refusal
	Image
	File
	Reasoning
	Call
	Result
)

// A Block is a part of a message or of an answer.
type Block struct {
	Kind Kind
	// Text is also what reasoning says, and a call's arguments.
	Text string
	// ID is that of a call, or of the call that a result is for.
	ID string
	// Name is that of a tool or a file.
	Name string
	// URL is where an image or a file is, or a data URL that holds it. Detail is how closely to look.
	URL, Detail string
	// Parts is what a result holds, and Failed says that this is an error.
	Parts  []Block
	Failed bool
	// Seal lets the provider that wrote some reasoning take it back. From is the client's message that held it.
	Seal Seal
	From int
	// Cache marks the end of a prefix to be cached, as Anthropic's cache_control does.
	Cache gjson.Result
}

// A Tool is a function that the model may call.
type Tool struct {
	Name, Description string
	Schema, Cache     gjson.Result
	Strict            bool
}

// ObjectSchema returns the schema of the tool's arguments. A tool may leave it out, but not every provider lets it.
func (t *Tool) ObjectSchema() json.RawMessage {
	if !t.Schema.IsObject() {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if !t.Schema.Get("type").Exists() {
		return json.RawMessage(wire.SetString(t.Schema.Raw, "type", "object"))
	}
	return json.RawMessage(t.Schema.Raw)
}

// A Format is structured output. If its Schema is null, any JSON object will do.
type Format struct {
	Name, Description string
	Schema            gjson.Result
	Strict            bool
}

// An Answer is a provider's answer: what osr notes of it, and what it holds.
type Answer struct {
	wire.Answer
	Model  string
	Blocks []Block
}

// Add appends blocks to the conversation. Some models refuse two messages of one role in a row, so it joins them.
func (r *Request) Add(role guard.Role, blocks ...Block) {
	blocks = slices.DeleteFunc(blocks, func(b Block) bool { return b.Kind == Text && b.Text == "" })
	switch last := len(r.Messages) - 1; {
	case len(blocks) == 0 && role != guard.User:
	case last >= 0 && r.Messages[last].Role == role:
		r.Messages[last].Blocks = append(r.Messages[last].Blocks, blocks...)
	default:
		r.Messages = append(r.Messages, Message{role, blocks})
	}
}

// Without returns a copy of the request without the reasoning of the client's foreign messages.
func (r *Request) Without(foreign func(message int) bool) *Request {
	without := *r
	without.Messages = nil
	for _, m := range r.Messages {
		without.Add(m.Role, slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool { return b.Kind == Reasoning && foreign(b.From) })...)
	}
	return &without
}

// Holds reports whether any block of the conversation, or part of one, passes the test.
func (r *Request) Holds(test func(Block) bool) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b Block) bool { return test(b) || slices.ContainsFunc(b.Parts, test) })
	})
}

// Only returns the blocks that are of one of the kinds.
func Only(blocks []Block, kinds ...Kind) []Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return !slices.Contains(kinds, b.Kind) })
}

// Join returns the texts of the blocks that are of one of the kinds, with a separator between them.
func Join(blocks []Block, separator string, kinds ...Kind) string {
	var texts []string
	for _, b := range blocks {
		if b.Text != "" && slices.Contains(kinds, b.Kind) {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, separator)
}

// ResultText returns a result's text for an API that has no other way to mark an error.
func (b *Block) ResultText() string {
	text := Join(b.Parts, "\n\n", Text)
	if b.Failed {
		return "Error: " + text
	}
	return text
}

// Lost returns the error for a part of a request that another API cannot carry.
func Lost(format string, args ...any) error {
	return fmt.Errorf("its API cannot carry "+format, args...)
}
