package hub

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/sse"
	"osr/internal/wire"
)

// eventAPI is an API whose events are typed, and speak of one block each.
type eventAPI interface {
	LiftEvent(event gjson.Result, into *Assembler) error
	// Piece says what an event does to the text of a block.
	Piece(event gjson.Result) Piece
}

// A Piece is what an event does to a block's text: add to it, end it, or neither.
type Piece struct {
	Block int
	// Path is where the event holds more of the text, or "".
	Path string
	Kind Kind
	Ends bool
}

// A Follower is the wire.Stream of an API with typed events. They pass as they are, but for what was masked.
type Follower struct {
	api       eventAPI
	answer    Assembler
	mask      *guard.Mask
	wantsJSON bool
	// restoring holds the texts that may end in half a placeholder.
	restoring []*restoring
	closing   []sse.Event
}

type restoring struct {
	Piece
	*guard.Restorer
	// last is the text's latest event, on which one for the rest is modelled.
	last sse.Event
}

// NewFollower returns the follower for one attempt. mask, if set, is what was hidden from the provider.
func NewFollower(api eventAPI, r *wire.Request, mask *guard.Mask) *Follower {
	return &Follower{api: api, mask: mask, wantsJSON: r.Format != ""}
}

// Next implements wire.Stream.
func (f *Follower) Next(event sse.Event, out []sse.Event) ([]sse.Event, error) {
	data := bytes.TrimSpace(event.Data)
	if event.Comment || len(data) == 0 || string(data) == "[DONE]" {
		return append(out, sse.KeepAlive()), nil
	}
	root, err := wire.ParseAnswer(data)
	if err == nil {
		err = f.api.LiftEvent(root, &f.answer)
	}
	if err == nil {
		err = f.answer.Err()
	}
	if err != nil {
		return out, err
	}
	if f.mask != nil {
		out, event = f.restore(out, event, root)
	}
	if f.answer.Finished {
		f.closing = append(f.closing[:min(len(f.closing), mostBlocks)], event)
		return out, nil
	}
	return append(out, event), nil
}

// restore returns the event with its values restored, and appends what was held back of the texts that it ends.
func (f *Follower) restore(out []sse.Event, event sse.Event, root gjson.Result) ([]sse.Event, sse.Event) {
	piece := f.api.Piece(root)
	if piece.Path != "" && len(f.restoring) < mostBlocks {
		i := slices.IndexFunc(f.restoring, func(r *restoring) bool { return r.Piece == piece })
		if i < 0 {
			isJSON := piece.Kind == Call || piece.Kind == Text && f.wantsJSON
			i = len(f.restoring)
			f.restoring = append(f.restoring, &restoring{Piece: piece, Restorer: f.mask.Stream(isJSON)})
		}
		r := f.restoring[i]
		r.last = event
		return out, r.with(r.Write(root.Get(piece.Path).Str))
	}
	f.restoring = slices.DeleteFunc(f.restoring, func(r *restoring) bool {
		ends := f.answer.Finished || piece.Ends && piece.Block == r.Block
		if ends {
			if rest := r.Flush(); rest != "" {
				out = append(out, r.with(rest))
			}
		}
		return ends
	})
	event.Data = []byte(wire.Restore(root.Raw, f.mask))
	return out, event
}

func (r *restoring) with(text string) sse.Event {
	return sse.Event{Name: r.last.Name, Data: []byte(wire.SetString(string(r.last.Data), r.Path, text))}
}

// Begun implements wire.Stream.
func (f *Follower) Begun() bool { return f.answer.Begun || f.answer.Ended && f.answer.Finished }

// Ended implements wire.Stream.
func (f *Follower) Ended() bool { return f.answer.Ended }

// Whole implements wire.Stream.
func (f *Follower) Whole() bool { return f.answer.Ended && f.answer.Finished }

// Close implements wire.Stream.
func (f *Follower) Close() []sse.Event { return f.closing }

// Answer implements wire.Stream.
func (f *Follower) Answer() wire.Answer { return f.answer.Notes() }
