package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
	"osr/router/learn"
)

func (r *Request) readMessages(array gjson.Result) error {
	messages := items(array)
	if len(messages) == 0 {
		return wire.Invalid("messages", "must be an array of at least one message")
	}
	r.Messages = make([]learn.Message, len(messages))
	for i, value := range messages {
		m := messageReader{Request: r, index: i}
		if err := m.read(value); err != nil {
			return err
		}
		r.Messages[i] = learn.Message{Role: string(m.role), Text: strings.Join(m.said, "\n")}
	}
	return nil
}

// A messageReader reads one message into its request. Whatever it does not
// know, at any depth, it hands to the guard whole.
type messageReader struct {
	*Request
	index int
	role  guard.Role
	said  []string // What the model will read as the message's text.
}

func (m *messageReader) invalid(field, format string, args ...any) error {
	return wire.Invalid(fmt.Sprintf("messages[%d]%s", m.index, field), format, args...)
}

func (m *messageReader) at(field string) wire.Place {
	return wire.Place{Message: m.index, Field: field}
}

func (m *messageReader) read(message gjson.Result) error {
	if !message.IsObject() {
		return m.invalid("", "must be an object with a role and content")
	}
	fields := members(message)
	switch valueOf(fields, "role").Str {
	case "system", "developer":
		m.role = guard.System
	case "user":
		m.role = guard.User
	case "assistant":
		m.role = guard.Assistant
	case "tool", "function":
		m.role = guard.Tool
	default:
		return m.invalid(".role", "must be system, developer, user, assistant or tool")
	}
	if valueOf(fields, "content").Type == gjson.Null && (m.role == guard.User || m.role == guard.System) {
		return m.invalid(".content", "is required")
	}
	for _, field := range fields {
		if err := m.readField(field); err != nil {
			return err
		}
	}
	return nil
}

func valueOf(fields []member, name string) gjson.Result {
	if i := slices.IndexFunc(fields, func(f member) bool { return f.name == name }); i >= 0 {
		return fields[i].value
	}
	return gjson.Result{}
}

func (m *messageReader) readField(field member) error {
	switch value := field.value; {
	case field.name == "role", field.name == "content" && value.Type == gjson.Null:
	case field.name == "content" && value.Type == gjson.String:
		m.say("content", value, false)
	case field.name == "content" && value.IsArray():
		for i, part := range items(value) {
			if err := m.readPart(i, part); err != nil {
				return err
			}
		}
	case field.name == "content":
		return m.invalid(".content", "must be a string or an array of parts")
	case field.name == "tool_calls" && value.Type != gjson.Null:
		return m.readToolCalls(value)
	case field.name == "function_call" && value.IsObject():
		m.readFunction(value)
	case field.name == "name" || field.name == "tool_call_id" || field.name == "reasoning_content":
		m.addMember(m.role, m.at(field.name), field)
	default:
		m.other(field)
	}
	return nil
}

func (m *messageReader) say(field string, value gjson.Result, isJSON bool) {
	m.addString(m.role, m.at(field), value, isJSON)
	m.said = append(m.said, value.Str)
}

func (m *messageReader) other(field member) {
	if slices.Contains(signedFields[:], field.name) && !slices.Contains(m.signed, m.index) {
		m.signed = append(m.signed, m.index)
	}
	m.addMember(m.role, m.at(""), field)
}

func (m *messageReader) readPart(i int, part gjson.Result) error {
	fields := members(part)
	kind := valueOf(fields, "type").Str
	switch payload := valueOf(fields, kind); {
	case !part.IsObject() || kind == "":
		return m.invalid(fmt.Sprintf(".content[%d]", i), `must be an object with a type, such as {"type": "text", "text": "..."}`)
	case kind == "text" && payload.Type != gjson.String:
		return m.invalid(fmt.Sprintf(".content[%d].text", i), "must be a string")
	case kind == "image_url" && payload.Type != gjson.String && payload.Get("url").Type != gjson.String:
		return m.invalid(fmt.Sprintf(".content[%d].image_url", i), "must be an object with a url")
	}

	isText, isMedia := kind == "text" || kind == "refusal", true
	switch kind {
	case "image_url":
		m.need(catalogue.Vision)
		m.Size.Images++
	case "input_audio":
		m.need(catalogue.Audio)
		m.Size.Unbounded = "audio"
	case "file":
		m.need(catalogue.Files)
		m.Size.Unbounded = "a file"
	case "text", "refusal", "thinking", "redacted_thinking":
		isMedia = false
	default:
		// Video, or another provider's way to send an image.
		m.Size.Unbounded = "an unknown kind of content"
	}
	if isMedia {
		m.Media = append(m.Media, m.at("content"))
	}
	for _, field := range fields {
		switch {
		case field.name == "type" && (isText || kind == "image_url"):
		case field.name == kind && isText && field.value.Type == gjson.String:
			m.say("content", field.value, false)
		case field.name == kind && isMedia:
			m.readMedia(field)
		default:
			m.other(field)
		}
	}
	return nil
}

// readMedia hands the guard all of an image, audio or file but its encoded bytes.
func (m *messageReader) readMedia(media member) {
	fields := []member{media}
	if media.value.IsObject() {
		fields = members(media.value)
	}
	for _, field := range fields {
		holdsData := slices.Contains([]string{"url", "image_url", "data", "file_data"}, field.name)
		if !holdsData || !isEncoded(field.value.Str) {
			m.addMember(m.role, m.at("content"), field)
		}
	}
}

// isEncoded reports whether s is base64, bare or as a data URL.
func isEncoded(s string) bool {
	if header, data, ok := strings.Cut(s[:min(len(s), 64)], ";base64,"); ok && strings.HasPrefix(header, "data:") {
		s = s[min(len(s), 64)-len(data):]
	}
	for i := range len(s) {
		if c := s[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '/' || c > '9') && c != '+' && c != '=' && c != '\n' {
			return false
		}
	}
	return s != ""
}

func (m *messageReader) readToolCalls(calls gjson.Result) error {
	if !calls.IsArray() {
		return m.invalid(".tool_calls", "must be an array")
	}
	for i, call := range items(calls) {
		if !call.IsObject() {
			return m.invalid(fmt.Sprintf(".tool_calls[%d]", i), "must be an object")
		}
		for _, field := range members(call) {
			switch {
			case field.name == "type" && field.value.Str == "function":
			case field.name == "function" && field.value.IsObject():
				m.readFunction(field.value)
			default:
				m.other(field)
			}
		}
	}
	return nil
}

func (m *messageReader) readFunction(function gjson.Result) {
	for _, field := range members(function) {
		if (field.name == "name" || field.name == "arguments") && field.value.Type == gjson.String {
			m.say("tool_calls", field.value, field.name == "arguments")
		} else {
			m.other(field)
		}
	}
}
