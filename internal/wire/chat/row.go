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
func ReadRow(row []byte, header http.Header) (*wire.Request, error) {
	if err := wire.CheckObject(row); err != nil {
		return nil, err
	}
	text := string(row)
	fields := wire.Members(wire.Parse(text))
	prompt := wire.ValueOf(fields, "prompt")
	if hasMessages := wire.ValueOf(fields, "messages").Type != gjson.Null; hasMessages == (prompt.Type != gjson.Null) {
		return nil, wire.Invalid("prompt", "or messages is required, and not both")
	}
	body := []byte(`{"model":`)
	if model := wire.ValueOf(fields, "model"); model.Type == gjson.Null {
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
		switch raw := field.In(text); {
		case field.Name == "model" || field.Value.Type == gjson.Null:
		case shape.Has(field.Name):
			body = append(append(body, ','), raw...)
		case slices.Contains(wire.OptionKeys(), field.Name):
			options = append(append(options, raw...), ',')
		}
	}
	request, err := API{}.Read(append(body, '}'), header)
	if err != nil || len(options) == 1 {
		return request, err
	}
	options[len(options)-1] = '}'
	return request, request.Options.ReadObject("osr", gjson.ParseBytes(options))
}
