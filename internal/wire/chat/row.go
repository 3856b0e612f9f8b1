package chat

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// ReadRow reads a row of "osr route", "osr eval" or /v1/route as the request
// that it stands for. A row is a request that may have a prompt in place of
// messages, needs no model, and may hold osr's options at its top level.
// Its other fields, such as labels, are not part of the request.
func ReadRow(row []byte, header http.Header) (*Request, error) {
	if err := wire.CheckObject(row); err != nil {
		return nil, err
	}
	text := string(row)
	fields := members(parse(text))
	prompt := valueOf(fields, "prompt")
	if hasMessages := valueOf(fields, "messages").Type != gjson.Null; hasMessages == (prompt.Type != gjson.Null) {
		return nil, wire.Invalid("prompt", "or messages is required, and not both")
	}
	body := []byte(`{"model":`)
	if model := valueOf(fields, "model"); model.Type == gjson.Null {
		body = append(body, `"auto"`...)
	} else {
		body = append(body, model.Raw...)
	}
	if prompt.Type != gjson.Null {
		if prompt.Type != gjson.String {
			return nil, wire.Invalid("prompt", "must be a string")
		}
		body = append(body, `,"messages":[{"role":"user","content":`+prompt.Raw+`}]`...)
	}
	options := []byte{'{'}
	for _, field := range fields {
		switch raw := text[field.start:field.end()]; {
		case field.name == "model" || field.value.Type == gjson.Null:
		case isKnown(field.name):
			body = append(append(body, ','), raw...)
		case slices.Contains(wire.OptionKeys(), field.name):
			options = append(append(options, raw...), ',')
		}
	}
	request, err := Read(append(body, '}'), header)
	if err != nil || len(options) == 1 {
		return request, err
	}
	options[len(options)-1] = '}'
	return request, request.Options.ReadObject("osr", gjson.ParseBytes(options))
}
