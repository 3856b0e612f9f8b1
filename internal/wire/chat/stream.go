package chat

import (
	"bytes"
	"cmp"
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

// A stream is the wire.Stream of chat completions.
type stream struct {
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
	usual    pattern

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
func (API) NewStream(r *wire.Request, mask *guard.Mask) wire.Stream {
	return &stream{
		wantsUsage: r.WantsUsage, expected: max(r.Size.Answers, 1), mask: mask, wantsJSON: r.Format != "", choices: map[int]*streamedChoice{},
	}
}

func (s *stream) Begun() bool { return s.begun }

func (s *stream) Ended() bool { return s.ended }

func (s *stream) Whole() bool { return s.begun && (s.ended || s.finished >= s.expected) }

func (s *stream) Next(event sse.Event, out []sse.Event) ([]sse.Event, error) {
	data := bytes.TrimSpace(event.Data)
	switch {
	case event.Comment || len(data) == 0:
		return append(out, sse.KeepAlive()), nil
	case string(data) == done:
		s.ended = true
		return out, nil
	case event.Name == "error":
		return out, &wire.ReportedError{Body: data}
	}
	if text, ok := s.usual.match(data); ok {
		s.addText(text)
		return append(out, event), nil
	}
	root, err := wire.ParseAnswer(data)
	if err != nil {
		return out, err
	}
	var fields [3]gjson.Result
	wire.Pick(root, []string{"id", "choices", "usage"}, fields[:])
	s.answer.ID = cmp.Or(s.answer.ID, fields[0].Str)
	chunk, choices := root.Raw, wire.Items(fields[1])
	if len(choices) == 1 && fields[2].Type == gjson.Null && s.followText(data, choices[0]) {
		return append(out, event), nil
	}
	if usage := fields[2]; usage.IsObject() {
		s.answer.ReadUsage(usage, "prompt", "completion")
		s.usageChunk = wire.SetRaw(chunk, "choices", "[]")
		if len(choices) == 0 {
			return out, nil
		}
		chunk = wire.Remove(chunk, "usage")
	} else if !fields[1].Exists() && event.Name != "" {
		return out, nil // A ping of the provider's own, which SDKs would take for a chunk.
	}
	for i, choice := range choices {
		if err := choiceError(choice); err != nil {
			return out, err
		}
		s.template = chunk
		chunk = s.follow(chunk, "choices."+strconv.Itoa(i), choice)
	}
	if chunk != root.Raw {
		event.Data = []byte(chunk)
	}
	return append(out, event), nil
}

// followText notes a choice that only adds to the text of an answer under way, as
// nearly all do, and reports whether it was one. It is a quick way past follow.
func (s *stream) followText(chunk []byte, value gjson.Result) bool {
	var fields [4]gjson.Result
	wire.Pick(value, []string{"index", "delta", "finish_reason", "error"}, fields[:])
	choice, delta := s.choices[0], wire.Members(fields[1])
	if s.mask != nil || choice == nil || !s.begun || fields[0].Num != 0 || fields[2].Type != gjson.Null || fields[3].Exists() ||
		len(delta) != 1 || delta[0].Name != "content" || delta[0].Value.Type != gjson.String {
		return false
	}
	s.usual = patternOf(chunk, delta[0].Value)
	s.addText(delta[0].Value.Str)
	return true
}

func (s *stream) addText(text string) {
	s.answer.OutputBytes += len(text)
	if s.choices[0].text.Len() < maxKept {
		s.choices[0].text.WriteString(text)
	}
}

// follow notes one choice of a chunk, which stands at path, and returns the chunk as the client should get it.
func (s *stream) follow(chunk, path string, value gjson.Result) string {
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
	for i, fragment := range wire.Items(delta.Get("tool_calls")) {
		chunk = s.followCall(chunk, fmt.Sprintf("%s.delta.tool_calls.%d", path, i), choice, fragment)
	}
	if s.mask != nil && delta.Get("tool_calls.0").Exists() {
		chunk = choice.flush(chunk, path+".delta", atCalls)
	} else if s.mask != nil && delta.Get("content").Str != "" {
		chunk = choice.flush(chunk, path+".delta", atContent)
	}
	if holdsOther(wire.Members(delta)) {
		s.begun, s.answer.Other = true, true
	}
	if details := delta.Get("reasoning_details"); details.Get("0").Exists() {
		s.begun = true
		s.noteSeals(details)
	}
	if finish := value.Get("finish_reason").Str; finish != "" {
		if choice.finish == "" {
			s.finished++
		}
		if finish == wire.Stopped && choice.reindexed {
			// The providers that leave out indices also fail to say that they called tools.
			finish = wire.CalledTools
			chunk = wire.SetString(chunk, path+".finish_reason", finish)
		}
		s.begun, choice.finish = true, finish
		chunk = choice.flush(chunk, path+".delta", atEnd)
	}
	return chunk
}

// followCall notes a fragment of a tool call, and gives it an index of its own if it lacks one.
func (s *stream) followCall(chunk, path string, choice *streamedChoice, fragment gjson.Result) string {
	s.begun = true
	s.noteSeals(fragment.Get("extra_content"))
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
		chunk = wire.SetRaw(chunk, path+".index", strconv.Itoa(index))
	}
	call := choice.calls[index]
	if call == nil {
		if len(choice.calls) >= maxToolCalls {
			return chunk
		}
		call = &streamedCall{id: id}
		choice.calls[index] = call
	}
	choice.lastCall = index
	if name != "" {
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

func (s *stream) noteSeals(field gjson.Result) {
	if len(s.answer.Seals) < maxToolCalls {
		s.answer.Seals = append(s.answer.Seals, sealsIn(field)...)
	}
}

func (s *stream) Close() []sse.Event {
	var events []sse.Event
	for index, choice := range s.choices {
		empty := fmt.Sprintf(`[{"index":%d,"delta":{},"finish_reason":null}]`, index)
		if chunk := wire.SetRaw(s.template, "choices", empty); choice.finish == "" {
			if flushed := choice.flush(chunk, "choices.0.delta", atEnd); flushed != chunk {
				events = append(events, sse.Event{Data: []byte(flushed)})
			}
		}
	}
	if s.wantsUsage && s.usageChunk != "" {
		events = append(events, sse.Event{Data: []byte(s.usageChunk)})
	}
	return append(events, sse.Event{Data: []byte(done)})
}

func (s *stream) Answer() wire.Answer {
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
