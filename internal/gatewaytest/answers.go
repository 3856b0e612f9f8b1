package gatewaytest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"osr/internal/wire"
)

type (
	object = wire.Object
	list   = []wire.Object
)

func with(base, more object) object {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

func callID(i int) string { return fmt.Sprint("call_", i) }

// completion answers as a chat completion.
func (t *turn) completion(w http.ResponseWriter, r *http.Request) {
	head := object{"id": "chatcmpl-" + rand.Text(), "object": "chat.completion.chunk", "created": 1, "model": t.request.Get("model").Str}
	var chunks list
	if t.kind == "azure" {
		chunks = list{{"id": "", "object": "", "created": 0, "model": "", "choices": list{}, "prompt_filter_results": list{}}}
	}
	send := func(delta object, finish any) {
		chunks = append(chunks, with(head, object{"choices": list{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	send(object{"role": "assistant", "content": ""}, nil)
	message, finish := object{"role": "assistant", "content": nil}.Set("content", t.text), "stop"
	for _, piece := range pieces(t.text) {
		send(object{"content": piece}, nil)
	}
	if t.calls != nil {
		maps.Copy(message, t.chatCalls(func(delta object) { send(delta, nil) }))
		finish = "tool_calls"
	}
	usage := object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110, "prompt_tokens_details": object{"cached_tokens": 20}}
	if t.kind == "gemini" {
		usage["completion_tokens"], finish = 4, "stop"
	}
	if t.cut {
		finish = "length"
	}
	send(object{}, finish)
	chunks = append(chunks, with(head, object{"choices": list{}, "usage": usage}))
	if t.calls != nil {
		finish = "tool_calls"
	}
	whole := object{"object": "chat.completion", "choices": list{{"index": 0, "message": message, "finish_reason": finish}}, "usage": usage}
	t.send(w, r, with(head, whole), chunks)
}

// chatCalls sends the deltas of the reasoning and the calls, and returns them as a whole message's fields.
func (t *turn) chatCalls(send func(delta object)) object {
	fields := object{}
	switch t.kind {
	case "gemini":
	case "openrouter":
		fields = object{"reasoning": Thought, "reasoning_details": list{{"type": "reasoning.text", "index": 0, "text": Thought, "signature": Signature}}}
	default:
		fields = object{"reasoning_content": Thought}
	}
	send(maps.Clone(fields))
	var calls list
	for i, arguments := range t.calls {
		call := object{"id": callID(i), "type": "function", "function": object{"name": "weather", "arguments": arguments}}
		if t.kind == "gemini" && i == 0 {
			call["extra_content"] = object{"google": object{"thought_signature": Signature}}
		}
		calls = append(calls, call)
		if t.kind != "gemini" {
			call = with(call, object{"index": i, "function": object{"name": "weather", "arguments": ""}})
		}
		send(object{"tool_calls": list{call}})
	}
	// The calls' fragments take turns, so only their indices keep them apart.
	for n := 0; t.kind != "gemini" && n < 10; n++ {
		for i, arguments := range t.calls {
			if all := pieces(arguments); n < len(all) {
				send(object{"tool_calls": list{{"index": i, "function": object{"arguments": all[n]}}}})
			}
		}
	}
	return fields.Set("tool_calls", calls)
}

// message answers as the Messages API does.
func (t *turn) message(w http.ResponseWriter, r *http.Request) {
	usage := object{"input_tokens": 80, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 0, "output_tokens": 1}
	head := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": t.request.Get("model").Str,
		"content": list{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}
	events, content, stop := list{{"type": "message_start", "message": head}, {"type": "ping"}}, list{}, "end_turn"
	add := func(empty, whole object, kind, field, text string, last ...object) {
		index := len(content)
		events = append(events, object{"type": "content_block_start", "index": index, "content_block": empty})
		var deltas list
		for _, piece := range pieces(text) {
			deltas = append(deltas, object{"type": kind, field: piece})
		}
		for _, delta := range append(deltas, last...) {
			events = append(events, object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		events = append(events, object{"type": "content_block_stop", "index": index})
		content = append(content, with(empty, whole))
	}
	if t.calls == nil {
		add(object{"type": "text", "text": ""}, object{"text": t.text}, "text_delta", "text", t.text)
	} else {
		add(object{"type": "thinking", "thinking": "", "signature": ""}, object{"thinking": Thought, "signature": Signature},
			"thinking_delta", "thinking", Thought, object{"type": "signature_delta", "signature": Signature})
		stop = "tool_use"
	}
	for i, arguments := range t.calls {
		add(object{"type": "tool_use", "id": callID(i), "name": "weather", "input": object{}}, object{"input": json.RawMessage(arguments)},
			"input_json_delta", "partial_json", arguments)
	}
	if t.cut {
		stop = "max_tokens"
	}
	ending := object{"stop_reason": stop, "stop_sequence": nil}
	events = append(events, object{"type": "message_delta", "delta": ending, "usage": object{"output_tokens": 10}}, object{"type": "message_stop"})
	t.send(w, r, with(with(head, ending), object{"content": content, "usage": with(usage, object{"output_tokens": 10})}), events)
}

// response answers as the Responses API does.
func (t *turn) response(w http.ResponseWriter, r *http.Request) {
	head := object{
		"id": "resp_" + rand.Text(), "object": "response", "created_at": 1, "model": t.request.Get("model").Str, "status": "in_progress",
		"output": list{}, "error": nil, "incomplete_details": nil, "parallel_tool_calls": true, "tool_choice": "auto", "tools": list{},
	}
	var events, output list
	send := func(kind string, event object) {
		events = append(events, with(event, object{"type": "response." + kind, "sequence_number": len(events)}))
	}
	send("created", object{"response": head})
	add := func(empty, whole object, inside func(at object)) {
		send("output_item.added", object{"output_index": len(output), "item": empty})
		inside(object{"output_index": len(output), "item_id": empty["id"]})
		send("output_item.done", object{"output_index": len(output), "item": with(empty, whole)})
		output = append(output, with(empty, whole))
	}
	stream := func(at object, kind, field, text string) {
		for _, piece := range pieces(text) {
			send(kind+".delta", with(at, object{"delta": piece}))
		}
		send(kind+".done", with(at, object{field: text}))
	}
	inPart := func(event, index, kind string, part object) func(object) {
		return func(at object) {
			at[index] = 0
			send(event+".added", with(at, object{"part": with(part, object{"text": ""})}))
			stream(with(at, object{"logprobs": list{}}), kind, "text", fmt.Sprint(part["text"]))
			send(event+".done", with(at, object{"part": part}))
		}
	}
	if t.calls == nil {
		part := object{"type": "output_text", "text": t.text, "annotations": list{}}
		add(object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "status": "in_progress", "content": list{}},
			object{"status": "completed", "content": list{part}}, inPart("content_part", "content_index", "output_text", part))
	} else {
		part := object{"type": "summary_text", "text": Thought}
		add(object{"id": "rs_" + rand.Text(), "type": "reasoning", "summary": list{}}, object{"summary": list{part}, "encrypted_content": Signature},
			inPart("reasoning_summary_part", "summary_index", "reasoning_summary_text", part))
	}
	for i, arguments := range t.calls {
		add(object{"id": "fc_" + rand.Text(), "type": "function_call", "call_id": callID(i), "name": "weather", "arguments": "", "status": "in_progress"},
			object{"arguments": arguments, "status": "completed"},
			func(at object) { stream(at, "function_call_arguments", "arguments", arguments) })
	}
	whole := with(head, object{"status": "completed", "output": output, "usage": object{
		"input_tokens": 100, "output_tokens": 10, "total_tokens": 110,
		"input_tokens_details": object{"cached_tokens": 20, "cache_write_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}})
	if t.cut {
		whole["status"] = "incomplete"
		whole["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	send(fmt.Sprint(whole["status"]), object{"response": whole})
	t.send(w, r, whole, events)
}
