package messages

import (
	"cmp"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// Lift translates a request that Read has accepted into the hub's format.
func (API) Lift(body string) (*hub.Request, error) {
	fields := wire.Members(wire.Parse(body))
	r := &hub.Request{Effort: liftEffort(wire.ValueOf(fields, "thinking"), wire.ValueOf(fields, "output_config"))}
	system, err := liftContent(0, wire.ValueOf(fields, "system"))
	if err != nil {
		return nil, err
	}
	r.Add(guard.System, system...)
	for _, field := range fields {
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
			blocks, err := liftContent(i, message.Get("content"))
			if err != nil {
				return err
			}
			r.Add(guard.Role(message.Get("role").Str), blocks...)
		}
	case "tools":
		for _, tool := range wire.Items(value) {
			if kind := tool.Get("type").Str; kind != "" && kind != "custom" {
				return hub.Lost("the tool of type %.40q", kind)
			}
			r.Tools = append(r.Tools, hub.Tool{
				Name: tool.Get("name").Str, Description: tool.Get("description").Str, Schema: tool.Get("input_schema"), Strict: tool.Get("strict").Bool(),
			})
		}
	case "tool_choice":
		r.Choice = map[string]string{"auto": "auto", "none": "none", "any": "required", "tool": "required"}[value.Get("type").Str]
		r.Chosen, r.Serial = value.Get("name").Str, value.Get("disable_parallel_tool_use").Bool()
	case "output_config", "output_format":
		if schema := formatOf(name, value).Get("schema"); schema.IsObject() {
			r.Format = &hub.Format{Schema: schema, Strict: requiresAll(schema)}
		}
	case "stop_sequences":
		for _, stop := range wire.Items(value) {
			r.Stop = append(r.Stop, stop.Str)
		}
	case "mcp_servers", "container":
		if value.Type != gjson.Null && value.Raw != "[]" {
			return hub.Lost("the field %q", name)
		}
	default:
		r.LiftSetting(name, value)
	}
	return nil
}

// requiresAll reports whether every property, at any depth, is required and no other allowed.
// OpenAI refuses to be strict about any other schema.
func requiresAll(schema gjson.Result) bool {
	all := true
	if schema.Get("type").Str == "object" {
		all = len(wire.Members(schema.Get("properties"))) == len(wire.Items(schema.Get("required"))) &&
			schema.Get("additionalProperties").Type == gjson.False
	}
	schema.ForEach(func(_, inner gjson.Result) bool {
		all = all && (inner.Type != gjson.JSON || requiresAll(inner))
		return all
	})
	return all
}

func liftEffort(thinking, config gjson.Result) string {
	budget := int(thinking.Get("budget_tokens").Int())
	switch effort := config.Get("effort").Str; {
	case effort == "low" || effort == "medium":
		return effort
	case effort != "" || budget >= highBudget:
		return "high"
	case budget >= mediumBudget:
		return "medium"
	case budget > 0:
		return "low"
	}
	return ""
}

// liftContent lifts the content of the message with that index.
func liftContent(index int, content gjson.Result) ([]hub.Block, error) {
	if content.Type == gjson.String {
		return []hub.Block{{Text: content.Str}}, nil
	}
	var all []hub.Block
	for _, block := range wire.Items(content) {
		blocks, err := liftBlock(index, block)
		if err != nil {
			return nil, err
		}
		all = append(all, blocks...)
	}
	return all, nil
}

func liftBlock(index int, block gjson.Result) (_ []hub.Block, err error) {
	b := hub.Block{From: index}
	switch kind := block.Get("type").Str; kind {
	case "text":
		b.Text = block.Get("text").Str
	case "thinking":
		b.Kind = hub.Reasoning
		b.Text = block.Get("thinking").Str
		b.Seal = hub.Unwrap(block.Get("signature").Str, hub.Thinking)
	case "redacted_thinking":
		b.Kind, b.Seal = hub.Reasoning, hub.Unwrap(block.Get("data").Str, hub.Redacted)
	case "tool_use":
		b.Kind = hub.Call
		b.ID = block.Get("id").Str
		b.Name = block.Get("name").Str
		b.Text = cmp.Or(block.Get("input").Raw, "{}")
	case "tool_result":
		b.Kind = hub.Result
		b.ID = block.Get("tool_use_id").Str
		b.Failed = block.Get("is_error").Bool()
		b.Parts, err = liftContent(index, block.Get("content"))
	case "image", "document":
		return liftSource(kind, block)
	default:
		err = hub.Lost("content of type %.40q", kind)
	}
	return []hub.Block{b}, err
}

func liftSource(kind string, block gjson.Result) ([]hub.Block, error) {
	b := hub.Block{Kind: hub.Image}
	if kind == "document" {
		b.Kind, b.Name = hub.File, block.Get("title").Str
	}
	if block.Get("citations.enabled").Bool() {
		return nil, hub.Lost("citations")
	}
	switch source := block.Get("source"); source.Get("type").Str {
	case "base64":
		b.URL = "data:" + source.Get("media_type").Str + ";base64," + source.Get("data").Str
	case "url":
		b.URL = source.Get("url").Str
	case "text":
		return []hub.Block{{Text: b.Name}, {Text: block.Get("context").Str}, {Text: source.Get("data").Str}}, nil
	case "content":
		return liftContent(0, source.Get("content"))
	default:
		return nil, hub.Lost("a source of type %.40q", source.Get("type").Str)
	}
	return []hub.Block{b}, nil
}
