package chat

import (
	"time"

	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// NewID returns an id for a translated answer.
func (API) NewID() string { return hub.NewID("chatcmpl") }

// LowerAnswer translates a whole answer from the hub's format.
func (API) LowerAnswer(_ *wire.Request, a *hub.Answer) ([]byte, error) {
	var details []wire.Object
	for _, b := range a.Blocks {
		if b.Seal.Data != "" {
			details = append(details, lowerDetail(&b, len(details)))
		}
	}
	message := assistantMessage(a.Blocks, "").Set("refusal", hub.Join(a.Blocks, "", hub.Refusal)).
		Set("reasoning_content", hub.Join(a.Blocks, "\n\n", hub.Reasoning)).Set("reasoning_details", details)
	if message["content"] == nil && len(a.ToolCalls) == 0 && message["refusal"] == nil {
		message["content"] = ""
	}
	body := envelope(a, "chat.completion")
	body["choices"] = []wire.Object{{"index": 0, "message": message, "finish_reason": a.Finish, "logprobs": nil}}
	body["usage"] = a.OpenAIUsage("prompt", "completion")
	return body.JSON(), nil
}

func envelope(a *hub.Answer, object string) wire.Object {
	return wire.Object{"id": a.ID, "object": object, "created": time.Now().Unix(), "model": a.Model}
}

// lowerDetail writes sealed reasoning as OpenRouter does, since clients that keep any keep that.
func lowerDetail(b *hub.Block, index int) wire.Object {
	return wire.Object{"type": "reasoning.text", "index": index, "text": b.Text, "signature": b.Seal.Wrap()}
}

// A writer streams a translated answer.
type writer struct {
	hub.Events
	wantsUsage bool
	chunk      wire.Object
	open       hub.Kind
	// calls and details count those that have been closed.
	calls, details int
}

// NewWriter returns the writer of a translated stream.
func (API) NewWriter(r *wire.Request) hub.Writer { return &writer{wantsUsage: r.WantsUsage} }

func (w *writer) write(delta wire.Object, finish any) {
	w.chunk["choices"] = []wire.Object{{"index": 0, "delta": delta, "finish_reason": finish}}
	w.Write("", w.chunk.JSON())
}

func (w *writer) writeCall(call wire.Object) {
	call["index"] = w.calls
	w.write(wire.Object{"tool_calls": []wire.Object{call}}, nil)
}

func (w *writer) Begin(a *hub.Answer) {
	w.chunk = envelope(a, "chat.completion.chunk")
	w.write(wire.Object{"role": "assistant", "content": ""}, nil)
}

func (w *writer) Open(b *hub.Block) {
	w.open = b.Kind
	if b.Kind == hub.Call {
		w.writeCall(lowerCall(b))
	}
}

func (w *writer) Add(text string) {
	switch w.open {
	case hub.Call:
		w.writeCall(wire.Object{"function": wire.Object{"arguments": text}})
	case hub.Reasoning:
		w.write(wire.Object{"reasoning_content": text}, nil)
	case hub.Refusal:
		w.write(wire.Object{"refusal": text}, nil)
	default:
		w.write(wire.Object{"content": text}, nil)
	}
}

func (w *writer) Close(b *hub.Block) {
	if b.Kind == hub.Call {
		w.calls++
	}
	if b.Seal.Data != "" {
		w.write(wire.Object{"reasoning_details": []wire.Object{lowerDetail(b, w.details)}}, nil)
		w.details++
	}
}

func (w *writer) End(a *hub.Answer) {
	w.write(wire.Object{}, a.Finish)
	if w.wantsUsage {
		w.chunk["choices"] = []wire.Object{}
		w.chunk["usage"] = a.OpenAIUsage("prompt", "completion")
		w.Write("", w.chunk.JSON())
	}
	w.Write("", []byte(done))
}
