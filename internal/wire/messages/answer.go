package messages

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// ReadAnswer notes what a whole answer holds.
func (api API) ReadAnswer(root gjson.Result) (wire.Answer, error) {
	var a hub.Assembler
	api.LiftAnswer(root, &a)
	if !root.Get("content").IsArray() {
		return a.Notes(), wire.ErrMalformed
	}
	return a.Notes(), a.Err()
}

// LiftAnswer translates a whole answer, or the start of a streamed one.
func (API) LiftAnswer(root gjson.Result, into *hub.Assembler) {
	into.ID, into.Model = cmp.Or(into.ID, root.Get("id").Str), root.Get("model").Str
	for i, block := range wire.Items(root.Get("content")) {
		liftOutput(i, block, into, true)
		into.Done(i)
	}
	liftEnding(root, root.Get("usage"), into)
}

func liftOutput(index int, block gjson.Result, into *hub.Assembler, isWhole bool) {
	switch kind := block.Get("type").Str; kind {
	case "text", "thinking", "redacted_thinking", "tool_use":
		blocks, _ := liftBlock(0, block) // These types are never lost.
		if kind == "tool_use" && !isWhole && len(wire.Members(block.Get("input"))) == 0 {
			blocks[0].Text = "" // The input is yet to come.
		}
		into.Add(index, blocks[0])
	default:
		into.Begun, into.Other = true, true
		into.Hosted = into.Hosted || strings.HasSuffix(kind, "_tool_use")
	}
}

// liftEnding notes why the message stopped, if it has, and its usage so far.
func liftEnding(message, usage gjson.Result, into *hub.Assembler) {
	switch message.Get("stop_reason").Str {
	case "":
	case "max_tokens", "model_context_window_exceeded":
		into.Finish = wire.Cut
	case "refusal":
		into.Finish = wire.Filtered
	default:
		into.Finish = wire.Stopped
	}

	// A stream's figures are running totals, of which an event may leave some out.
	u := *cmp.Or(into.Usage, &catalogue.Usage{})
	// The API counts as input only what was neither read from the cache nor written to it.
	fresh := cmp.Or(wire.Count(usage, "input_tokens"), u.Input-u.Cached-u.CacheWrite)
	u.Cached = cmp.Or(wire.Count(usage, "cache_read_input_tokens"), u.Cached)
	u.CacheWrite = cmp.Or(wire.Count(usage, "cache_creation_input_tokens"), u.CacheWrite)
	u.LongCacheWrite = cmp.Or(wire.Count(usage, "cache_creation.ephemeral_1h_input_tokens"), u.LongCacheWrite)
	u.Output = cmp.Or(wire.Count(usage, "output_tokens"), u.Output)
	// A compaction is billed beside these. It is reported at the end, with all the other figures.
	for _, extra := range usage.Get(`iterations.#(type=="compaction")#`).Array() {
		fresh += wire.Count(extra, "input_tokens")
		u.Output += wire.Count(extra, "output_tokens")
		u.Cached += wire.Count(extra, "cache_read_input_tokens")
		u.CacheWrite += wire.Count(extra, "cache_creation_input_tokens")
	}
	u.Input = fresh + u.Cached + u.CacheWrite
	if u.Input > 0 {
		into.Usage = &u
	}
	into.ReasoningTokens = cmp.Or(wire.Count(usage, "output_tokens_details.thinking_tokens"), into.ReasoningTokens)
}

// NewStream returns the follower for one attempt. mask, if set, is what was hidden from the provider.
func (api API) NewStream(r *wire.Request, mask *guard.Mask) wire.Stream {
	return hub.NewFollower(api, r, mask)
}

// LiftEvent translates an event of a stream.
func (api API) LiftEvent(event gjson.Result, into *hub.Assembler) error {
	switch index := int(event.Get("index").Int()); event.Get("type").Str {
	case "message_start":
		api.LiftAnswer(event.Get("message"), into)
	case "content_block_start":
		liftOutput(index, event.Get("content_block"), into, false)
	case "content_block_delta":
		piece := api.Piece(event)
		fragment := hub.Block{Kind: piece.Kind}
		if piece.Path != "" {
			fragment.Text = event.Get(piece.Path).Str
		}
		if piece.Kind == hub.Reasoning {
			fragment.Seal = hub.Seal{Origin: hub.Thinking, Data: event.Get("delta.signature").Str}
		}
		if piece.Kind != hub.Call || into.Knows(index, hub.Call) { // A hosted tool's input streams too.
			into.Add(index, fragment)
		}
	case "content_block_stop":
		into.Done(index)
	case "message_delta":
		liftEnding(event.Get("delta"), event.Get("usage"), into)
		into.Finished = into.Finish != ""
	case "message_stop":
		into.Ended = true
	case "":
		return wire.ErrMalformed
	}
	return nil
}

// Piece says what an event does to the text of a block.
func (API) Piece(event gjson.Result) hub.Piece {
	piece := hub.Piece{Block: int(event.Get("index").Int())}
	switch event.Get("delta.type").Str {
	case "text_delta":
		piece.Path = "delta.text"
	case "input_json_delta":
		piece.Kind, piece.Path = hub.Call, "delta.partial_json"
	case "thinking_delta":
		piece.Kind, piece.Path = hub.Reasoning, "delta.thinking"
	case "signature_delta":
		piece.Kind, piece.Ends = hub.Reasoning, true
	default:
		piece.Ends = event.Get("type").Str == "content_block_stop"
	}
	return piece
}
