// Package responses speaks OpenAI's Responses API.
package responses

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// API reads, writes and translates responses.
type API struct{}

var shape = wire.Shape{
	API: wire.Responses, List: "input",
	Prompt:   []string{"tools", "text", "instructions", "input"},
	Steering: []string{"stream", "max_output_tokens", "previous_response_id", "background", "conversation", "store"},
	Rest: []string{
		"context_management", "include", "max_tool_calls", "metadata", "parallel_tool_calls", "prompt", "prompt_cache_key",
		"prompt_cache_retention", "reasoning", "safety_identifier", "service_tier", "stream_options", "temperature", "tool_choice",
		"top_logprobs", "top_p", "truncation", "user",
	},
}

// Read checks a request and reads it into a view. Its errors are *wire.Error.
func (API) Read(body []byte, header http.Header) (*wire.Request, error) {
	r, err := shape.Read(body, header, readField)
	if err == nil && r.Messages == nil && r.Previous == "" && !gjson.Get(r.Body, "prompt").IsObject() {
		return nil, wire.Invalid("input", "is required: send a string, or an array of items")
	}
	return r, err
}

func readField(r *wire.Request, field wire.Member) (screened bool, err error) {
	say := func(m *wire.Message, value gjson.Result) error {
		m.Say("content", value, false)
		return field.Expect(value.Type == gjson.String, "a string")
	}
	switch value := field.Value; field.Name {
	case "instructions":
		return true, r.ReadMessage(field, guard.System, say)
	case "input":
		switch {
		case value.Type == gjson.String:
			return true, r.ReadMessage(field, guard.User, say)
		case value.IsArray() && !value.Get("0").Exists():
			return true, nil
		}
		return true, r.ReadMessages(value, readItem)
	case "max_output_tokens":
		return true, r.ReadLimit(field)
	case "temperature", "top_p", "top_logprobs":
		return true, field.Expect(value.Type == gjson.Number, "a number")
	case "store":
		return true, field.Expect(value.IsBool(), "true or false")
	case "previous_response_id":
		r.Previous = value.Str
		return true, field.Expect(value.Type == gjson.String && value.Str != "", "the id of a response")
	case "background":
		return true, field.Expect(value.Type == gjson.False, "false: osr could not record what an answer in the background costs; stream it instead")
	case "conversation":
		return true, field.Expect(false, "left out: the guard cannot read what a provider holds under it; use previous_response_id")
	case "tools":
		err = r.ReadTools(field, isHosted)
	case "text":
		r.ReadFormat(value.Get("format.type").Str, value.Get("format.schema"))
		err = field.Expect(value.IsObject(), "an object")
	case "prompt":
		r.Size.Unbounded = "a stored prompt"
	case "service_tier":
		r.ReadService(field, "auto", "default", "flex")
	case "context_management":
		r.ReadContextManagement(field)
	}
	return false, err
}

// isHosted tells the tools that OpenAI runs from those that the client does.
func isHosted(kind string) bool {
	return !slices.Contains([]string{"function", "custom", "namespace", "apply_patch", "local_shell", "computer", "computer_use_preview"}, kind)
}

// kindOf returns an item's type, which a message and a reference may leave out.
func kindOf(item gjson.Result) string {
	switch kind := item.Get("type").Str; {
	case kind != "":
		return kind
	case item.Get("id").Exists() && !item.Get("role").Exists():
		return "item_reference"
	}
	return "message"
}

func roleOf(item gjson.Result) guard.Role {
	switch kind, role := kindOf(item), item.Get("role").Str; {
	case strings.HasSuffix(kind, "_output") || strings.HasSuffix(kind, "_response"):
		return guard.Tool
	case kind != "message":
		return guard.Assistant
	case role == "system" || role == "developer":
		return guard.System
	case role == "user" || role == "assistant":
		return guard.Role(role)
	}
	return ""
}

func readItem(m *wire.Message, item gjson.Result) error {
	kind, fields := kindOf(item), wire.Members(item)
	m.Role = roleOf(item)
	switch {
	case m.Role == "":
		return m.Invalid(".role", "must be system, developer, user or assistant")
	case kind == "message" && wire.ValueOf(fields, "content").Type == gjson.Null:
		return m.Invalid(".content", "is required")
	case kind == "computer_call_output" || kind == "image_generation_call":
		m.Attach("output", catalogue.Vision)
	}
	for _, field := range fields {
		switch name, value := field.Name, field.Value; {
		case value.Type == gjson.Null && name == "encrypted_content", name == "role" && kind == "message":
		case name == "content" && kind == "message", name == "output" && strings.HasSuffix(kind, "_output") && !value.IsObject():
			if err := readContent(m, field); err != nil {
				return err
			}
		case (name == "name" || name == "arguments" || name == "input") && value.Type == gjson.String:
			m.Say(name, value, name == "arguments")
		case name == "output" && kind == "computer_call_output", name == "result" && kind == "image_generation_call":
			m.Payload("output", field)
		case name == "encrypted_content":
			m.Sealed(field)
			m.Seals[len(m.Seals)-1].Essential = kind != "reasoning" // A compaction is all that is left of the turns before it.
		case name == "output" || name == "results" || name == "outputs": // What a hosted tool retrieved.
			role := m.Role
			m.Role = guard.Tool
			m.Other(name, field)
			m.Role = role
		case name == "id" && (kind == "reasoning" || hub.IsOurs(value.Str)):
			m.Seal(value.Str) // The provider may hold the reasoning under it.
			m.Other("id", field)
		default:
			m.Other("", field)
		}
	}
	return nil
}

func readContent(m *wire.Message, content wire.Member) error {
	if content.Value.Type == gjson.String {
		m.Say(content.Name, content.Value, false)
		return nil
	}
	if !content.Value.IsArray() {
		return m.Invalid("."+content.Name, "must be a string or an array of parts")
	}
	for i, part := range wire.Items(content.Value) {
		fields := wire.Members(part)
		kind := wire.ValueOf(fields, "type").Str
		isText := strings.HasSuffix(kind, "text") || kind == "refusal"
		switch path := fmt.Sprintf(".%s[%d]", content.Name, i); {
		case kind == "":
			return m.Invalid(path, `must be an object with a type, such as {"type": "input_text", "text": "..."}`)
		case kind != "refusal" && isText && wire.ValueOf(fields, "text").Type != gjson.String:
			return m.Invalid(path+".text", "must be a string")
		case !isText:
			m.Attach(content.Name, map[string]catalogue.Capability{
				"input_image": catalogue.Vision, "input_audio": catalogue.Audio, "input_file": catalogue.Files,
			}[kind])
		}
		for _, field := range fields {
			switch {
			case field.Name == "type" && isText:
			case isText && (field.Name == "text" || field.Name == "refusal") && field.Value.Type == gjson.String:
				m.Say(content.Name, field.Value, false)
			case field.Name == "image_url" || field.Name == "file_data" || field.Name == "input_audio":
				m.Payload(content.Name, field)
			default:
				m.Other(content.Name, field)
			}
		}
	}
	return nil
}
