package chat

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

const (
	thoughtPath = "extra_content.google.thought_signature"
	// noThought is what Gemini takes in place of a signature, on a call that it did not make.
	noThought = "skip_thought_signature_validator"
)

// Encode returns the body of one attempt.
func (API) Encode(body string, t *wire.Target) []byte {
	fields := wire.Members(wire.Parse(body))
	limitField := "max_tokens"
	if older, newer := wire.ValueOf(fields, limitField), wire.ValueOf(fields, "max_completion_tokens"); newer.Num > 0 && newer.Num <= cmp.Or(older.Num, newer.Num) {
		limitField = "max_completion_tokens"
	}
	streams, options := wire.ValueOf(fields, "stream").Bool(), "{}"
	out := t.Splice(body, fields, cmp.Or(t.LimitField, limitField), func(field wire.Member) string {
		switch {
		case field.Name == "max_tokens", field.Name == "max_completion_tokens":
			return ""
		case field.Name == "stream_options" && streams:
			if field.Value.IsObject() {
				options = field.Value.Raw
			}
			return ""
		case field.Name == "messages" && (t.Foreign != nil || t.SignsCalls):
			return resigned(field.Value, t)
		}
		return field.Value.Raw
	})
	if streams {
		out = append(out[:len(out)-1], `,"stream_options":`+wire.SetRaw(options, "include_usage", "true")+"}"...)
	}
	return out
}

// resigned returns the messages with no signatures but the target's, and with those that it demands.
func resigned(list gjson.Result, t *wire.Target) string {
	messages := wire.Items(list)
	raw := make([]string, len(messages))
	inTurn := t.SignsCalls // Only the calls since the user last spoke are checked.
	for i := len(messages) - 1; i >= 0; i-- {
		raw[i] = messages[i].Raw
		calls := len(wire.Items(messages[i].Get("tool_calls")))
		if t.Foreign != nil && t.Foreign(i) {
			for _, field := range signedFields {
				raw[i] = wire.Remove(raw[i], field)
				for call := range calls {
					raw[i] = wire.Remove(raw[i], fmt.Sprintf("tool_calls.%d.%s", call, field))
				}
			}
		}
		inTurn = inTurn && messages[i].Get("role").Str != "user"
		if path := "tool_calls.0." + thoughtPath; inTurn && calls > 0 && !gjson.Get(raw[i], path).Exists() {
			raw[i] = wire.SetString(raw[i], path, noThought)
		}
	}
	return wire.Array(raw)
}
