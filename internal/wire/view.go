// Package wire holds what the APIs that osr speaks have in common: the view
// that each request is read into, osr's own options, and errors. A package
// below it speaks each API, and bridge joins a client's to a provider's.
package wire

import (
	"cmp"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/router"
	"osr/router/learn"
)

// An API is a wire format, named as the configuration names it.
type API string

// The APIs.
const (
	Chat       API = "chat"
	Responses  API = "responses"
	Messages   API = "messages"
	Embeddings API = "embeddings"
)

// A View is all that the guard and the router see of a request.
type View struct {
	Model   string
	Stream  bool
	Options Options

	// Texts is every text that would leave, in the order of the conversation.
	Texts []guard.Text
	// Places[i] is where Texts[i] stands.
	Places []Place
	// Media is where the request holds an image, audio or a file, which the guard cannot read.
	Media []Place
	// Seals is where it holds reasoning that a provider signed or encrypted.
	Seals []Seal

	// Messages is the conversation, with each message's texts joined.
	Messages []learn.Message
	// Lead is how many of Messages stand outside the API's own list, as a system prompt may.
	Lead int
	// Tools is the request's tool definitions as it sent them, or "".
	Tools string
	// Format is the JSON Schema of the answer's text: "true" if any JSON will do, and "" for prose.
	Format string

	Needs []catalogue.Capability
	Size  router.Size
	// Premium says that it asks for service at higher rates than the catalogue's.
	Premium bool
}

// A Place is a field of a request.
type Place struct {
	// Message is the index of the message that holds the field, or -1.
	Message int
	// Field is the field's name as the API defines it, never a name that the client made up.
	Field string
	// Said marks what the model reads as part of the conversation.
	Said bool
}

// A Seal is a signature or ciphertext that only the provider that made it accepts back.
type Seal struct {
	Message int
	Data    string
	// Essential marks one that stands for earlier messages, and so cannot be left out.
	Essential bool
}

// InToolLoop reports whether the request hands back the results of tool calls.
func (v *View) InToolLoop() bool {
	return len(v.Messages) > 0 && v.Messages[len(v.Messages)-1].Role == string(guard.Tool)
}

// Schemas returns the JSON Schemas that the answer has to meet: each tool's by name, and Format.
func (v *View) Schemas() (tools map[string]string, text string) {
	tools = map[string]string{}
	for _, tool := range gjson.Parse(v.Tools).Array() {
		if function := tool.Get("function"); function.Exists() {
			tool = function
		}
		tools[tool.Get("name").Str] = cmp.Or(tool.Get("parameters").Raw, tool.Get("input_schema").Raw)
	}
	return tools, v.Format
}
