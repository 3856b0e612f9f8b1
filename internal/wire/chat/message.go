package chat

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
)

// signedFields hold reasoning that only the provider that signed or encrypted it accepts back.
var signedFields = [...]string{"reasoning_details", "thinking_blocks", "extra_content"}

func roleOf(name string) guard.Role {
	switch name {
	case "system", "developer":
		return guard.System
	case "user", "assistant", "tool":
		return guard.Role(name)
	case "function":
		return guard.Tool
	}
	return ""
}

func readMessage(m *wire.Message, message gjson.Result) error {
	fields := wire.Members(message)
	m.Role = roleOf(wire.ValueOf(fields, "role").Str)
	if m.Role == "" {
		return m.Invalid(".role", "must be system, developer, user, assistant or tool")
	}
	if wire.ValueOf(fields, "content").Type == gjson.Null && (m.Role == guard.User || m.Role == guard.System) {
		return m.Invalid(".content", "is required")
	}
	for _, field := range fields {
		if err := readMessageField(m, field); err != nil {
			return err
		}
	}
	return nil
}

func readMessageField(m *wire.Message, field wire.Member) error {
	switch value := field.Value; {
	case field.Name == "role", field.Name == "content" && value.Type == gjson.Null:
	case field.Name == "content" && value.Type == gjson.String:
		m.Say("content", value, false)
	case field.Name == "content" && value.IsArray():
		for i, part := range wire.Items(value) {
			if err := readPart(m, i, part); err != nil {
				return err
			}
		}
	case field.Name == "content":
		return m.Invalid(".content", "must be a string or an array of parts")
	case field.Name == "tool_calls" && value.Type != gjson.Null:
		return readToolCalls(m, value)
	case field.Name == "function_call" && value.IsObject():
		readFunction(m, value)
	case field.Name == "name" || field.Name == "tool_call_id" || field.Name == "reasoning_content":
		m.Other(field.Name, field)
	default:
		readOther(m, field)
	}
	return nil
}

func readOther(m *wire.Message, field wire.Member) {
	if slices.Contains(signedFields[:], field.Name) {
		m.Seal("") // Whatever its shape, it is for one provider only.
		for _, seal := range sealsIn(field.Value) {
			m.Seal(seal)
		}
	}
	m.Other("", field)
}

// sealsIn returns the signatures and ciphertexts in one of the signed fields.
func sealsIn(field gjson.Result) []string {
	var seals []string
	for _, item := range field.Array() {
		for _, path := range [...]string{"signature", "data", "google.thought_signature"} {
			if seal := item.Get(path).Str; seal != "" {
				seals = append(seals, seal)
			}
		}
	}
	return seals
}

func readPart(m *wire.Message, i int, part gjson.Result) error {
	fields := wire.Members(part)
	kind := wire.ValueOf(fields, "type").Str
	switch payload := wire.ValueOf(fields, kind); {
	case kind == "":
		return m.Invalid(fmt.Sprintf(".content[%d]", i), `must be an object with a type, such as {"type": "text", "text": "..."}`)
	case kind == "text" && payload.Type != gjson.String:
		return m.Invalid(fmt.Sprintf(".content[%d].text", i), "must be a string")
	case kind == "image_url" && payload.Type != gjson.String && payload.Get("url").Type != gjson.String:
		return m.Invalid(fmt.Sprintf(".content[%d].image_url", i), "must be an object with a url")
	}

	isText := kind == "text" || kind == "refusal"
	isMedia := !isText && kind != "thinking" && kind != "redacted_thinking"
	if isMedia {
		m.Attach("content", map[string]catalogue.Capability{"image_url": catalogue.Vision, "input_audio": catalogue.Audio, "file": catalogue.Files}[kind])
	}
	for _, field := range fields {
		switch {
		case field.Name == "type" && (isText || kind == "image_url"):
		case field.Name == kind && isText && field.Value.Type == gjson.String:
			m.Say("content", field.Value, false)
		case field.Name == kind && isMedia:
			m.Payload("content", field)
		default:
			readOther(m, field)
		}
	}
	return nil
}

func readToolCalls(m *wire.Message, calls gjson.Result) error {
	if !calls.IsArray() {
		return m.Invalid(".tool_calls", "must be an array")
	}
	for i, call := range wire.Items(calls) {
		if !call.IsObject() {
			return m.Invalid(fmt.Sprintf(".tool_calls[%d]", i), "must be an object")
		}
		for _, field := range wire.Members(call) {
			switch {
			case field.Name == "type" && field.Value.Str == "function":
			case field.Name == "function" && field.Value.IsObject():
				readFunction(m, field.Value)
			default:
				readOther(m, field)
			}
		}
	}
	return nil
}

func readFunction(m *wire.Message, function gjson.Result) {
	for _, field := range wire.Members(function) {
		if (field.Name == "name" || field.Name == "arguments") && field.Value.Type == gjson.String {
			m.Say("tool_calls", field.Value, field.Name == "arguments")
		} else {
			readOther(m, field)
		}
	}
}
