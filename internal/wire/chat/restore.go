package chat

import (
	"fmt"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

const legacyArguments = "function_call.arguments"

// A textKey names one of the texts that a choice streams: a field of its
// delta or, if field is empty, the arguments of a tool call.
type textKey struct {
	field string
	call  int
}

// pass counts a piece of generated text, which stands in chunk at path, and restores what was masked in it.
func (s *stream) pass(chunk, path string, choice *streamedChoice, key textKey, text string) string {
	s.begun = true
	s.answer.OutputBytes += len(text)
	if s.mask == nil {
		return chunk
	}
	restorer := choice.restorers[key]
	if restorer == nil {
		isJSON := key.field == "" || key.field == legacyArguments || key.field == "content" && s.wantsJSON
		restorer = s.mask.Stream(isJSON)
		choice.restorers[key] = restorer
	}
	if restored := restorer.Write(text); restored != text {
		return wire.SetString(chunk, path, restored)
	}
	return chunk
}

// The stages of an answer, in the order in which models write them.
const (
	atReasoning = iota
	atContent
	atCalls
	atEnd
)

func (k textKey) stage() int {
	switch k.field {
	case "reasoning", "reasoning_content":
		return atReasoning
	case "", legacyArguments:
		return atCalls
	}
	return atContent
}

// flush adds to the delta at path whatever the restorers of the texts before a stage still hold back.
func (c *streamedChoice) flush(chunk, path string, stage int) string {
	for key, restorer := range c.restorers {
		if key.stage() >= stage {
			continue
		}
		switch rest := restorer.Flush(); {
		case rest == "":
		case key.field != "":
			field := path + "." + key.field
			chunk = wire.SetString(chunk, field, gjson.Get(chunk, field).Str+rest)
		default:
			fragment := wire.SetString(fmt.Sprintf(`{"index":%d}`, key.call), "function.arguments", rest)
			if !gjson.Get(chunk, path+".tool_calls").IsArray() {
				chunk = wire.SetRaw(chunk, path+".tool_calls", "[]")
			}
			chunk = wire.SetRaw(chunk, path+".tool_calls.-1", fragment)
		}
	}
	return chunk
}
