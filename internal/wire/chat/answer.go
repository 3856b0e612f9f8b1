package chat

import (
	"errors"
	"fmt"
	"math"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/wire"
)

// ErrMalformed means that a provider sent something other than a chat completion.
var ErrMalformed = errors.New("the answer is not a chat completion")

// A ReportedError is an error that a provider sent under status 200.
type ReportedError struct{ Body []byte }

func (*ReportedError) Error() string { return "the provider reported an error" }

// textFields are the fields of a message, or of a delta, that hold generated text.
var textFields = [...]string{"content", "refusal", "reasoning_content", "reasoning"}

// ReadAnswer notes what a whole answer holds, and returns it with what the mask hid restored.
func ReadAnswer(body []byte, mask *guard.Mask) (wire.Answer, []byte, error) {
	root, err := readObject(body)
	if err != nil {
		return wire.Answer{}, nil, err
	}
	answer := wire.Answer{ID: root.Get("id").Str}
	readUsage(&answer, root.Get("usage"))
	choices := items(root.Get("choices"))
	if len(choices) == 0 {
		return answer, nil, ErrMalformed
	}
	restored := root.Raw
	note := func(path string, value gjson.Result, isJSON bool) {
		answer.OutputBytes += len(value.Str)
		if mask == nil {
			return
		}
		if text := mask.Restore(value.Str, isJSON); text != value.Str {
			restored = setString(restored, path, text)
		}
	}
	for i, choice := range choices {
		if err := choiceError(choice); err != nil {
			return answer, nil, err
		}
		message, path := choice.Get("message"), fmt.Sprintf("choices.%d.message.", i)
		for _, field := range textFields {
			text := message.Get(field)
			note(path+field, text, field == "content" && looksLikeJSON(text.Str))
		}
		note(path+"function_call.arguments", message.Get("function_call.arguments"), true)
		for j, call := range items(message.Get("tool_calls")) {
			function := call.Get("function")
			note(fmt.Sprintf("%stool_calls.%d.function.arguments", path, j), function.Get("arguments"), true)
			note(fmt.Sprintf("%stool_calls.%d.custom.input", path, j), call.Get("custom.input"), false)
			if i == 0 && function.Exists() {
				answer.ToolCalls = append(answer.ToolCalls, wire.ToolCall{Name: function.Get("name").Str, Arguments: function.Get("arguments").String()})
			}
		}
		if i == 0 {
			answer.Text, answer.Other, answer.Finish = message.Get("content").Str, holdsOther(message), choice.Get("finish_reason").Str
		}
	}
	if restored != root.Raw {
		body = []byte(restored)
	}
	return answer, body, nil
}

// readObject parses an answer or a chunk, which may turn out to be an error.
func readObject(data []byte) (gjson.Result, error) {
	if !gjson.ValidBytes(data) {
		return gjson.Result{}, ErrMalformed
	}
	root := gjson.ParseBytes(data)
	if root.Get("error").Type > gjson.False || root.IsArray() && root.Get("0.error").Exists() || root.Get("object").Str == "error" {
		return root, &ReportedError{data}
	}
	if !root.IsObject() {
		return root, ErrMalformed
	}
	return root, nil
}

// choiceError finds the errors that OpenRouter reports within a choice.
func choiceError(choice gjson.Result) error {
	if choice.Get("finish_reason").Str == "error" || choice.Get("error").IsObject() {
		return &ReportedError{[]byte(choice.Raw)}
	}
	return nil
}

// holdsOther reports whether a message or a delta has content other than plain text and function calls.
func holdsOther(message gjson.Result) bool {
	return message.Get("refusal").Str != "" || message.Get("audio").IsObject() || message.Get("function_call").IsObject() ||
		message.Get("images.0").Exists() || message.Get("content.0").Exists() || message.Get("tool_calls.0.custom").Exists()
}

// looksLikeJSON tells structured output, in which a restored value has to be escaped, from prose.
func looksLikeJSON(text string) bool {
	return gjson.Parse(text).Type == gjson.JSON && gjson.Valid(text)
}

func readUsage(answer *wire.Answer, usage gjson.Result) {
	count := func(paths ...string) int {
		for _, path := range paths {
			if n := usage.Get(path).Num; n > 0 {
				return int(min(n, math.MaxInt32))
			}
		}
		return 0
	}
	input := count("prompt_tokens")
	if input == 0 {
		return // Some servers fill the field with zeros when they have not counted.
	}
	cached := min(count("prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"), input)
	answer.Usage = &catalogue.Usage{
		Input:      input,
		Cached:     cached,
		CacheWrite: min(count("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"), input-cached),
		// Gemini's and xAI's thinking may show only in the total.
		Output: max(count("completion_tokens"), count("total_tokens")-input),
	}
	// With the customer's own key, OpenRouter's figure is only its fee.
	if cost := usage.Get("cost"); cost.Type == gjson.Number && cost.Num >= 0 && !usage.Get("is_byok").Bool() {
		answer.Charged = new(catalogue.USD(cost.Num))
	}
}
