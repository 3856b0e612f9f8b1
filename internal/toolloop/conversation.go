// Package toolloop does the JSON of a chat completion in which osr runs tools:
// it writes the request of each step, and makes one answer of the steps' answers.
package toolloop

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/toolbox"
	"osr/internal/wire"
)

const (
	// Prefix keeps osr's tools apart from the client's, which often has a read or a grep of its own.
	Prefix = "osr_"
	// onPremMark starts the id of a call that is handed to the client by a loop that has read on-premises text.
	onPremMark = "onprem_"
)

// A Conversation is a client's request, with the steps that osr has added to it.
type Conversation struct {
	// rest is the request without its messages.
	rest     string
	messages []string
	// theirs and ours are the definitions of the client's tools, and of those that osr adds.
	theirs, ours []string
	names        []string
}

// Obstacle names the field, if any, with which a request cannot be answered by a loop.
func Obstacle(r *wire.Request) string {
	if r.Size.Answers > 1 {
		return "n"
	}
	if gjson.Get(r.Body, "functions").IsArray() {
		return "functions"
	}
	return ""
}

// LeavesNoChoice reports whether a request's tool_choice rules out osr's tools.
func LeavesNoChoice(r *wire.Request) bool {
	choice := gjson.Get(r.Body, "tool_choice")
	return choice.Str == "none" || choice.IsObject() && !strings.HasPrefix(choice.Get("function.name").Str, Prefix)
}

// New adds tools to a chat completion that has been read. A tool of the client's keeps its name.
func New(r *wire.Request, tools []toolbox.Definition) *Conversation {
	c := &Conversation{rest: wire.Remove(r.Body, "messages")}
	for _, message := range wire.Items(gjson.Get(r.Body, "messages")) {
		c.messages = append(c.messages, message.Raw)
	}
	for _, tool := range wire.Items(gjson.Parse(r.Tools)) {
		c.theirs = append(c.theirs, tool.Raw)
	}
	taken, _ := r.Schemas()
	for _, d := range tools {
		name := Prefix + d.Name
		if _, isTaken := taken[name]; !isTaken {
			function := wire.Object{"name": name, "description": d.Description, "parameters": d.Schema()}
			c.names = append(c.names, name)
			c.ours = append(c.ours, string(wire.Object{"type": "function", "function": function}.JSON()))
		}
	}
	return c
}

// WasOnPrem reports whether a chat completion answers calls from a loop that had read on-premises text.
func WasOnPrem(r *wire.Request) bool {
	for i, place := range r.Places {
		if place.Field == "tool_call_id" && strings.HasPrefix(gjson.Get("{"+r.Texts[i].Content+"}", place.Field).Str, onPremMark) {
			return true
		}
	}
	return false
}

// ReplaceResults hands each text of the client's tools' results to replace, and puts in its place what that returns.
func (c *Conversation) ReplaceResults(replace func(text string) string) {
	for i, message := range c.messages {
		if gjson.Get(message, "role").Str != "tool" {
			continue
		}
		paths := []string{"content"}
		for part := range wire.Items(gjson.Get(message, "content")) {
			paths = append(paths, "content."+strconv.Itoa(part)+".text")
		}
		for _, path := range paths {
			text := gjson.Get(message, path).Str
			if replaced := replace(text); replaced != text {
				c.messages[i] = wire.SetString(c.messages[i], path, replaced)
			}
		}
	}
}

// Request returns the body of the next step. At the last, the model can no longer call osr's tools.
func (c *Conversation) Request(last bool) []byte {
	body, tools := c.rest, slices.Concat(c.theirs, c.ours)
	if last && c.theirs != nil {
		tools = c.theirs
	} else if last {
		// Some providers refuse a history of calls without the tools' definitions.
		body = wire.SetString(body, "tool_choice", "none")
	}
	return []byte(wire.SetRaw(wire.SetRaw(body, "tools", wire.Array(tools)), "messages", wire.Array(c.messages)))
}

// A Call is a model's call of one of osr's tools.
type Call struct{ ID, Name, Arguments string }

// Sort returns a message's calls of osr's tools, and those that are the client's to run.
func (c *Conversation) Sort(message string) (ours []Call, theirs []string) {
	for _, call := range wire.Items(gjson.Get(message, "tool_calls")) {
		// A client without tools could do nothing with a call of one that the model made up.
		if name := call.Get("function.name").Str; slices.Contains(c.names, name) || c.theirs == nil {
			ours = append(ours, Call{call.Get("id").Str, strings.TrimPrefix(name, Prefix), call.Get("function.arguments").String()})
		} else {
			theirs = append(theirs, call.Raw)
		}
	}
	return ours, theirs
}

// Add appends a message that called only osr's tools, and the result of each call.
func (c *Conversation) Add(message string, calls []Call, results []string) {
	var replies []string
	for i, call := range calls {
		path := "tool_calls." + strconv.Itoa(i)
		if call.ID == "" {
			call.ID = "call_" + rand.Text()
			message = wire.SetString(message, path+".id", call.ID)
		}
		if !gjson.Parse(call.Arguments).IsObject() || !gjson.Valid(call.Arguments) {
			// Its result says what was wrong. Many providers would refuse the call in a history.
			message = wire.SetString(message, path+".function.arguments", "{}")
		}
		replies = append(replies, string(wire.Object{"role": "tool", "tool_call_id": call.ID, "content": results[i]}.JSON()))
	}
	c.messages = append(append(c.messages, message), replies...)
	// A demand for one of osr's tools has been met. One for any of the client's still stands.
	if c.theirs == nil || gjson.Get(c.rest, "tool_choice").IsObject() {
		c.rest = wire.Remove(c.rest, "tool_choice")
	}
}
