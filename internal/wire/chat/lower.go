package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// mostStops is how many stop sequences OpenAI takes.
const mostStops = 4

// Lacks returns an error that names what the API cannot carry of a request, if anything.
func (API) Lacks(r *hub.Request, _ int) error {
	if len(r.Stop) > mostStops {
		return hub.Lost("more than %d stop sequences", mostStops)
	}
	if r.Holds(func(b hub.Block) bool { return b.Kind == hub.File && !strings.HasPrefix(b.URL, "data:") }) {
		return hub.Lost("a file given by its URL")
	}
	return nil
}

// Lower translates a request from the hub's format into a body for Encode.
func (API) Lower(r *hub.Request, _ *wire.Target) []byte {
	var messages, tools []wire.Object
	for _, m := range r.Messages {
		if m.Role == guard.Assistant {
			messages = append(messages, lowerAssistant(m.Blocks)...)
		} else {
			messages = append(messages, lowerMessage(m)...)
		}
	}
	body := r.Settings().Set("messages", messages).Set("reasoning_effort", r.Effort)
	if len(r.Stop) > 0 {
		body["stop"] = r.Stop
	}
	for _, tool := range r.Tools {
		tools = append(tools, wire.Object{"type": "function", "function": tool.Function()})
	}
	if tools != nil {
		body.Set("tools", tools).Set("tool_choice", r.Choice)
		if r.Chosen != "" {
			body["tool_choice"] = wire.Object{"type": "function", "function": wire.Object{"name": r.Chosen}}
		}
	}
	if r.Format != nil {
		kind, definition := r.Format.Lower()
		body["response_format"] = wire.Object{"type": kind}.Set("json_schema", definition)
	}
	return body.JSON()
}

// lowerMessage puts the results of tools first, as the API demands. They can hold only text, so their images follow as the user's.
func lowerMessage(m hub.Message) []wire.Object {
	var messages []wire.Object
	var rest []hub.Block
	for _, result := range hub.Only(m.Blocks, hub.Result) {
		messages = append(messages, wire.Object{"role": "tool", "tool_call_id": result.ID, "content": result.ResultText()})
		rest = append(rest, hub.Only(result.Parts, hub.Image, hub.File)...)
	}
	rest = append(rest, hub.Only(m.Blocks, hub.Text, hub.Image, hub.File)...)
	if len(rest) == 0 && messages != nil {
		return messages
	}
	// Every server takes a string, and not every one a list.
	if !slices.ContainsFunc(rest, func(b hub.Block) bool { return b.Kind != hub.Text }) {
		return append(messages, wire.Object{"role": m.Role, "content": hub.Join(rest, "\n\n", hub.Text)})
	}
	var parts []wire.Object
	for _, b := range rest {
		switch b.Kind {
		case hub.Image:
			parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": b.URL}.Set("detail", b.Detail)})
		case hub.File:
			parts = append(parts, wire.Object{"type": "file", "file": wire.Object{"file_data": b.URL, "filename": b.FileName()}})
		default:
			parts = append(parts, wire.Object{"type": "text", "text": b.Text})
		}
	}
	return append(messages, wire.Object{"role": m.Role, "content": parts})
}

func lowerAssistant(blocks []hub.Block) []wire.Object {
	message := assistantMessage(blocks, "\n\n")
	calls, _ := message["tool_calls"].([]wire.Object)
	if message["content"] == nil && calls == nil {
		return nil
	}
	var details []json.RawMessage
	var plain []hub.Block
	for _, b := range hub.Only(blocks, hub.Reasoning) {
		switch detail := b.Seal.Data; {
		case b.Seal.Origin == hub.Plain:
			plain = append(plain, b)
		case b.Seal.Origin == hub.Thought && calls != nil && calls[0]["extra_content"] == nil:
			calls[0]["extra_content"] = wire.Object{"google": wire.Object{"thought_signature": b.Seal.Data}}
		case b.Seal.Origin == hub.Detail && gjson.Valid(detail):
			if gjson.Get(detail, "signature").Exists() {
				detail = wire.SetString(detail, "text", b.Text)
			}
			details = append(details, json.RawMessage(detail))
		}
	}
	if details != nil {
		message["reasoning_details"] = details
	}
	return []wire.Object{message.Set("reasoning_content", hub.Join(plain, "", hub.Reasoning))}
}

// assistantMessage returns the text and the calls of a message.
func assistantMessage(blocks []hub.Block, separator string) wire.Object {
	var calls []wire.Object
	for _, call := range hub.Only(blocks, hub.Call) {
		calls = append(calls, lowerCall(&call))
	}
	return wire.Object{"role": "assistant", "content": nil}.Set("content", hub.Join(blocks, separator, hub.Text)).Set("tool_calls", calls)
}

func lowerCall(call *hub.Block) wire.Object {
	return wire.Object{"id": call.ID, "type": "function", "function": wire.Object{"name": call.Name, "arguments": call.Text}}
}
