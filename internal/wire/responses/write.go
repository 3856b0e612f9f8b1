package responses

import (
	"time"

	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// NewID returns an id for a translated answer.
func (API) NewID() string { return hub.NewID("resp") }

// LowerAnswer translates a whole answer from the hub's format.
func (API) LowerAnswer(r *wire.Request, a *hub.Answer) ([]byte, error) {
	output := []wire.Object{}
	for _, b := range a.Blocks {
		output = append(output, outputItem(newItemID(b.Kind), &b, true))
	}
	response := newResponse(r, a)
	finish(response, a, output)
	return response.JSON(), nil
}

// newResponse returns a response in progress. The API repeats the request's settings in it.
func newResponse(r *wire.Request, a *hub.Answer) wire.Object {
	response := wire.Object{
		"id": a.ID, "object": "response", "created_at": time.Now().Unix(), "model": a.Model, "status": "in_progress",
		"output": []wire.Object{}, "usage": nil, "error": nil, "incomplete_details": nil, "instructions": nil, "previous_response_id": nil,
		"metadata": wire.Object{}, "parallel_tool_calls": true, "store": true, "tool_choice": "auto", "tools": []wire.Object{},
		"text": wire.Object{"format": wire.Object{"type": "text"}},
	}
	for _, field := range wire.Members(wire.Parse(r.Body)) {
		switch field.Name {
		case "instructions", "max_output_tokens", "metadata", "parallel_tool_calls", "reasoning", "store", "temperature", "text",
			"tool_choice", "tools", "top_p":
			response.Set(field.Name, field.Value)
		}
	}
	return response.Set("previous_response_id", r.Sent.Previous)
}

func finish(response wire.Object, a *hub.Answer, output []wire.Object) {
	response["status"] = "completed"
	response["output"] = output
	response["usage"] = a.OpenAIUsage("input", "output")
	if reason := map[string]string{wire.Cut: "max_output_tokens", wire.Filtered: "content_filter"}[a.Finish]; reason != "" {
		response["status"] = "incomplete"
		response["incomplete_details"] = wire.Object{"reason": reason}
	}
}

func newItemID(kind hub.Kind) string {
	switch kind {
	case hub.Call:
		return hub.NewID("fc")
	case hub.Reasoning:
		return hub.NewID("rs")
	}
	return hub.NewID("msg")
}

func outputItem(id string, b *hub.Block, isWhole bool) wire.Object {
	item, status := wire.Object{"type": "message", "role": "assistant", "content": []wire.Object{}}, "in_progress"
	switch {
	case b.Kind == hub.Reasoning && isWhole:
		return wire.Object{"id": id, "type": "reasoning", "summary": summaryOf(b), "encrypted_content": b.Seal.Wrap()}
	case b.Kind == hub.Reasoning:
		return wire.Object{"id": id, "type": "reasoning", "summary": []wire.Object{}}
	case b.Kind == hub.Call:
		item = lowerCall(b)
	case isWhole:
		item["content"] = []wire.Object{partOf(b.Kind, b.Text)}
	}
	if isWhole {
		status = "completed"
	}
	return item.Set("id", id).Set("status", status)
}

func partOf(kind hub.Kind, text string) wire.Object {
	switch kind {
	case hub.Reasoning:
		return wire.Object{"type": "summary_text", "text": text}
	case hub.Refusal:
		return wire.Object{"type": "refusal", "refusal": text}
	}
	return wire.Object{"type": "output_text", "text": text, "annotations": []wire.Object{}, "logprobs": []wire.Object{}}
}

// A spelling gives the names in the events of one kind of block.
type spelling struct {
	// text and part name the events, field is where the whole text stands, and index numbers the part.
	text, field, part, index string
}

func spellingOf(kind hub.Kind) spelling {
	switch kind {
	case hub.Call:
		return spelling{text: "function_call_arguments", field: "arguments"}
	case hub.Reasoning:
		return spelling{"reasoning_summary_text", "text", "reasoning_summary_part", "summary_index"}
	case hub.Refusal:
		return spelling{"refusal", "refusal", "content_part", "content_index"}
	}
	return spelling{"output_text", "text", "content_part", "content_index"}
}

// A writer streams a translated answer.
type writer struct {
	hub.Events
	request  *wire.Request
	response wire.Object
	output   []wire.Object
	sent     int

	// The rest is about the open block.
	spelling
	kind    hub.Kind
	id      string
	hasPart bool
}

// NewWriter returns the writer of a translated stream.
func (API) NewWriter(r *wire.Request) hub.Writer { return &writer{request: r, output: []wire.Object{}} }

func (w *writer) write(kind string, event wire.Object) {
	event["type"], event["sequence_number"] = "response."+kind, w.sent
	w.Write("response."+kind, event.JSON())
	w.sent++
}

// writeInItem writes an event about the inside of the open item.
func (w *writer) writeInItem(kind string, event wire.Object) {
	event["item_id"], event["output_index"] = w.id, len(w.output)
	if w.index != "" {
		event[w.index] = 0
	}
	if w.kind == hub.Text && event["part"] == nil {
		event["logprobs"] = []wire.Object{}
	}
	w.write(kind, event)
}

func (w *writer) Begin(a *hub.Answer) {
	w.response = newResponse(w.request, a)
	w.write("created", wire.Object{"response": w.response})
	w.write("in_progress", wire.Object{"response": w.response})
}

func (w *writer) Open(b *hub.Block) {
	w.spelling = spellingOf(b.Kind)
	w.kind = b.Kind
	w.id = newItemID(b.Kind)
	w.hasPart = false
	w.write("output_item.added", wire.Object{"output_index": len(w.output), "item": outputItem(w.id, b, false)})
}

func (w *writer) Add(text string) {
	if w.part != "" && !w.hasPart {
		w.writeInItem(w.part+".added", wire.Object{"part": partOf(w.kind, "")})
		w.hasPart = true
	}
	w.writeInItem(w.text+".delta", wire.Object{"delta": text})
}

func (w *writer) Close(b *hub.Block) {
	if b.Text != "" {
		w.writeInItem(w.text+".done", wire.Object{w.field: b.Text}.Set("name", b.Name))
	}
	if w.hasPart {
		w.writeInItem(w.part+".done", wire.Object{"part": partOf(w.kind, b.Text)})
	}
	item := outputItem(w.id, b, true)
	w.write("output_item.done", wire.Object{"output_index": len(w.output), "item": item})
	w.output = append(w.output, item)
}

func (w *writer) End(a *hub.Answer) {
	finish(w.response, a, w.output)
	status, _ := w.response["status"].(string)
	w.write(status, wire.Object{"response": w.response})
}
