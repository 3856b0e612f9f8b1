package wire

import (
	"errors"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/sse"
)

// An Answer is what osr notes of a provider's answer while passing it on.
type Answer struct {
	ID string
	// Usage is what the provider reported, or nil. ReasoningTokens is a part of its output.
	Usage           *catalogue.Usage
	ReasoningTokens int
	// Charged is what the provider says that it charged, or nil.
	Charged *catalogue.Money
	// Hosted says that the provider ran tools of its own, whose fees osr does not know.
	Hosted bool
	// OutputBytes is the size of all that was generated, for when Usage is nil.
	OutputBytes int
	// Seals holds the signatures and ciphertexts of its reasoning.
	Seals []string

	// The rest describes the first choice.
	Text      string
	ToolCalls []ToolCall
	// Other says that it holds something else, such as a refusal, audio or images.
	Other bool
	// Finish is why it ended, in the words of chat completions.
	Finish string
}

// Why an answer ends.
const (
	Stopped     = "stop"
	CalledTools = "tool_calls"
	Cut         = "length"
	Filtered    = "content_filter"
)

// A ToolCall is a model's call of a function.
type ToolCall struct{ Name, Arguments string }

// A Stream follows a provider's events and turns them into the client's.
type Stream interface {
	// Next takes the provider's next event and appends those that the client gets now.
	// Its error is ErrMalformed or a *ReportedError.
	Next(event sse.Event, out []sse.Event) ([]sse.Event, error)
	// Begun reports whether real content has come, and not only a preamble such as a role.
	Begun() bool
	// Ended reports whether the provider has sent its last event.
	Ended() bool
	// Whole reports whether the answer is complete, even if the stream should break off now.
	Whole() bool
	// Close returns the events that end a whole stream.
	Close() []sse.Event
	// Answer returns what has arrived so far.
	Answer() Answer
}

// ErrMalformed means that a provider sent something other than an answer of its API.
var ErrMalformed = errors.New("the answer is not one of the API that was called")

// A ReportedError is an error that a provider sent under status 200.
type ReportedError struct{ Body []byte }

func (*ReportedError) Error() string { return "the provider reported an error" }

// ParseAnswer parses an answer or an event, which may turn out to be an error.
func ParseAnswer(data []byte) (gjson.Result, error) {
	if !gjson.ValidBytes(data) {
		return gjson.Result{}, ErrMalformed
	}
	root := gjson.ParseBytes(data)
	if root.IsArray() && root.Get("0.error").Exists() {
		return root, &ReportedError{data}
	}
	if !root.IsObject() {
		return root, ErrMalformed
	}
	var marks [3]gjson.Result
	Pick(root, []string{"error", "object", "type"}, marks[:])
	if marks[0].Type > gjson.False || marks[1].Str == "error" || marks[2].Str == "error" {
		return root, &ReportedError{data}
	}
	return root, nil
}

// Count returns the first number of tokens that usage has at one of the paths, or 0.
func Count(usage gjson.Result, paths ...string) int {
	for _, path := range paths {
		if n := usage.Get(path).Num; n > 0 {
			return int(min(n, math.MaxInt32))
		}
	}
	return 0
}

// ReadUsage notes usage as OpenAI's APIs report it, where the input includes what was cached.
// in and out are that API's words for input and output.
func (a *Answer) ReadUsage(usage gjson.Result, in, out string) {
	input := Count(usage, in+"_tokens")
	if input == 0 {
		return // Some servers fill the field with zeros when they have not counted.
	}
	cached := min(Count(usage, in+"_tokens_details.cached_tokens", "prompt_cache_hit_tokens"), input)
	a.Usage = &catalogue.Usage{
		Input:      input,
		Cached:     cached,
		CacheWrite: min(Count(usage, in+"_tokens_details.cache_write_tokens", "cache_creation_input_tokens"), input-cached),
		// Gemini's and xAI's thinking may show only in the total.
		Output: max(Count(usage, out+"_tokens"), Count(usage, "total_tokens")-input),
	}
	a.ReasoningTokens = Count(usage, out+"_tokens_details.reasoning_tokens")
	// With the customer's own key, OpenRouter's figure is only its fee.
	if cost := usage.Get("cost"); cost.Type == gjson.Number && cost.Num >= 0 && !usage.Get("is_byok").Bool() {
		a.Charged = new(catalogue.USD(cost.Num))
	}
}

// Restore puts back, in every string of a JSON document, the values that mask hid. mask may be nil.
func Restore(document string, mask *guard.Mask) string {
	if mask == nil || !strings.Contains(document, `\u00`) && mask.Restore(document, true) == document {
		return document
	}
	var out []byte
	copied := 0
	var walk func(name string, value gjson.Result, depth int)
	walk = func(name string, value gjson.Result, depth int) {
		if value.Type == gjson.JSON && depth < maxDepth {
			value.ForEach(func(key, inner gjson.Result) bool {
				walk("", key, depth+1)
				walk(key.Str, inner, depth+1)
				return true
			})
		}
		if value.Type != gjson.String {
			return
		}
		// In a call's arguments and in structured output, a value has to be escaped once more.
		isJSON := name == "arguments" || gjson.Parse(value.Str).Type == gjson.JSON && gjson.Valid(value.Str)
		if text := mask.Restore(value.Str, isJSON); text != value.Str {
			out = AppendString(append(out, document[copied:value.Index]...), text)
			copied = value.Index + len(value.Raw)
		}
	}
	walk("", Parse(document), 0)
	return string(append(out, document[copied:]...))
}
