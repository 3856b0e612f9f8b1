// Package wire holds what the APIs that osr speaks have in common: the view
// that each request is read into, osr's own options, and errors.
package wire

import (
	"osr/catalogue"
	"osr/guard"
	"osr/router"
	"osr/router/learn"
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

	// Messages is the conversation, with each message's texts joined.
	Messages []learn.Message
	// Tools is the request's tool definitions as it sent them, or "".
	Tools string

	Needs []catalogue.Capability
	Size  router.Size
}

// A Place is a field of a request.
type Place struct {
	// Message is the index of the message that holds the field, or -1.
	Message int
	// Field is the field's name as the API defines it, never a name that the client made up.
	Field string
}

// InToolLoop reports whether the request hands back the results of tool calls.
func (v *View) InToolLoop() bool {
	return len(v.Messages) > 0 && v.Messages[len(v.Messages)-1].Role == string(guard.Tool)
}

// An Answer is what osr notes of a provider's answer while passing it on.
type Answer struct {
	ID string
	// Usage is what the provider reported, or nil.
	Usage *catalogue.Usage
	// Charged is what the provider says that it charged, or nil.
	Charged *catalogue.Money
	// OutputBytes is the size of all that was generated, for when Usage is nil.
	OutputBytes int

	// The rest describes the first choice.
	Text      string
	ToolCalls []ToolCall
	// Other says that it holds a refusal, audio or images.
	Other  bool
	Finish string
}

// A ToolCall is a model's call of a function.
type ToolCall struct{ Name, Arguments string }
