package responses

import (
	"cmp"
	"slices"
	"strings"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// leastLimit is the lowest max_output_tokens that OpenAI takes.
const leastLimit = 16

// Lacks returns an error that names what the API cannot carry of a request with that output limit, if anything.
func (API) Lacks(r *hub.Request, limit int) error {
	if len(r.Stop) > 0 {
		return hub.Lost("stop sequences")
	}
	if limit > 0 && limit < leastLimit {
		return hub.Lost("an output limit below %d", leastLimit)
	}
	return nil
}

// Lower translates a request from the hub's format into a body for Encode.
func (API) Lower(r *hub.Request, _ *wire.Target) []byte {
	var input, tools []wire.Object
	for _, m := range r.Messages {
		if m.Role == guard.Assistant {
			input = append(input, lowerAssistant(m.Blocks)...)
		} else {
			input = append(input, lowerMessage(m)...)
		}
	}
	body := r.Settings().Set("input", input).Set("reasoning", wire.Object{}.Set("effort", r.Effort))
	// The client's API keeps nothing at the provider, so reasoning travels with the conversation.
	body["store"], body["include"] = false, []string{"reasoning.encrypted_content"}
	for _, tool := range r.Tools {
		function := tool.Function()
		function["type"], function["strict"] = "function", tool.Strict // Here a tool is strict unless it says otherwise.
		tools = append(tools, function)
	}
	if tools != nil {
		body.Set("tools", tools).Set("tool_choice", r.Choice)
		if r.Chosen != "" {
			body["tool_choice"] = wire.Object{"type": "function", "name": r.Chosen}
		}
	}
	if r.Format != nil {
		kind, format := r.Format.Lower()
		body["text"] = wire.Object{"format": format.Set("type", kind)}
	}
	return body.JSON()
}

func lowerMessage(m hub.Message) []wire.Object {
	var items []wire.Object
	for _, result := range hub.Only(m.Blocks, hub.Result) {
		parts := append([]hub.Block{{Text: result.ResultText()}}, hub.Only(result.Parts, hub.Image, hub.File)...)
		items = append(items, wire.Object{"type": "function_call_output", "call_id": result.ID, "output": lowerContent(parts)})
	}
	if rest := hub.Only(m.Blocks, hub.Text, hub.Image, hub.File); len(rest) > 0 || items == nil {
		items = append(items, wire.Object{"role": m.Role, "content": lowerContent(rest)})
	}
	return items
}

func lowerContent(blocks []hub.Block) any {
	if !slices.ContainsFunc(blocks, func(b hub.Block) bool { return b.Kind != hub.Text }) {
		return hub.Join(blocks, "\n\n", hub.Text)
	}
	var parts []wire.Object
	for _, b := range blocks {
		switch {
		case b.Kind == hub.Image:
			parts = append(parts, wire.Object{"type": "input_image", "image_url": b.URL, "detail": cmp.Or(b.Detail, "auto")})
		case b.Kind == hub.File && strings.HasPrefix(b.URL, "data:"):
			parts = append(parts, wire.Object{"type": "input_file", "file_data": b.URL, "filename": b.FileName()})
		case b.Kind == hub.File:
			parts = append(parts, wire.Object{"type": "input_file", "file_url": b.URL})
		case b.Text != "":
			parts = append(parts, wire.Object{"type": "input_text", "text": b.Text})
		}
	}
	return parts
}

func lowerAssistant(blocks []hub.Block) []wire.Object {
	var items []wire.Object
	for _, b := range blocks {
		switch {
		case b.Kind == hub.Text:
			items = append(items, wire.Object{"role": guard.Assistant, "content": b.Text})
		case b.Kind == hub.Call:
			items = append(items, lowerCall(&b))
		case b.Seal.Origin == hub.Encrypted && b.Seal.Data != "":
			items = append(items, wire.Object{"type": "reasoning", "summary": summaryOf(&b), "encrypted_content": b.Seal.Data})
		}
	}
	return items
}

func lowerCall(b *hub.Block) wire.Object {
	return wire.Object{"type": "function_call", "call_id": b.ID, "name": b.Name, "arguments": b.Text}
}

func summaryOf(b *hub.Block) []wire.Object {
	if b.Text == "" {
		return []wire.Object{}
	}
	return []wire.Object{partOf(hub.Reasoning, b.Text)}
}
