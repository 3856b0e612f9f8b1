package hub

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// This file holds what OpenAI's two APIs spell alike.

// LiftSetting takes in a top-level field if it is one of the settings that need no translation.
func (r *Request) LiftSetting(name string, value gjson.Result) {
	switch name {
	case "stream":
		r.Stream = value.Bool()
	case "temperature":
		r.Temperature = value
	case "top_p":
		r.TopP = value
	case "parallel_tool_calls":
		r.Serial = value.Type == gjson.False
	}
}

// Settings returns a body with the fields that LiftSetting reads.
func (r *Request) Settings() wire.Object {
	body := wire.Object{}.Set("stream", r.Stream).Set("temperature", r.Temperature).Set("top_p", r.TopP)
	if r.Serial && len(r.Tools) > 0 {
		body["parallel_tool_calls"] = false
	}
	return body
}

// LiftFunction takes in a tool, given the object that defines its function.
func (r *Request) LiftFunction(tool, function gjson.Result) error {
	if kind := tool.Get("type").Str; kind != "function" && kind != "" {
		return Lost("the tool of type %.40q", kind)
	}
	r.Tools = append(r.Tools, Tool{
		Name: function.Get("name").Str, Description: function.Get("description").Str,
		Schema: function.Get("parameters"), Strict: function.Get("strict").Bool(), Cache: tool.Get("cache_control"),
	})
	return nil
}

// Function returns the object that LiftFunction reads.
func (t *Tool) Function() wire.Object {
	return wire.Object{"name": t.Name, "parameters": t.ObjectSchema()}.Set("description", t.Description).Set("strict", t.Strict)
}

// LiftChoice takes in a tool_choice, given the name of the function that it names, if it does.
func (r *Request) LiftChoice(choice gjson.Result, name string) error {
	switch {
	case choice.Str == "auto" || choice.Str == "none" || choice.Str == "required":
		r.Choice = choice.Str
	case choice.Get("type").Str == "function" && name != "":
		r.Choice, r.Chosen = "required", name
	default:
		return Lost("a tool_choice of type %.40q", cmp.Or(choice.Str, choice.Get("type").Str))
	}
	return nil
}

// LiftFormat takes in a type of output, given the object that defines its schema.
func (r *Request) LiftFormat(kind string, definition gjson.Result) error {
	switch kind {
	case "", "text":
	case "json_object", "json_schema":
		r.Format = &Format{
			Name: definition.Get("name").Str, Description: definition.Get("description").Str,
			Schema: definition.Get("schema"), Strict: definition.Get("strict").Bool(),
		}
	default:
		return Lost("an output format of type %.40q", kind)
	}
	return nil
}

// Lower returns what LiftFormat reads.
func (f *Format) Lower() (kind string, definition wire.Object) {
	if f.Schema.Type == gjson.Null {
		return "json_object", wire.Object{}
	}
	return "json_schema", wire.Object{"name": cmp.Or(f.Name, "answer")}.Set("description", f.Description).Set("schema", f.Schema).Set("strict", f.Strict)
}

// AsDataURL completes a file's data that is bare base64. PDF is the one type that every API takes.
func AsDataURL(data string) string {
	if strings.HasPrefix(data, "data:") {
		return data
	}
	return "data:application/pdf;base64," + data
}

// FileName returns the name of a file, without which OpenAI refuses it.
func (b *Block) FileName() string { return cmp.Or(b.Name, "document.pdf") }

// OpenAIUsage writes the usage that wire.Answer.ReadUsage reads.
func (a *Answer) OpenAIUsage(in, out string) wire.Object {
	u := a.Usage
	return wire.Object{
		in + "_tokens": u.Input, out + "_tokens": u.Output, "total_tokens": u.Input + u.Output,
		in + "_tokens_details":  wire.Object{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
		out + "_tokens_details": wire.Object{"reasoning_tokens": a.ReasoningTokens},
	}
}
