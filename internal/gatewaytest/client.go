package gatewaytest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// An Answer is what a client of any API makes of a reply.
type Answer struct {
	ID, Text, Reasoning string
	// Calls holds each call as "id name arguments".
	Calls []string
	// Finish is in the API's own words.
	Finish                string
	Input, Cached, Output int
	// History is the items that a client would add to its conversation, joined by commas.
	History string
}

// Read reads a reply as a strict client of an API would, and objects to events that are out of order.
func Read(api wire.API, reply Reply) (Answer, error) {
	whole, events := reply.Body, reply.Events()
	var err error
	switch {
	case events == nil:
	case api == wire.Messages:
		whole, err = joinMessage(events)
	case api == wire.Responses:
		whole, err = joinResponse(events)
	default:
		whole, err = joinCompletion(events)
	}
	root := gjson.Parse(whole)
	count := func(path string) int { return int(root.Get("usage." + path).Int()) }
	join := func(path string) string {
		var text strings.Builder
		for _, piece := range root.Get(path).Get("@flatten").Array() {
			text.WriteString(piece.Str)
		}
		return text.String()
	}
	a := Answer{ID: root.Get("id").Str}
	calls := func(path, id, name, arguments string) {
		for _, call := range root.Get(path).Array() {
			a.Calls = append(a.Calls, call.Get(id).Str+" "+call.Get(name).Str+" "+call.Get(arguments).String())
		}
	}
	switch api {
	case wire.Messages:
		a.Text = join("content.#.text")
		a.Reasoning = join("content.#.thinking")
		a.Finish = root.Get("stop_reason").Str
		a.Cached, a.Output = count("cache_read_input_tokens"), count("output_tokens")
		a.Input = count("input_tokens") + a.Cached
		a.History = `{"role":"assistant","content":` + root.Get("content").Raw + "}"
		calls(`content.#(type=="tool_use")#`, "id", "name", "input")
	case wire.Responses:
		a.Text = join("output.#.content.#.text")
		a.Reasoning = join("output.#.summary.#.text")
		a.Finish = root.Get("status").Str
		a.Input = count("input_tokens")
		a.Cached = count("input_tokens_details.cached_tokens")
		a.Output = count("output_tokens")
		a.History = strings.TrimSuffix(strings.TrimPrefix(root.Get("output").Raw, "["), "]")
		calls(`output.#(type=="function_call")#`, "call_id", "name", "arguments")
	default:
		message := root.Get("choices.0.message")
		a.Text = message.Get("content").Str
		a.Finish = root.Get("choices.0.finish_reason").Str
		a.History = message.Raw
		a.Reasoning = cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
		a.Input, a.Cached = count("prompt_tokens"), count("prompt_tokens_details.cached_tokens")
		a.Output = count("total_tokens") - a.Input
		calls("choices.0.message.tool_calls", "id", "function.name", "function.arguments")
	}
	return a, err
}

func appendAt(document, path, text string) string {
	return wire.SetString(document, path, gjson.Get(document, path).Str+text)
}

func joinCompletion(events []string) (string, error) {
	const message = "choices.0.message."
	whole := `{"choices":[{"message":{"role":"assistant","content":null}}]}`
	for _, data := range events[:len(events)-1] {
		chunk := gjson.Parse(data)
		whole = wire.SetString(whole, "id", chunk.Get("id").Str)
		for from, to := range map[string]string{"usage": "usage", "choices.0.finish_reason": "choices.0.finish_reason"} {
			if value := chunk.Get(from); value.Type != gjson.Null {
				whole = wire.SetRaw(whole, to, value.Raw)
			}
		}
		delta := chunk.Get("choices.0.delta")
		for _, field := range []string{"content", "refusal", "reasoning", "reasoning_content"} {
			if text := delta.Get(field).Str; text != "" {
				whole = appendAt(whole, message+field, text)
			}
		}
		for _, detail := range delta.Get("reasoning_details").Array() {
			whole = wire.SetRaw(whole, message+"reasoning_details."+detail.Get("index").Raw, detail.Raw)
		}
		for _, call := range delta.Get("tool_calls").Array() {
			switch path := message + "tool_calls." + call.Get("index").Raw; {
			case !call.Get("index").Exists():
				return whole, fmt.Errorf("a call has no index: %s", data)
			case gjson.Get(whole, path).Exists():
				whole = appendAt(whole, path+".function.arguments", call.Get("function.arguments").Str)
			default:
				whole = wire.SetRaw(whole, path, wire.Remove(call.Raw, "index"))
			}
		}
	}
	if last := events[len(events)-1]; last != "[DONE]" {
		return whole, fmt.Errorf("the stream ends with %s", last)
	}
	return whole, nil
}

