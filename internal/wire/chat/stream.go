package chat

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/sse"
	"osr/internal/wire"
)

const (
	done = "[DONE]"
	// maxToolCalls bounds what a provider's indices can make osr remember.
	maxToolCalls = 1024
	// maxKept bounds the copy of an answer that is kept to be checked and graded.
	maxKept = 1 << 20
)

// A Stream follows a provider's events and turns them into the client's.
type Stream struct {
	wantsUsage bool
	expected   int // How many choices were asked for.
	mask       *guard.Mask
	wantsJSON  bool

	answer  wire.Answer
	choices map[int]*streamedChoice
	// usageChunk is the latest report of usage, held back to go out once, at the end.
	usageChunk string
	// template is a chunk of this stream, on which osr models one of its own.
	template string

	begun, ended bool
	finished     int
}

// A streamedChoice is what has arrived of one choice.
type streamedChoice struct {
	text     strings.Builder
	calls    map[int]*streamedCall
	lastCall int
	// reindexed says that its tool calls came without usable indices.
	reindexed bool
	finish    string
	// restorers holds one restorer for each text field and for each call's arguments.
	restorers map[textKey]*guard.Restorer
}

type streamedCall struct {
	id, name  string
	arguments strings.Builder
}

// NewStream returns the follower for one attempt. mask, if set, is what was hidden from the provider.
func (r *Request) NewStream(mask *guard.Mask) *Stream {
	s := &Stream{wantsUsage: r.wantsUsage, expected: max(r.Size.Answers, 1), mask: mask, choices: map[int]*streamedChoice{}}
	if mask != nil {
		_, schema := r.Schemas()
		s.wantsJSON = schema != ""
	}
	return s
}

// Begun reports whether real content has come, and not only a preamble such as a role.
func (s *Stream) Begun() bool { return s.begun }

// Ended reports whether the provider has sent its last event.
func (s *Stream) Ended() bool { return s.ended }

// Whole reports whether the answer is complete, even if the stream should break off now.
func (s *Stream) Whole() bool { return s.begun && (s.ended || s.finished >= s.expected) }

// Next takes the provider's next event and returns the client's, if it gets one now.
// Its error is ErrMalformed or a *ReportedError.
func (s *Stream) Next(event sse.Event) (out sse.Event, forward bool, err error) {
	data := bytes.TrimSpace(event.Data)
	switch {
	case event.Comment || len(data) == 0:
		return sse.Event{Comment: true, Data: []byte("keep-alive")}, true, nil
	case string(data) == done:
		s.ended = true
		return out, false, nil
	case event.Name == "error":
		return out, false, &ReportedError{data}
	}
	root, err := readObject(data)
	if err != nil {
		return out, false, err
	}
	if s.answer.ID == "" {
		s.answer.ID = root.Get("id").Str
	}
	chunk, choices := root.Raw, items(root.Get("choices"))
	if usage := root.Get("usage"); usage.IsObject() {
		readUsage(&s.answer, usage)
		s.usageChunk = setRaw(chunk, "choices", "[]")
		if len(choices) == 0 {
			return out, false, nil
		}
		chunk = remove(chunk, "usage")
	} else if !root.Get("choices").Exists() && event.Name != "" {
		return out, false, nil // A ping of the provider's own, which SDKs would take for a chunk.
	}
	for i, choice := range choices {
		if err := choiceError(choice); err != nil {
			return out, false, err
		}
		s.template = chunk
		chunk = s.follow(chunk, "choices."+strconv.Itoa(i), choice)
	}
	if chunk != root.Raw {
		event.Data = []byte(chunk)
	}
	return event, true, nil
}

