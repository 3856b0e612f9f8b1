package responses

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// ReadAnswer notes what a whole answer holds.
func (api API) ReadAnswer(root gjson.Result) (wire.Answer, error) {
	var a hub.Assembler
	api.LiftAnswer(root, &a)
	if status := root.Get("status").Str; !root.Get("output").IsArray() || status != "" && status != "completed" && status != "incomplete" {
		return a.Notes(), wire.ErrMalformed
	}
	return a.Notes(), a.Err()
}

// LiftAnswer translates a whole answer, or what the events before the last one have left out.
func (API) LiftAnswer(root gjson.Result, into *hub.Assembler) {
	into.ID, into.Model = cmp.Or(into.ID, root.Get("id").Str), root.Get("model").Str
	if !into.Begun {
		for i, item := range wire.Items(root.Get("output")) {
			liftOutput(i, item, into)
		}
	}
	into.ReadUsage(root.Get("usage"), "input", "output")
	switch {
	case root.Get("status").Str != "incomplete":
		into.Finish = wire.Stopped
	case root.Get("incomplete_details.reason").Str == "content_filter":
		into.Finish = wire.Filtered
	default:
		into.Finish = wire.Cut
	}
}

// liftOutput takes in a whole item, but for the texts that have been streamed.
func liftOutput(index int, item gjson.Result, into *hub.Assembler) {
	kind := kindOf(item)
	blocks, err := liftItem(0, item, true)
	if err != nil {
		into.Begun, into.Other = true, true
		into.Hosted = into.Hosted || strings.HasSuffix(kind, "_call") && isHosted(strings.TrimSuffix(strings.TrimSuffix(kind, "_call"), "_tool"))
	}
	if id := item.Get("id").Str; kind == "reasoning" && id != "" {
		into.Seals = append(into.Seals, id)
	}
	if sealed := item.Get("encrypted_content").Str; kind != "reasoning" && sealed != "" {
		into.Seals = append(into.Seals, sealed)
	}
	for i := range blocks {
		if into.HasText(index, blocks[i].Kind) {
			blocks[i].Text = ""
		}
	}
	for _, b := range blocks {
		into.Add(index, b)
	}
	into.Done(index)
}

// NewStream returns the follower for one attempt. mask, if set, is what was hidden from the provider.
func (api API) NewStream(r *wire.Request, mask *guard.Mask) wire.Stream {
	return hub.NewFollower(api, r, mask)
}

// LiftEvent translates an event of a stream.
func (api API) LiftEvent(event gjson.Result, into *hub.Assembler) error {
	index, response := int(event.Get("output_index").Int()), event.Get("response")
	switch kind := event.Get("type").Str; kind {
	case "response.created":
		into.ID, into.Model = cmp.Or(into.ID, response.Get("id").Str), response.Get("model").Str
	case "response.output_item.added":
		if item := event.Get("item"); kindOf(item) == "function_call" {
			into.Add(index, hub.Block{Kind: hub.Call, ID: item.Get("call_id").Str, Name: item.Get("name").Str})
		} else if kindOf(item) != "message" && kindOf(item) != "reasoning" {
			into.Begun = true
		}
	case "response.reasoning_summary_part.added":
		if into.HasText(index, hub.Reasoning) {
			into.Add(index, hub.Block{Kind: hub.Reasoning, Text: "\n\n"})
		}
	case "response.output_text.delta", "response.refusal.delta", "response.function_call_arguments.delta",
		"response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		fragment := hub.Block{Kind: api.Piece(event).Kind, Text: event.Get("delta").Str}
		if fragment.Kind == hub.Reasoning {
			fragment.Seal.Origin = hub.Encrypted
		}
		into.Add(index, fragment)
	case "response.output_item.done":
		liftOutput(index, event.Get("item"), into)
	case "response.completed", "response.incomplete":
		api.LiftAnswer(response, into)
		into.Finished, into.Ended = true, true
	case "response.failed":
		into.ReadUsage(response.Get("usage"), "input", "output")
		return &wire.ReportedError{Body: wire.Object{}.Set("error", response.Get("error")).JSON()}
	case "":
		return wire.ErrMalformed
	}
	return nil
}

// Piece says what an event does to the text of an item.
func (API) Piece(event gjson.Result) hub.Piece {
	kind := event.Get("type").Str
	piece := hub.Piece{Block: int(event.Get("output_index").Int()), Ends: strings.HasSuffix(kind, ".done")}
	if strings.HasSuffix(kind, ".delta") && event.Get("delta").Type == gjson.String {
		piece.Path = "delta"
	}
	switch {
	case strings.Contains(kind, "arguments"):
		piece.Kind = hub.Call
	case strings.Contains(kind, "reasoning"):
		piece.Kind = hub.Reasoning
	case strings.Contains(kind, "refusal"):
		piece.Kind = hub.Refusal
	}
	return piece
}
