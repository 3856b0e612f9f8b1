// Package messages speaks Anthropic's Messages API.
package messages

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
)

// API reads, writes and translates messages.
type API struct{}

var shape = wire.Shape{
	API: wire.Messages, List: "messages",
	Prompt:   []string{"tools", "output_config", "output_format", "system", "messages"},
	Steering: []string{"stream", "max_tokens"},
	Rest: []string{
		"cache_control", "container", "context_management", "inference_geo", "mcp_servers", "metadata", "service_tier", "speed",
		"stop_sequences", "temperature", "thinking", "tool_choice", "top_k", "top_p",
	},
}

// Read checks a request and reads it into a view. Its errors are *wire.Error.
func (API) Read(body []byte, header http.Header) (*wire.Request, error) {
	r, err := read(body, header)
	if err == nil && r.Size.MaxOutput == 0 {
		return nil, wire.Invalid("max_tokens", "is required")
	}
	return r, err
}

// CountTokens answers a request to count a message's tokens. Its errors are *wire.Error.
func CountTokens(body []byte) (int, error) {
	r, err := read(body, nil)
	if err != nil {
		return 0, err
	}
	return r.CountTokens(), nil
}

func read(body []byte, header http.Header) (*wire.Request, error) {
	hasMessages := false
	r, err := shape.Read(body, header, func(r *wire.Request, field wire.Member) (bool, error) {
		hasMessages = hasMessages || field.Name == "messages"
		return readField(r, field)
	})
	if err == nil && !hasMessages {
		return nil, wire.Invalid("messages", "is required: send at least one message")
	}
	return r, err
}

func readField(r *wire.Request, field wire.Member) (screened bool, err error) {
	switch value := field.Value; field.Name {
	case "messages":
		return true, r.ReadMessages(value, readMessage)
	case "system":
		return true, r.ReadMessage(field, guard.System, func(m *wire.Message, value gjson.Result) error { return readContent(m, ".content", value) })
	case "max_tokens":
		return true, r.ReadLimit(field)
	case "temperature", "top_p", "top_k":
		return true, field.Expect(value.Type == gjson.Number, "a number")
	case "tools":
		err = r.ReadTools(field, isHosted)
	case "output_config", "output_format":
		format := formatOf(field.Name, value)
		r.ReadFormat(format.Get("type").Str, format.Get("schema"))
		err = field.Expect(value.IsObject(), "an object")
	case "speed", "inference_geo":
		r.ReadService(field, "standard", "global")
	case "context_management":
		r.ReadContextManagement(field)
	case "mcp_servers", "container":
		if value.Raw != "[]" {
			r.Size.Unbounded = field.Name
		}
	}
	return false, err
}

// formatOf finds the format of the output under its present name or its older one.
func formatOf(field string, value gjson.Result) gjson.Result {
	if field == "output_config" {
		return value.Get("format")
	}
	return value
}

// isHosted tells the tools that Anthropic runs from the client's own, and from those that it only defines.
func isHosted(kind string) bool {
	return kind != "" && !slices.ContainsFunc([]string{"custom", "bash_", "text_editor_", "computer_", "memory_"},
		func(prefix string) bool { return strings.HasPrefix(kind, prefix) })
}

func readMessage(m *wire.Message, message gjson.Result) error {
	fields := wire.Members(message)
	m.Role = guard.Role(wire.ValueOf(fields, "role").Str)
	if m.Role != guard.User && m.Role != guard.Assistant && m.Role != guard.System {
		return m.Invalid(".role", "must be user or assistant")
	}
	for _, field := range fields {
		if field.Name != "role" && field.Name != "content" {
			m.Other("", field)
		}
	}
	content := wire.ValueOf(fields, "content")
	err := readContent(m, ".content", content)
	if slices.ContainsFunc(wire.Items(content), func(block gjson.Result) bool { return block.Get("type").Str == "tool_result" }) {
		m.Role = guard.Tool
	}
	return err
}

func readContent(m *wire.Message, path string, content gjson.Result) error {
	if content.Type == gjson.String {
		m.Say("content", content, false)
		return nil
	}
	if !content.IsArray() {
		return m.Invalid(path, "must be a string or an array of blocks")
	}
	role := m.Role
	for i, block := range wire.Items(content) {
		err := readBlock(m, fmt.Sprintf("%s[%d]", path, i), block)
		m.Role = role
		if err != nil {
			return err
		}
	}
	return nil
}

func readBlock(m *wire.Message, path string, block gjson.Result) error {
	fields := wire.Members(block)
	kind, source := wire.ValueOf(fields, "type").Str, wire.ValueOf(fields, "source")
	isWritten := source.Get("type").Str == "text" || source.Get("type").Str == "content"
	switch {
	case kind == "":
		return m.Invalid(path, `must be an object with a type, such as {"type": "text", "text": "..."}`)
	case kind == "text" && wire.ValueOf(fields, "text").Type != gjson.String:
		return m.Invalid(path+".text", "must be a string")
	case (kind == "image" || kind == "document") && !source.IsObject():
		return m.Invalid(path+".source", "must be an object")
	case kind == "image":
		m.Attach("content", catalogue.Vision)
	case kind == "document" && !isWritten, kind == "container_upload":
		m.Attach("content", catalogue.Files)
	case kind == "document" || strings.HasSuffix(kind, "_result"):
		m.Role = guard.Tool // Retrieved text, in which an order has no place.
	}

	for _, field := range fields {
		switch name, value := field.Name, field.Value; {
		case name == "type" && (kind == "text" || kind == "tool_use" || kind == "tool_result"):
		case name == "text" && kind == "text", name == "name" && kind == "tool_use" && value.Type == gjson.String:
			m.Say("content", value, false)
		case name == "source" && value.Get("content").IsArray(): // It may hold images.
			for _, inner := range wire.Members(value) {
				if inner.Name != "content" {
					m.Other("content", inner)
				} else if err := readContent(m, path+".source.content", inner.Value); err != nil {
					return err
				}
			}
		case name == "input" && kind == "tool_use", name == "source" && isWritten:
			m.SayMember("content", field)
		case name == "content" && kind == "tool_result" && value.Type != gjson.Null:
			if err := readContent(m, path+".content", value); err != nil {
				return err
			}
		case name == "source" && (kind == "image" || kind == "document"):
			m.Payload("content", field)
		case name == "signature" && kind == "thinking", name == "data" && kind == "redacted_thinking":
			m.Sealed(field)
		default:
			m.Other("content", field)
		}
	}
	return nil
}