// follow notes one choice of a chunk, which stands at path, and returns the chunk as the client should get it.
func (s *Stream) follow(chunk, path string, value gjson.Result) string {
	index := int(min(max(value.Get("index").Int(), 0), maxAnswers))
	choice := s.choices[index]
	if choice == nil {
		choice = &streamedChoice{calls: map[int]*streamedCall{}, restorers: map[textKey]*guard.Restorer{}}
		s.choices[index] = choice
	}
	delta := value.Get("delta")
	for _, field := range textFields {
		if text := delta.Get(field).Str; text != "" {
			if field == "content" && choice.text.Len() < maxKept {
				choice.text.WriteString(text)
			}
			chunk = s.pass(chunk, path+".delta."+field, choice, textKey{field: field}, text)
		}
	}
	if text := delta.Get("function_call.arguments").Str; text != "" {
		chunk = s.pass(chunk, path+".delta."+legacyArguments, choice, textKey{field: legacyArguments}, text)
	}
	for i, fragment := range items(delta.Get("tool_calls")) {
		chunk = s.followCall(chunk, fmt.Sprintf("%s.delta.tool_calls.%d", path, i), choice, fragment)
	}
	if holdsOther(delta) {
		s.begun, s.answer.Other = true, true
	}
	if delta.Get("reasoning_details.0").Exists() {
		s.begun = true
	}
	if finish := value.Get("finish_reason").Str; finish != "" {
		if choice.finish == "" {
			s.finished++
		}
		if finish == "stop" && choice.reindexed {
			// The providers that leave out indices also fail to say that they called tools.
			finish = "tool_calls"
			chunk = setString(chunk, path+".finish_reason", finish)
		}
		s.begun, choice.finish = true, finish
		chunk = choice.flush(chunk, path+".delta")
	}
	return chunk
}

// followCall notes a fragment of a tool call, and gives it an index of its own if it lacks one.
func (s *Stream) followCall(chunk, path string, choice *streamedChoice, fragment gjson.Result) string {
	s.begun = true
	id, name, given := fragment.Get("id").Str, fragment.Get("function.name").Str, fragment.Get("index")
	index := int(given.Int())
	if !given.Exists() || choice.reindexed {
		index = choice.lastCall
	}
	for known, call := range choice.calls {
		if id != "" && call.id == id && (!given.Exists() || choice.reindexed) {
			index = known
		}
	}
	// A name opens a call. It is a new one if its id differs or, where there are neither ids nor indices, always.
	if call := choice.calls[index]; call != nil && name != "" && (id != "" && id != call.id || id == "" && !given.Exists()) {
		index = len(choice.calls)
	}
	if !given.Exists() || index != int(given.Int()) {
		choice.reindexed = true
		chunk = setRaw(chunk, path+".index", strconv.Itoa(index))
	}
	call := choice.calls[index]
	if call == nil {
		if len(choice.calls) >= maxToolCalls {
			return chunk
		}
		call = &streamedCall{id: id}
		choice.calls[index] = call
	}
	if choice.lastCall = index; name != "" {
		call.name = name
	}
	arguments := fragment.Get("function.arguments").Str
	if arguments == "" {
		return chunk
	}
	if s.answer.OutputBytes < maxKept {
		call.arguments.WriteString(arguments)
	}
	return s.pass(chunk, path+".function.arguments", choice, textKey{call: index}, arguments)
}

// Close returns the events that end a whole stream.
func (s *Stream) Close() []sse.Event {
	var events []sse.Event
	for index, choice := range s.choices {
		empty := fmt.Sprintf(`[{"index":%d,"delta":{},"finish_reason":null}]`, index)
		if chunk := setRaw(s.template, "choices", empty); choice.finish == "" {
			if flushed := choice.flush(chunk, "choices.0.delta"); flushed != chunk {
				events = append(events, sse.Event{Data: []byte(flushed)})
			}
		}
	}
	if s.wantsUsage && s.usageChunk != "" {
		events = append(events, sse.Event{Data: []byte(s.usageChunk)})
	}
	return append(events, sse.Event{Data: []byte(done)})
}

// Answer returns what has arrived so far.
func (s *Stream) Answer() wire.Answer {
	answer := s.answer
	first := s.choices[0]
	if first == nil {
		return answer
	}
	answer.Finish = first.finish
	if answer.OutputBytes >= maxKept {
		answer.Other = true // Too long to have been kept whole.
		return answer
	}
	answer.Text = first.text.String()
	for index := range maxToolCalls {
		if call := first.calls[index]; call != nil && call.name != "" {
			answer.ToolCalls = append(answer.ToolCalls, wire.ToolCall{Name: call.name, Arguments: call.arguments.String()})
		}
		if len(answer.ToolCalls) == len(first.calls) {
			break
		}
	}
	return answer
}