func joinMessage(events []string) (string, error) {
	var whole, input string
	blocks, open := 0, false
	for i, data := range events {
		event, path := gjson.Parse(data), fmt.Sprint("content.", blocks)
		kind := event.Get("type").Str
		isInside := kind == "content_block_delta" || kind == "content_block_stop"
		switch {
		case kind == "ping":
		case (kind == "message_start") != (i == 0), (kind == "message_stop") != (i == len(events)-1), isInside != open,
			strings.HasPrefix(kind, "content") && int(event.Get("index").Int()) != blocks:
			return whole, fmt.Errorf("event %d is out of place: %s", i, data)
		case kind == "message_start":
			whole = event.Get("message").Raw
		case kind == "content_block_start":
			whole = wire.SetRaw(whole, path, event.Get("content_block").Raw)
			open = true
			input = ""
		case kind == "content_block_delta":
			input += event.Get("delta.partial_json").Str
			if field := strings.TrimSuffix(event.Get("delta.type").Str, "_delta"); field != "input_json" {
				whole = appendAt(whole, path+"."+field, event.Get("delta."+field).Str)
			}
		case kind == "content_block_stop":
			blocks, open = blocks+1, false
			if input != "" {
				whole = wire.SetRaw(whole, path+".input", input)
			}
		case kind == "message_delta":
			whole = wire.SetRaw(whole, "stop_reason", event.Get("delta.stop_reason").Raw)
			for name, value := range event.Get("usage").Map() {
				whole = wire.SetRaw(whole, "usage."+name, value.Raw)
			}
		}
	}
	return whole, nil
}

// joinResponse returns the last event's response, once it has seen that the deltas and the items add up to it.
func joinResponse(events []string) (string, error) {
	var items []string
	id, streamed := "", ""
	for i, data := range events {
		event := gjson.Parse(data)
		kind, item := strings.TrimPrefix(event.Get("type").Str, "response."), event.Get("item")
		isLast := slices.Contains([]string{"completed", "incomplete"}, kind)
		switch {
		case (kind == "created") != (i == 0), isLast != (i == len(events)-1), !event.Get("sequence_number").Exists(),
			event.Get("output_index").Exists() && int(event.Get("output_index").Int()) != len(items),
			event.Get("item_id").Exists() && event.Get("item_id").Str != id:
			return "", fmt.Errorf("event %d is out of place: %s", i, data)
		case kind == "output_item.added":
			id, streamed = item.Get("id").Str, ""
		case strings.HasSuffix(kind, ".delta"):
			streamed += event.Get("delta").Str
		case kind == "output_item.done":
			text := item.Get("arguments").Str + item.Get("content.0.text").Str + item.Get("content.0.refusal").Str + item.Get("summary.0.text").Str
			items = append(items, item.Raw)
			if text != streamed || item.Get("id").Str != id {
				return "", fmt.Errorf("the deltas of %s make %q, but it ends as %s", id, streamed, item.Raw)
			}
		case isLast && event.Get("response.output").Raw != wire.Array(items):
			return "", fmt.Errorf("the response does not hold the items that were streamed: %s", data)
		}
	}
	return gjson.Get(events[len(events)-1], "response").Raw, nil
}
