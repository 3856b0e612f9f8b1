package chat

import (
	"cmp"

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
		isForeign := t.Foreign != nil && t.Foreign(i)
		if isForeign {
			raw[i] = unsigned(raw[i])
		}
		var calls []string
		for _, call := range wire.Items(messages[i].Get("tool_calls")) {
			calls = append(calls, call.Raw)
			if isForeign {
				calls[len(calls)-1] = unsigned(call.Raw)
			}
		}
		inTurn = inTurn && messages[i].Get("role").Str != "user"
		if calls == nil || !isForeign && !inTurn {
			continue
		}
		if inTurn && !gjson.Get(calls[0], thoughtPath).Exists() {
			calls[0] = wire.SetString(calls[0], thoughtPath, noThought)
		}
		raw[i] = wire.SetRaw(raw[i], "tool_calls", wire.Array(calls))
	}
	return wire.Array(raw)
}

func unsigned(object string) string {
	for _, field := range signedFields {
		object = wire.Remove(object, field)
	}
	return object
}
