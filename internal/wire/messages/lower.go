package messages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

const (
	// The budgets for thinking that efforts stand for, and the least that the API takes.
	leastBudget, lowBudget, mediumBudget, highBudget = 1024, 2048, 8192, 16384
	// leastCached is about the size, in bytes, of the shortest prefix that Anthropic caches.
	leastCached = 4096
)

var (
	// thinksOnBudget matches the models up to Claude 4.5. Later ones are told an effort.
	thinksOnBudget = regexp.MustCompile(`claude-(3|(opus|sonnet|haiku)-4([-.][015])?($|[-@]\d{8}))`)
	notInID        = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
)

// Lacks returns an error that names what the API cannot carry of a request, if anything.
func (API) Lacks(r *hub.Request, _ int) error {
	if r.Format == nil {
		return nil
	}
	if r.Format.Schema.Type == gjson.Null {
		return hub.Lost(`the output format "json_object", which has no schema`)
	}
	if _, ok := enforceable(r.Format.Schema); !ok {
		return hub.Lost("a json_schema with additionalProperties")
	}
	return nil
}

// Lower translates a request from the hub's format into a body for Encode.
func (API) Lower(r *hub.Request, t *wire.Target) []byte {
	var system, messages, tools []wire.Object
	for _, m := range r.Messages {
		// Results of tools have to come first in their message.
		blocks := lowerBlocks(append(hub.Only(m.Blocks, hub.Result), hub.Only(m.Blocks, hub.Reasoning, hub.Text, hub.Image, hub.File, hub.Call)...))
		switch {
		case len(blocks) == 0:
		case m.Role == guard.System && messages == nil:
			system = append(system, blocks...)
		case m.Role == guard.System: // Not every model takes one later, and at the top it would lose its place.
			messages = append(messages, wire.Object{"role": guard.User, "content": blocks})
		default:
			messages = append(messages, wire.Object{"role": m.Role, "content": blocks})
		}
	}
	if messages == nil { // Other APIs answer a lone system prompt.
		system, messages = nil, []wire.Object{{"role": guard.User, "content": system}}
	}
	for _, tool := range r.Tools {
		tools = append(tools, lowerTool(&tool))
	}
	markCache(r, tools, system, messages)

	body := wire.Object{"messages": messages}.Set("system", system).Set("tools", tools).Set("tool_choice", lowerChoice(r)).Set("stream", r.Stream)
	if len(r.Stop) > 0 {
		body["stop_sequences"] = r.Stop
	}
	config := wire.Object{}
	if r.Format != nil {
		schema, _ := enforceable(r.Format.Schema) // Lacks has checked it.
		config["format"] = wire.Object{"type": "json_schema", "schema": schema}
	}
	switch thinking, effort := lowerEffort(r, t); {
	case thinking != "": // It goes with no other setting for sampling.
		body["thinking"] = json.RawMessage(thinking)
		config.Set("effort", effort)
	case r.Temperature.Type == gjson.Number: // It ends at 1 here, and newer models take it or top_p, not both.
		body["temperature"] = min(r.Temperature.Num, 1)
	default:
		body.Set("top_p", r.TopP)
	}
	return body.Set("output_config", config).JSON()
}

func lowerTool(tool *hub.Tool) wire.Object {
	lowered := wire.Object{"name": tool.Name, "input_schema": tool.ObjectSchema()}.Set("description", tool.Description).Set("cache_control", tool.Cache)
	if tool.Strict {
		if schema, ok := enforceable(gjson.ParseBytes(tool.ObjectSchema())); ok {
			lowered["input_schema"], lowered["strict"] = schema, true
		}
	}
	return lowered
}

func lowerBlocks(blocks []hub.Block) []wire.Object {
	var all []wire.Object
	for _, b := range blocks {
		if block := lowerBlock(&b); block != nil {
			all = append(all, block.Set("cache_control", b.Cache))
		}
	}
	return all
}

// lowerBlock returns nil for what the API would refuse and the model does not need.
func lowerBlock(b *hub.Block) wire.Object {
	switch {
	case b.Kind == hub.Text && !isBlank(b.Text):
		return wire.Object{"type": "text", "text": b.Text}
	case b.Kind == hub.Image:
		return wire.Object{"type": "image", "source": lowerSource(b.URL)}
	case b.Kind == hub.File:
		return wire.Object{"type": "document", "source": lowerSource(b.URL)}.Set("title", b.Name)
	case b.Kind == hub.Call:
		input, _ := inputOf(b) // Broken arguments have had their error as the result.
		return wire.Object{"type": "tool_use", "id": safeID(b.ID), "name": b.Name, "input": input}
	case b.Kind == hub.Result:
		return wire.Object{"type": "tool_result", "tool_use_id": safeID(b.ID)}.
			Set("content", lowerBlocks(b.Parts)).Set("is_error", b.Failed)
	case b.Seal.Origin == hub.Thinking && b.Seal.Data != "":
		return wire.Object{"type": "thinking", "thinking": b.Text, "signature": b.Seal.Data}
	case b.Seal.Origin == hub.Redacted:
		return wire.Object{"type": "redacted_thinking", "data": b.Seal.Data}
	}
	return nil
}

