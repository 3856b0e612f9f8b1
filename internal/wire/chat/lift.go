package chat

import (
	"cmp"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// Lift translates a request that Read has accepted into the hub's format.
func (API) Lift(body string) (*hub.Request, error) {
	r := &hub.Request{}
	for _, field := range wire.Members(wire.Parse(body)) {
		if field.Value.Type == gjson.Null {
			continue
		}
		if IsEssential(field) {
			return nil, hub.Lost("the field %q", field.Name)
		}
		if err := liftField(r, field.Name, field.Value); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func liftField(r *hub.Request, name string, value gjson.Result) error {
	switch name {
	case "messages":
		for i, message := range wire.Items(value) {
			if err := liftMessage(r, i, message); err != nil {
				return err
			}
		}
	case "tools":
		for _, tool := range wire.Items(value) {
			if err := r.LiftFunction(tool, tool.Get("function")); err != nil {
				return err
			}
		}
	case "tool_choice":
		return r.LiftChoice(value, value.Get("function.name").Str)
	case "response_format":
		return r.LiftFormat(value.Get("type").Str, value.Get("json_schema"))
	case "reasoning_effort":
		r.Effort = value.Str
	case "stop":
		for _, stop := range value.Array() {
			r.Stop = append(r.Stop, stop.Str)
		}
	default:
		r.LiftSetting(name, value)
	}
	return nil
}

// IsEssential reports whether a field asks for something that only this API has, and without which the answer would be another.
func IsEssential(field wire.Member) bool {
	switch value := field.Value; field.Name {
	case "n":
		return value.Num > 1
	case "logprobs":
		return value.Bool()
	case "logit_bias":
		return len(wire.Members(value)) > 0
	case "modalities":
		return wantsAudio(value)
	case "functions", "web_search_options", "plugins":
		return value.Type != gjson.Null
	}
	return false
}

func liftMessage(r *hub.Request, index int, message gjson.Result) error {
	if message.Get("role").Str == "function" || message.Get("function_call").IsObject() || message.Get("audio").IsObject() {
		return hub.Lost("the function_call or audio of messages[%d]", index)
	}
	content, err := liftContent(message.Get("content"))
	if err != nil {
		return err
	}
	role := roleOf(message.Get("role").Str)
	if role == guard.Tool {
		result := hub.Block{Kind: hub.Result, ID: message.Get("tool_call_id").Str, Parts: content, Cache: message.Get("cache_control")}
		r.Add(guard.User, result)
		return nil
	}
	for _, detail := range wire.Items(message.Get("reasoning_details")) {
		if seal := detail.Get("signature").Str; hub.IsOurs(seal) {
			r.Add(role, hub.Block{Kind: hub.Reasoning, Text: detail.Get("text").Str, Seal: hub.Unwrap(seal, ""), From: index})
		}
	}
	if cache := message.Get("cache_control"); cache.Exists() && len(content) > 0 {
		content[len(content)-1].Cache = cache
	}
	r.Add(role, append(content, hub.Block{Text: message.Get("refusal").Str})...)
	for _, call := range wire.Items(message.Get("tool_calls")) {
		if !call.Get("function").IsObject() {
			return hub.Lost("a tool call of type %.40q", call.Get("type").Str)
		}
		r.Add(role, liftCall(call))
	}
	return nil
}

func liftCall(call gjson.Result) hub.Block {
	return hub.Block{Kind: hub.Call, ID: call.Get("id").Str, Name: call.Get("function.name").Str, Text: call.Get("function.arguments").String()}
}

func liftContent(content gjson.Result) ([]hub.Block, error) {
	if content.Type == gjson.String {
		return []hub.Block{{Text: content.Str}}, nil
	}
	var blocks []hub.Block
	for _, part := range wire.Items(content) {
		block := hub.Block{Cache: part.Get("cache_control")}
		switch kind, file := part.Get("type").Str, part.Get("file"); {
		case kind == "text" || kind == "refusal":
			block.Text = part.Get(kind).Str
		case kind == "image_url":
			image := part.Get(kind)
			block.Kind = hub.Image
			block.URL = cmp.Or(image.Str, image.Get("url").Str)
			block.Detail = image.Get("detail").Str
		case kind == "file" && file.Get("file_data").Str != "":
			block.Kind = hub.File
			block.URL = hub.AsDataURL(file.Get("file_data").Str)
			block.Name = file.Get("filename").Str
		case kind == "file":
			return nil, hub.Lost("a file_id")
		default:
			return nil, hub.Lost("content of type %.40q", kind)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// LiftAnswer translates a whole answer that ReadAnswer has accepted.
func (API) LiftAnswer(root gjson.Result, into *hub.Assembler) {
	into.Model = root.Get("model").Str
	liftDelta(root.Get("choices.0.message"), into, false)
}

// LiftEvent translates a chunk that a stream has let through, and in which every tool call therefore has its index.
func (API) LiftEvent(chunk gjson.Result, into *hub.Assembler) error {
	if into.Model == "" {
		into.Model = chunk.Get("model").Str
	}
	liftDelta(chunk.Get("choices.0.delta"), into, true)
	return nil
}

func liftDelta(delta gjson.Result, into *hub.Assembler, isIndexed bool) {
	seal := func(origin hub.Origin, data string) {
		into.Add(0, hub.Block{Kind: hub.Reasoning, Seal: hub.Seal{Origin: origin, Data: data}})
		into.Done(0, hub.Reasoning)
	}
	reasoning := cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str)
	into.Add(0, hub.Block{Kind: hub.Reasoning, Text: reasoning, Seal: hub.Seal{Origin: hub.Plain}})
	for _, detail := range wire.Items(delta.Get("reasoning_details")) {
		if len(sealsIn(detail)) > 0 {
			seal(hub.Detail, wire.Remove(detail.Raw, "text"))
		}
	}
	content := delta.Get("content")
	into.Add(0, hub.Block{Text: content.Str})
	for _, part := range wire.Items(content) { // As Mistral's reasoning models send it.
		into.Add(0, hub.Block{Text: part.Get("text").Str})
	}
	into.Add(0, hub.Block{Kind: hub.Refusal, Text: delta.Get("refusal").Str})
	for i, call := range wire.Items(delta.Get("tool_calls")) {
		if signature := call.Get(thoughtPath).Str; signature != "" {
			seal(hub.Thought, signature)
		}
		if isIndexed {
			i = int(call.Get("index").Int())
		}
		into.Add(i, liftCall(call))
	}
}
