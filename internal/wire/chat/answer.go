package chat

import (
	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// textFields are the fields of a message, or of a delta, that hold generated text.
var textFields = [...]string{"content", "refusal", "reasoning_content", "reasoning"}

// ReadAnswer notes what a whole answer holds.
func (API) ReadAnswer(root gjson.Result) (wire.Answer, error) {
	answer := wire.Answer{ID: root.Get("id").Str}
	answer.ReadUsage(root.Get("usage"), "prompt", "completion")
	choices := wire.Items(root.Get("choices"))
	if len(choices) == 0 {
		return answer, wire.ErrMalformed
	}
	for i, choice := range choices {
		if err := choiceError(choice); err != nil {
			return answer, err
		}
		message := choice.Get("message")
		for _, field := range textFields {
			answer.OutputBytes += len(message.Get(field).Str)
		}
		answer.OutputBytes += len(message.Get("function_call.arguments").Str)
		answer.Seals = append(answer.Seals, sealsIn(message.Get("reasoning_details"))...)
		for _, call := range wire.Items(message.Get("tool_calls")) {
			function := call.Get("function")
			arguments := function.Get("arguments").String()
			answer.OutputBytes += len(arguments) + len(call.Get("custom.input").Str)
			answer.Seals = append(answer.Seals, sealsIn(call.Get("extra_content"))...)
			if i == 0 && function.Exists() {
				answer.ToolCalls = append(answer.ToolCalls, wire.ToolCall{Name: function.Get("name").Str, Arguments: arguments})
			}
		}
		if i == 0 {
			answer.Text, answer.Other, answer.Finish = message.Get("content").Str, holdsOther(message), choice.Get("finish_reason").Str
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
func holdsOther(message gjson.Result) bool {
	return message.Get("refusal").Str != "" || message.Get("audio").IsObject() || message.Get("function_call").IsObject() ||
		message.Get("images.0").Exists() || message.Get("content.0").Exists() || message.Get("tool_calls.0.custom").Exists()
}
