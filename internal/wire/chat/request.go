// Package chat speaks OpenAI's Chat Completions API.
package chat

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/wire"
)

const maxAnswers = 128

// API reads, writes and translates chat completions.
type API struct{}

var shape = wire.Shape{
	API: wire.Chat, List: "messages",
	Prompt:   []string{"tools", "functions", "response_format", "messages"},
	Steering: []string{"stream", "stream_options", "n", "max_tokens", "max_completion_tokens"},
	Rest: []string{
		"audio", "frequency_penalty", "function_call", "logit_bias", "logprobs", "metadata", "modalities", "parallel_tool_calls",
		"prediction", "presence_penalty", "prompt_cache_key", "reasoning_effort", "safety_identifier", "seed", "service_tier", "stop",
		"store", "temperature", "tool_choice", "top_logprobs", "top_p", "user", "verbosity", "web_search_options",
	},
}

// Read checks a request and reads it into a view. Its errors are *wire.Error.
func (API) Read(body []byte, header http.Header) (*wire.Request, error) {
	r, err := shape.Read(body, header, readField)
	if err == nil && r.Messages == nil {
		return nil, wire.Invalid("messages", "is required: send at least one message")
	}
	return r, err
}

func readField(r *wire.Request, field wire.Member) (screened bool, err error) {
	switch value := field.Value; field.Name {
	case "messages":
		return true, r.ReadMessages(value, readMessage)
	case "n":
		r.Size.Answers, err = field.WholeNumber(maxAnswers)
		return true, err
	case "max_tokens", "max_completion_tokens":
		return true, r.ReadLimit(field)
	case "temperature", "top_p", "frequency_penalty", "presence_penalty", "seed", "top_logprobs":
		return true, field.Expect(value.Type == gjson.Number, "a number")
	case "stream_options":
		r.WantsUsage = value.Get("include_usage").Bool()
		err = field.Expect(value.IsObject(), "an object")
	case "tools", "functions":
		err = r.ReadTools(field, func(kind string) bool { return kind != "" && kind != "function" && kind != "custom" })
	case "response_format":
		r.ReadFormat(value.Get("type").Str, value.Get("json_schema.schema"))
		err = field.Expect(value.IsObject(), "an object")
	case "modalities":
		if wantsAudio(value) {
			r.Need(catalogue.Audio)
			r.Size.Unbounded = "audio"
		}
	case "service_tier":
		r.ReadService(field, "auto", "default", "flex")
	case "web_search_options", "prediction", "plugins", "best_of", "n_predict", "n_cmpl":
		// Each is billed beside, or overrides, the limit on the output.
		r.Size.Unbounded = field.Name
	}
	return false, err
}

func wantsAudio(modalities gjson.Result) bool {
	return slices.ContainsFunc(modalities.Array(), func(v gjson.Result) bool { return v.Str == "audio" })
}
