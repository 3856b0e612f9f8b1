package messages

import (
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// NewID returns an id for a translated answer.
func (API) NewID() string { return hub.NewID("msg") }

// LowerAnswer translates a whole answer from the hub's format.
func (API) LowerAnswer(r *wire.Request, a *hub.Answer) ([]byte, error) {
	content, showsThinking := []wire.Object{}, expectsThinking(r)
	for _, b := range a.Blocks {
		if _, isObject := inputOf(&b); b.Kind == hub.Call && !isObject && a.Finish != wire.Cut {
			return nil, wire.ErrMalformed // The API has no way to hand on broken arguments.
		}
		if b.Kind == hub.Call || b.Kind == hub.Reasoning && showsThinking || b.Kind != hub.Reasoning && !isBlank(b.Text) {
			content = append(content, outputBlock(&b, true))
		}
	}
	message := newMessage(a)
	message["content"] = content
	message["stop_reason"] = stopReason(a)
	message["usage"] = lowerUsage(a.Usage)
	return message.JSON(), nil
}

// expectsThinking reports whether the client is ready for thinking. One that did not ask for
// it may take the first block for the text. One with tools goes through all, and has to hand it back.
func expectsThinking(r *wire.Request) bool {
	kind := gjson.Get(r.Body, "thinking.type").Str
	return r.Tools != "" || kind != "" && kind != "disabled"
}

func newMessage(a *hub.Answer) wire.Object {
	return wire.Object{
		"id": a.ID, "type": "message", "role": "assistant", "model": a.Model, "content": []wire.Object{},
		"stop_reason": nil, "stop_sequence": nil, "usage": lowerUsage(&catalogue.Usage{}),
	}
}

func outputBlock(b *hub.Block, isWhole bool) wire.Object {
	switch {
	case b.Kind == hub.Call:
		input, _ := inputOf(b)
		return wire.Object{"type": "tool_use", "id": safeID(b.ID), "name": b.Name, "input": input}
	case b.Kind == hub.Reasoning && isWhole:
		return wire.Object{"type": "thinking", "thinking": b.Text, "signature": b.Seal.Wrap()}
	case b.Kind == hub.Reasoning:
		return wire.Object{"type": "thinking", "thinking": "", "signature": ""}
	}
	return wire.Object{"type": "text", "text": b.Text}
}

func stopReason(a *hub.Answer) string {
	switch {
	case a.Finish == wire.Cut:
		return "max_tokens"
	case a.Finish == wire.Filtered || len(hub.Only(a.Blocks, hub.Refusal)) > 0:
		return "refusal"
	case a.Finish == wire.CalledTools:
		return "tool_use"
	}
	return "end_turn"
}

func lowerUsage(u *catalogue.Usage) wire.Object {
	return wire.Object{
		"input_tokens": u.Input - u.Cached - u.CacheWrite, "output_tokens": u.Output,
		"cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite,
	}
}

// A writer streams a translated answer.
type writer struct {
	hub.Events
	showsThinking bool
	open          hub.Kind
	index         int
	// A block of text starts with the first that is not blank, and blank holds what came before.
	waiting bool
	blank   strings.Builder
}

// NewWriter returns the writer of a translated stream.
func (API) NewWriter(r *wire.Request) hub.Writer { return &writer{showsThinking: expectsThinking(r)} }

func (w *writer) write(kind string, event wire.Object) {
	event["type"] = kind
	w.Write(kind, event.JSON())
}

// writeBlock writes an event of the open block, and reports whether that is shown at all.
func (w *writer) writeBlock(kind string, event wire.Object) bool {
	if w.waiting || w.open == hub.Reasoning && !w.showsThinking {
		return false
	}
	event["index"] = w.index
	w.write("content_block_"+kind, event)
	return true
}

func (w *writer) writeDelta(kind, field, text string) {
	w.writeBlock("delta", wire.Object{"delta": wire.Object{"type": kind + "_delta", field: text}})
}

func (w *writer) Begin(a *hub.Answer) {
	w.write("message_start", wire.Object{"message": newMessage(a)})
}

func (w *writer) Open(b *hub.Block) {
	w.open, w.waiting = b.Kind, b.Kind == hub.Text || b.Kind == hub.Refusal
	w.blank.Reset()
	w.writeBlock("start", wire.Object{"content_block": outputBlock(b, false)})
}

func (w *writer) Add(text string) {
	switch w.open {
	case hub.Call:
		w.writeDelta("input_json", "partial_json", text)
	case hub.Reasoning:
		w.writeDelta("thinking", "thinking", text)
	default:
		w.addText(text)
	}
}

func (w *writer) addText(text string) {
	if w.waiting {
		w.blank.WriteString(text)
		if isBlank(text) {
			return
		}
		text, w.waiting = w.blank.String(), false
		w.writeBlock("start", wire.Object{"content_block": outputBlock(&hub.Block{}, false)})
	}
	w.writeDelta("text", "text", text)
}

func (w *writer) Close(b *hub.Block) {
	if b.Kind == hub.Reasoning {
		w.writeDelta("signature", "signature", b.Seal.Wrap())
	}
	if w.writeBlock("stop", wire.Object{}) {
		w.index++
	}
}

func (w *writer) End(a *hub.Answer) {
	w.write("message_delta", wire.Object{"delta": wire.Object{"stop_reason": stopReason(a), "stop_sequence": nil}, "usage": lowerUsage(a.Usage)})
	w.write("message_stop", wire.Object{})
}
