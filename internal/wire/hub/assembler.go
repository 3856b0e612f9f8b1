package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/sse"
	"osr/internal/wire"
)

// These bound what a provider's stream can make osr hold.
const (
	largestAnswer = 64 << 20
	mostBlocks    = 4096
)

// A Writer streams an answer in a client's API. It is told of one block at a time: Open, any Add, Close.
type Writer interface {
	Begin(*Answer)
	Open(*Block)
	Add(text string)
	Close(*Block)
	End(*Answer)
	// Take appends the events written since it was last called.
	Take(out []sse.Event) []sse.Event
}

// Events gives a Writer its Take.
type Events struct{ written []sse.Event }

// Write adds an event. Its name may be "".
func (e *Events) Write(name string, data []byte) {
	e.written = append(e.written, sse.Event{Name: name, Data: data})
}

// Take appends the events written since it was last called.
func (e *Events) Take(out []sse.Event) []sse.Event {
	out, e.written = append(out, e.written...), e.written[:0]
	return out
}

// An Assembler puts an answer together from its fragments. Those of parallel
// calls may come interleaved, which not every client can follow, so a block
// that begins while a call is unfinished waits for its turn.
type Assembler struct {
	Answer
	// Writer, if set, is told of each block as it grows.
	Writer Writer
	// Begun says that there is content, Finished that there will be no more, and Ended that the last event has come.
	Begun, Finished, Ended bool

	// pending holds the blocks that are not closed. Only the first can be open.
	pending      []*growing
	latest       map[blockKey]*growing
	writing, bad bool
}

type blockKey struct {
	index int
	kind  Kind
}

type growing struct {
	Block
	text       strings.Builder
	open, done bool
}

// Add appends a fragment to the block of its kind that the provider has given this index.
func (a *Assembler) Add(index int, fragment Block) {
	key := blockKey{index, fragment.Kind}
	b := a.latest[key]
	switch {
	case fragment.Text == "" && fragment.Seal.Data == "" && fragment.Name == "" && fragment.ID == "":
		return
	case b != nil && b.done && b.Kind == Call:
		a.bad = a.bad || strings.TrimSpace(fragment.Text) != "" // Its arguments were whole JSON.
		return
	case b == nil || b.done:
		b = a.begin(key)
		if b == nil {
			return
		}
	}
	a.Begun, a.OutputBytes = true, a.OutputBytes+len(fragment.Text)
	b.ID, b.Name = cmp.Or(b.ID, fragment.ID), cmp.Or(b.Name, fragment.Name)
	if b.Seal.Origin == "" || fragment.Seal.Data != "" {
		b.Seal = fragment.Seal
	}
	b.text.WriteString(fragment.Text)
	if b.open && fragment.Text != "" {
		a.Writer.Add(fragment.Text)
	}
	a.advance()
}

// begin starts a block, which ends the one before unless that is an unfinished call.
func (a *Assembler) begin(key blockKey) *growing {
	if len(a.Blocks)+len(a.pending) >= mostBlocks {
		a.bad = true
		return nil
	}
	if n := len(a.pending); n > 0 {
		last := a.pending[n-1]
		last.done = last.done || last.Kind != Call || last.Name != "" && gjson.Valid(last.text.String())
	}
	if a.latest == nil {
		a.latest = map[blockKey]*growing{}
	}
	b := &growing{Block: Block{Kind: key.kind}}
	a.latest[key], a.pending = b, append(a.pending, b)
	return b
}

// Knows reports whether the block of that index and kind has begun.
func (a *Assembler) Knows(index int, kind Kind) bool { return a.latest[blockKey{index, kind}] != nil }

// HasText reports whether any text has come for the block of that index and kind.
func (a *Assembler) HasText(index int, kind Kind) bool {
	b := a.latest[blockKey{index, kind}]
	return b != nil && b.text.Len() > 0
}

// Done says that the blocks of an index are whole, or with kinds only those.
func (a *Assembler) Done(index int, kinds ...Kind) {
	for kind := range Result {
		if b := a.latest[blockKey{index, kind}]; b != nil && (kinds == nil || slices.Contains(kinds, kind)) {
			b.done = true
		}
	}
	a.advance()
}

// advance closes the blocks that are done and opens the next.
func (a *Assembler) advance() {
	for len(a.pending) > 0 {
		b := a.pending[0]
		if b.Kind == Call && !b.open {
			if b.Name == "" && !b.done {
				return
			}
			if b.ID == "" {
				b.ID = NewID("call")
			}
		}
		if b.Kind == Call && b.done && b.text.Len() == 0 {
			b.text.WriteString("{}")
			if b.open {
				a.Writer.Add("{}")
			}
		}
		if a.Writer != nil && !b.open {
			a.open(b)
		}
		if !b.done {
			return
		}
		b.Text = b.text.String()
		a.Blocks, a.pending = append(a.Blocks, b.Block), a.pending[1:]
		if b.open {
			a.Writer.Close(&b.Block)
		}
	}
}

func (a *Assembler) open(b *growing) {
	a.beginWriting()
	a.Writer.Open(&b.Block)
	b.open = true
	if b.text.Len() > 0 {
		a.Writer.Add(b.text.String())
	}
}

func (a *Assembler) beginWriting() {
	if !a.writing {
		a.writing = true
		a.Writer.Begin(&a.Answer)
	}
}

// Err returns wire.ErrMalformed if the fragments make no answer, or too large a one.
func (a *Assembler) Err() error {
	if a.bad || a.OutputBytes > largestAnswer {
		return wire.ErrMalformed
	}
	return nil
}

// Flush closes every block.
func (a *Assembler) Flush() {
	for _, b := range a.pending {
		b.done = true
	}
	a.advance()
}

// End closes every block and has the Writer end its stream.
func (a *Assembler) End() {
	a.Flush()
	a.beginWriting()
	a.Writer.End(&a.Answer)
}

// Notes closes every block and returns what osr notes of the answer.
func (a *Assembler) Notes() wire.Answer {
	a.Flush()
	notes := a.Answer.Answer
	notes.Text, notes.Seals = Join(a.Blocks, "", Text), slices.Clip(notes.Seals)
	for _, b := range a.Blocks {
		switch {
		case b.Kind == Call:
			notes.ToolCalls = append(notes.ToolCalls, wire.ToolCall{Name: b.Name, Arguments: b.Text})
		case b.Kind == Refusal:
			notes.Other = true
		case b.Seal.Data != "":
			notes.Seals = append(notes.Seals, b.Seal.Data)
		}
	}
	if notes.Finish == wire.Stopped && len(notes.ToolCalls) > 0 {
		notes.Finish = wire.CalledTools
	}
	return notes
}
