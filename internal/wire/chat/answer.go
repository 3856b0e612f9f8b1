package chat

import (
	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// textFields are the fields of a message, or of a delta, that hold generated text.
var textFields = [...]string{"content", "refusal", "reasoning_content", "reasoning"}

// ReadAnswer notes what a whole answer holds.
func (API) ReadAnswer(root gjson.Result) (wire.Answer, error) {
	var fields [3]gjson.Result
	wire.Pick(root, []string{"id", "choices", "usage"}, fields[:])
	answer, choices := wire.Answer{ID: fields[0].Str}, wire.Items(fields[1])
	answer.ReadUsage(fields[2], "prompt", "completion")
	if len(choices) == 0 {
		return answer, wire.ErrMalformed
	}
	for i, choice := range choices {
		if err := choiceError(choice); err != nil {
			return answer, err
		}
		message := wire.Members(choice.Get("message"))
		for _, field := range textFields {
			answer.OutputBytes += len(wire.ValueOf(message, field).Str)
		}
		answer.OutputBytes += len(wire.ValueOf(message, "function_call").Get("arguments").Str)
		answer.Seals = append(answer.Seals, sealsIn(wire.ValueOf(message, "reasoning_details"))...)
		for _, call := range wire.Items(wire.ValueOf(message, "tool_calls")) {
			function := call.Get("function")
			arguments := function.Get("arguments").String()
			answer.OutputBytes += len(arguments) + len(call.Get("custom.input").Str)
			answer.Seals = append(answer.Seals, sealsIn(call.Get("extra_content"))...)
			if i == 0 && function.Exists() {
				answer.ToolCalls = append(answer.ToolCalls, wire.ToolCall{Name: function.Get("name").Str, Arguments: arguments})
			}
		}
		if i == 0 {
			answer.Text = wire.ValueOf(message, "content").Str
			answer.Other = holdsOther(message)
			answer.Finish = choice.Get("finish_reason").Str
		}
	}
	return answer, nil
}

// choiceError finds the errors that OpenRouter reports within a choice.
func choiceError(choice gjson.Result) error {
	if choice.Get("finish_reason").Str == "error" || choice.Get("error").IsObject() {
		return &wire.ReportedError{Body: []byte(choice.Raw)}
	}
	return nil
}

// holdsOther reports whether a message or a delta has content other than plain text and function calls.
func holdsOther(message []wire.Member) bool {
	field := func(name string) gjson.Result { return wire.ValueOf(message, name) }
	return field("refusal").Str != "" || field("audio").IsObject() || field("function_call").IsObject() ||
		field("images").Get("0").Exists() || len(wire.Items(field("content"))) > 0 || field("tool_calls").Get("0.custom").Exists()
}
