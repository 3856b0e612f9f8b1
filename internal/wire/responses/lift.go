package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// Lift translates a request that Read has accepted into the hub's format.
func (API) Lift(body string) (*hub.Request, error) {
	fields := wire.Members(wire.Parse(body))
	r := &hub.Request{}
	r.Add(guard.System, hub.Block{Text: wire.ValueOf(fields, "instructions").Str})
	for _, field := range fields {
		if field.Value.Type == gjson.Null {
			continue
		}
		if err := liftField(r, field.Name, field.Value); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func liftField(r *hub.Request, name string, value gjson.Result) error {
	switch name {
	case "input":
		return liftInput(r, value)
	case "tools":
		for _, tool := range wire.Items(value) {
			if err := r.LiftFunction(tool, tool); err != nil {
				return err
			}
		}
	case "tool_choice":
		return r.LiftChoice(value, value.Get("name").Str)
	case "text":
		return r.LiftFormat(value.Get("format.type").Str, value.Get("format"))
	case "reasoning":
		r.Effort = value.Get("effort").Str
	case "previous_response_id", "prompt":
		return hub.Lost("the field %q", name)
	case "include":
		if slices.ContainsFunc(wire.Items(value), func(v gjson.Result) bool { return strings.HasSuffix(v.Str, ".logprobs") }) {
			return hub.Lost("logprobs")
		}
	default:
		r.LiftSetting(name, value)
	}
	return nil
}

func liftInput(r *hub.Request, input gjson.Result) error {
	if input.Type == gjson.String {
		r.Add(guard.User, hub.Block{Text: input.Str})
	}
	for i, item := range wire.Items(input) {
		blocks, err := liftItem(i, item, false)
		if err != nil {
			return err
		}
		role := roleOf(item)
		if role == guard.Tool {
			role = guard.User
		}
		r.Add(role, blocks...)
	}
	return nil
}

// liftItem lifts an item of the input, or of the output. To a model that reads on, a refusal is text like any other.
func liftItem(index int, item gjson.Result, isOutput bool) ([]hub.Block, error) {
	switch kind := kindOf(item); kind {
	case "message":
		return liftContent(item.Get("content"), isOutput)
	case "function_call":
		return []hub.Block{{Kind: hub.Call, ID: item.Get("call_id").Str, Name: item.Get("name").Str, Text: item.Get("arguments").Str}}, nil
	case "function_call_output":
		parts, err := liftContent(item.Get("output"), false)
		return []hub.Block{{Kind: hub.Result, ID: item.Get("call_id").Str, Parts: parts}}, err
	case "reasoning":
		var texts []string
		for _, part := range append(wire.Items(item.Get("summary")), wire.Items(item.Get("content"))...) {
			texts = append(texts, part.Get("text").Str)
		}
		seal := hub.Unwrap(item.Get("encrypted_content").Str, hub.Encrypted)
		return []hub.Block{{Kind: hub.Reasoning, Text: strings.Join(texts, "\n\n"), Seal: seal, From: index}}, nil
	default:
		return nil, hub.Lost("an item of type %.40q", kind)
	}
}

func liftContent(content gjson.Result, isOutput bool) ([]hub.Block, error) {
	if content.Type == gjson.String {
		return []hub.Block{{Text: content.Str}}, nil
	}
	var blocks []hub.Block
	for _, part := range wire.Items(content) {
		var b hub.Block
		switch kind := part.Get("type").Str; {
		case strings.HasSuffix(kind, "text"):
			b.Text = part.Get("text").Str
		case kind == "refusal":
			b.Text = part.Get("refusal").Str
			if isOutput {
				b.Kind = hub.Refusal
			}
		case part.Get("file_id").Str != "":
			return nil, hub.Lost("a file_id")
		case kind == "input_image":
			b.Kind = hub.Image
			b.URL = part.Get("image_url").Str
			b.Detail = part.Get("detail").Str
		case kind == "input_file":
			b.Kind, b.Name = hub.File, part.Get("filename").Str
			b.URL = cmp.Or(part.Get("file_url").Str, hub.AsDataURL(part.Get("file_data").Str))
		default:
			return nil, hub.Lost("content of type %.40q", kind)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}
