package messages

import (
	"strconv"
	"strings"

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
	thinking := wire.ValueOf(fields, "thinking")
	thinks := thinking.Raw
	switch {
	case thinking.Get("type").Str != "enabled":
	case !mayThink:
		thinks = ""
	case t.Limit < int(wire.ValueOf(fields, "max_tokens").Num) && int(thinking.Get("budget_tokens").Num) >= t.Limit:
		thinks = budgeted(t.Limit, t.Limit) // A budget has to stay below the limit that osr lowered.
	}
	out := t.Splice(body, fields, "max_tokens", func(field wire.Member) string {
		switch field.Name {
		case "messages":
			return messages
		case "thinking":
			return thinks
		}
		return field.Value.Raw
	})
	// The API refuses to clear thinking that is not switched on.
	for i, edit := range wire.Items(wire.ValueOf(fields, "context_management").Get("edits")) {
		if strings.HasPrefix(edit.Get("type").Str, "clear_thinking") {
			if thinking.Exists() && !gjson.GetBytes(out, "thinking").Exists() {
				return []byte(wire.Remove(string(out), "context_management.edits."+strconv.Itoa(i)))
			}
			break
		}
	}
	return out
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
			hasCalls = hasCalls || kind == "tool_use"
			if kind != "thinking" && kind != "redacted_thinking" || !foreign(i) {
				rest = append(rest, block.Raw)
			}
		}
		mayThink = !hasCalls || !foreign(i)
		switch {
		case len(rest) == len(blocks):
			kept = append(kept, message.Raw)
		case rest != nil:
			kept = append(kept, wire.SetRaw(message.Raw, "content", wire.Array(rest)))
		}
	}
	return wire.Array(kept), mayThink
}