// The API refuses blank text, and ids with other characters than these, even in what a client hands back of an answer.
func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
func safeID(id string) string  { return notInID.ReplaceAllString(id, "_") }

// inputOf returns a call's arguments, or an empty object and false if they are no object.
func inputOf(call *hub.Block) (json.RawMessage, bool) {
	if json.Valid([]byte(call.Text)) && gjson.Parse(call.Text).IsObject() {
		return json.RawMessage(call.Text), true
	}
	return json.RawMessage("{}"), false
}

func lowerSource(url string) wire.Object {
	if header, data, isBase64 := strings.Cut(url, ";base64,"); isBase64 && strings.HasPrefix(header, "data:") {
		mediaType, _, _ := strings.Cut(strings.TrimPrefix(header, "data:"), ";")
		return wire.Object{"type": "base64", "media_type": mediaType, "data": data}
	}
	return wire.Object{"type": "url", "url": url}
}

func lowerChoice(r *hub.Request) wire.Object {
	switch {
	case len(r.Tools) == 0 || r.Choice == "" && !r.Serial:
		return nil
	case r.Choice == "none":
		return wire.Object{"type": "none"}
	case r.Chosen != "":
		return wire.Object{"type": "tool", "name": r.Chosen}.Set("disable_parallel_tool_use", r.Serial)
	case r.Choice == "required":
		return wire.Object{"type": "any"}.Set("disable_parallel_tool_use", r.Serial)
	}
	return wire.Object{"type": "auto"}.Set("disable_parallel_tool_use", r.Serial)
}

// lowerEffort returns the JSON of the field "thinking", or "", and the effort that goes with it.
func lowerEffort(r *hub.Request, t *wire.Target) (thinking, effort string) {
	switch {
	case r.Effort == "" || r.Effort == "none" || r.Choice == "required": // A forced tool call leaves no room to think.
		return "", ""
	case !thinksOnBudget.MatchString(t.Model):
		return `{"type":"adaptive"}`, strings.Replace(r.Effort, "minimal", "low", 1)
	}
	if n := len(r.Messages); n > 1 && len(hub.Only(r.Messages[n-2].Blocks, hub.Call)) > 0 {
		// It cannot start in the middle of a tool loop, nor go on if the client has dropped it.
		if !slices.ContainsFunc(r.Messages[n-2].Blocks, func(b hub.Block) bool { return b.Kind == hub.Reasoning && lowerBlock(&b) != nil }) {
			return "", ""
		}
	}
	return budgeted(cmp.Or(map[string]int{"minimal": leastBudget, "low": lowBudget, "medium": mediumBudget}[r.Effort], highBudget), t.Limit), ""
}

// budgeted returns thinking that leaves half of the limit for the answer, or "" if that is too little.
func budgeted(budget, limit int) string {
	budget = min(budget, limit/2)
	if budget < leastBudget {
		return ""
	}
	return fmt.Sprintf(`{"type":"enabled","budget_tokens":%d}`, budget)
}

// markCache does for a client of OpenAI's APIs what it is used to: unless it has set marks
// of its own, what the next request is likely to repeat is cached. A write costs extra, so a lone question is not.
func markCache(r *hub.Request, tools, system, messages []wire.Object) {
	if r.Holds(func(b hub.Block) bool { return b.Cache.Exists() }) || slices.ContainsFunc(r.Tools, func(t hub.Tool) bool { return t.Cache.Exists() }) {
		return
	}
	mark := func(blocks []wire.Object, size int) {
		if n := len(blocks); n > 0 && size >= leastCached && blocks[n-1]["type"] != "thinking" && blocks[n-1]["type"] != "redacted_thinking" {
			blocks[n-1]["cache_control"] = wire.Object{"type": "ephemeral"}
		}
	}
	preamble, conversation := 0, 0
	for _, tool := range r.Tools {
		preamble += len(tool.Description) + len(tool.Schema.Raw)
	}
	for _, m := range r.Messages {
		for _, b := range m.Blocks {
			if m.Role == guard.System {
				preamble += len(b.Text)
			} else {
				conversation += len(b.Text) + len(b.URL) + len(b.ResultText())
			}
		}
	}
	mark(slices.Concat(tools, system), preamble)
	if last, _ := messages[len(messages)-1]["content"].([]wire.Object); len(messages) > 1 || len(tools) > 0 {
		mark(last, preamble+conversation)
	}
}
