package messages

import (
	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// Encode returns the body of one attempt.
func (API) Encode(body string, t *wire.Target) []byte {
	fields := wire.Members(wire.Parse(body))
	messages, mayThink := wire.ValueOf(fields, "messages").Raw, true
	if t.Foreign != nil {
		messages, mayThink = unsigned(gjson.Parse(messages), t.Foreign)
	}
	return t.Splice(body, fields, "max_tokens", func(field wire.Member) string {
		switch {
		case field.Name == "messages":
			return messages
		case field.Name != "thinking" || field.Value.Get("type").Str != "enabled":
		case !mayThink:
			return ""
		case t.Limit < int(wire.ValueOf(fields, "max_tokens").Num) && int(field.Value.Get("budget_tokens").Num) >= t.Limit:
			// A budget for thinking has to stay below the limit that osr lowered.
			return budgeted(t.Limit, t.Limit)
		}
		return field.Value.Raw
	})
}

// unsigned returns the messages without the thinking of the foreign ones. Thinking
// on a budget cannot start in the middle of a tool loop, so mayThink is false if the loop's has gone.
func unsigned(list gjson.Result, foreign func(int) bool) (messages string, mayThink bool) {
	var kept []string
	mayThink = true
	for i, message := range wire.Items(list) {
		blocks := wire.Items(message.Get("content"))
		if message.Get("role").Str != "assistant" {
			kept = append(kept, message.Raw)
			continue
		}
		var rest []string
		hasCalls := false
		for _, block := range blocks {
			kind := block.Get("type").Str
			if hasCalls = hasCalls || kind == "tool_use"; kind != "thinking" && kind != "redacted_thinking" || !foreign(i) {
				rest = append(rest, block.Raw)
			}
		}
		switch mayThink = !hasCalls || !foreign(i); {
		case len(rest) == len(blocks):
			kept = append(kept, message.Raw)
		case rest != nil:
			kept = append(kept, wire.SetRaw(message.Raw, "content", wire.Array(rest)))
		}
	}
	return wire.Array(kept), mayThink
}
