package responses

import (
	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// Encode returns the body of one attempt.
func (API) Encode(body string, t *wire.Target) []byte {
	return t.Splice(body, wire.Members(wire.Parse(body)), "max_output_tokens", func(field wire.Member) string {
		if field.Name == "input" && field.Value.IsArray() && t.Foreign != nil {
			return unsigned(field.Value, t.Foreign)
		}
		return field.Value.Raw
	})
}

// unsigned returns the items without foreign reasoning. The rest of such a turn loses its
// ids, or the provider would look for them, and for the reasoning that led to them.
func unsigned(input gjson.Result, foreign func(int) bool) string {
	var kept []string
	inForeignTurn := false
	for i, item := range wire.Items(input) {
		kind := kindOf(item)
		inForeignTurn = roleOf(item) == guard.Assistant && (inForeignTurn || foreign(i))
		switch {
		case inForeignTurn && kind == "reasoning":
		case inForeignTurn && (kind == "message" || kind == "function_call"), hub.IsOurs(item.Get("id").Str):
			kept = append(kept, wire.Remove(item.Raw, "id"))
		default:
			kept = append(kept, item.Raw)
		}
	}
	return wire.Array(kept)
}
