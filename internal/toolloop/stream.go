package toolloop

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/sse"
	"osr/internal/wire"
)

// mostHeld bounds what one step's stream can make osr remember.
const mostHeld = 16 << 20

// A Joiner makes one stream of the steps' streams. Text and reasoning pass as they
// come. Tool calls wait for the end of their step, when it is known whose they are.
type Joiner struct {
	wantsUsage bool
	// structured says that the answer is JSON, which a remark before a tool's call would spoil. Then all waits for the last step.
	structured bool
	waiting    []string

	id, template string
	begun        bool
	// spoke says that an earlier step has sent text, from which the next is set apart.
	spoke bool

	// The rest is what has arrived of the current step's message.
	texts          map[string]*strings.Builder
	calls, details map[int64]*piece
	size           int
}

// A piece is a tool call or a detail of reasoning, which arrives in fragments.
type piece struct {
	fields string
	texts  map[string]*strings.Builder
}

// NewJoiner returns the joiner for a client's request.
func NewJoiner(r *wire.Request) *Joiner {
	j := &Joiner{wantsUsage: r.WantsUsage, structured: r.Format != ""}
	j.NextStep()
	return j
}

// NextStep forgets the message that has arrived.
func (j *Joiner) NextStep() {
	j.spoke = !j.structured && (j.spoke || j.texts["content"] != nil)
	j.texts = map[string]*strings.Builder{}
	j.calls = map[int64]*piece{}
	j.details = map[int64]*piece{}
	j.waiting = nil
	j.size = 0
}

// Next takes an event of the current step and returns those that the client gets now.
func (j *Joiner) Next(event sse.Event) ([]sse.Event, error) {
	if event.Comment && j.begun {
		return []sse.Event{event}, nil
	}
	chunk := string(event.Data)
	delta := gjson.Get(chunk, "choices.0.delta")
	if !delta.IsObject() {
		return nil, nil
	}
	j.id = cmp.Or(j.id, gjson.Get(chunk, "id").Str)
	j.template = wire.SetString(chunk, "id", j.id)
	j.size += len(delta.Raw)
	if j.size > mostHeld {
		return nil, wire.ErrMalformed
	}
	shown := j.take(delta)
	if shown == "{}" {
		return nil, nil
	}
	chunk = wire.SetRaw(wire.SetRaw(j.template, "choices.0.delta", shown), "choices.0.finish_reason", "null")
	if j.structured {
		j.waiting = append(j.waiting, chunk)
		return nil, nil
	}
	return j.events(chunk), nil
}

// take adds a delta to the step's message, and returns what the client may see of it.
func (j *Joiner) take(delta gjson.Result) (shown string) {
	var members []string
	for _, m := range wire.Members(delta) {
		value := m.Value.Raw
		switch {
		case m.Name == "tool_calls":
			merge(j.calls, m.Value, "function.arguments")
			continue
		case m.Name == "reasoning_details":
			merge(j.details, m.Value, "text", "summary")
			continue
		case m.Name == "role", m.Value.Type == gjson.Null, value == `""`:
			continue
		case m.Name == "content" && j.spoke && m.Value.Type == gjson.String:
			value, j.spoke = `"\n\n`+value[1:], false
			fallthrough
		case slices.Contains([]string{"content", "refusal", "reasoning", "reasoning_content"}, m.Name):
			appendTo(j.texts, m.Name, m.Value.Str)
		}
		members = append(members, string(wire.AppendString(nil, m.Name))+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func appendTo(texts map[string]*strings.Builder, path, text string) {
	if texts[path] == nil {
		texts[path] = new(strings.Builder)
	}
	texts[path].WriteString(text)
}

// merge adds fragments to their pieces. The texts at the paths grow, and any other field is given once.
func merge(pieces map[int64]*piece, fragments gjson.Result, paths ...string) {
	for _, fragment := range wire.Items(fragments) {
		index := fragment.Get("index").Int()
		// Encrypted reasoning comes whole, and may share its index with a summary.
		for fragment.Get("data").Exists() && pieces[index] != nil {
			index++
		}
		p := pieces[index]
		if p == nil {
			p = &piece{fragment.Raw, map[string]*strings.Builder{}}
			pieces[index] = p
		}
		for _, path := range paths {
			if text := fragment.Get(path); text.Type == gjson.String {
				appendTo(p.texts, path, text.Str)
			}
		}
		for _, path := range []string{"id", "type", "function.name", "extra_content", "signature"} {
			if value := fragment.Get(path); value.String() != "" && gjson.Get(p.fields, path).String() == "" {
				p.fields = wire.SetRaw(p.fields, path, value.Raw)
			}
		}
	}
}

func withTexts(object string, texts map[string]*strings.Builder) string {
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		object = wire.SetString(object, path, texts[path].String())
	}
	return object
}

func whole(pieces map[int64]*piece) []string {
	var all []string
	for _, index := range slices.Sorted(maps.Keys(pieces)) {
		all = append(all, withTexts(pieces[index].fields, pieces[index].texts))
	}
	return all
}

// Message returns the step's message as a plain answer would hold it.
func (j *Joiner) Message() string {
	message := j.withDetails(withTexts(`{"role":"assistant","content":null}`, j.texts))
	for _, call := range whole(j.calls) {
		message = wire.SetRaw(message, "tool_calls.-1", wire.Remove(call, "index"))
	}
	return message
}

func (j *Joiner) withDetails(message string) string {
	if len(j.details) == 0 {
		return message
	}
	return wire.SetRaw(message, "reasoning_details", wire.Array(whole(j.details)))
}

// events returns chunks as events. The stream's first names the role.
func (j *Joiner) events(chunks ...string) []sse.Event {
	var events []sse.Event
	for _, chunk := range chunks {
		if !j.begun {
			chunk, j.begun = wire.SetString(chunk, "choices.0.delta.role", "assistant"), true
		}
		events = append(events, sse.Event{Data: []byte(chunk)})
	}
	return events
}

// Close returns the events that end the client's stream.
func (j *Joiner) Close(e *Ending) []sse.Event {
	chunk := func(delta string, finish any) string {
		choice := wire.Object{"index": 0, "delta": json.RawMessage(delta), "finish_reason": finish}
		return wire.SetRaw(cmp.Or(j.template, "{}"), "choices", "["+string(choice.JSON())+"]")
	}
	chunks, held := j.waiting, j.withDetails("{}")
	if e.Calls != nil {
		held = wire.SetRaw(held, "tool_calls", e.calls(true))
	}
	if held != "{}" {
		chunks = append(chunks, chunk(held, nil))
	}
	if e.Total.Finish != "" {
		chunks = append(chunks, chunk("{}", e.Total.Finish))
	}
	events := j.events(chunks...)
	if j.wantsUsage {
		usage := wire.SetRaw(wire.SetRaw(chunk("{}", nil), "choices", "[]"), "usage", e.usage())
		events = append(events, sse.Event{Data: []byte(usage)})
	}
	return append(events, sse.Event{Data: []byte("[DONE]")})
}
