// Package chat speaks OpenAI's Chat Completions API. It never decodes a body
// into structs and back: it reads what it needs and splices the client's bytes.
package chat

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/tokens"
	"osr/internal/wire"
)

const (
	maxAnswers = 128
	// imageTokens is about what a typical image counts.
	imageTokens = 1000
	// A message's and a tool list's framing, in tokens: as a rule, and at most.
	messageTokens, messageBound = 4, 12
	toolsBound                  = 800
)

// A Request is a client's request: its bytes, and the view read from them.
type Request struct {
	wire.View

	body string
	// spans[i] is where Texts[i] stands in body.
	spans []span
	// limitField is the name under which the client gave its output limit.
	limitField string
	wantsUsage bool
	// signed lists the messages that hold a provider's signed reasoning.
	signed []int
}

// A span is a part of the body. If quoted it is a JSON string, and otherwise JSON text.
type span struct {
	start, end int
	quoted     bool
}

// Read checks a request and reads it into a view. Its errors are *wire.Error.
func Read(body []byte, header http.Header) (*Request, error) {
	if err := wire.CheckObject(body); err != nil {
		return nil, err
	}
	r := &Request{body: string(body)}
	if err := r.Options.ReadHeaders(header); err != nil {
		return nil, err
	}
	// Placeholders are numbered in the order of the texts, so what stands
	// before the messages in the prompt is read first, and what is not in it last.
	fields := members(parse(r.body))
	slices.SortStableFunc(fields, func(a, b member) int { return promptOrder(a.name) - promptOrder(b.name) })
	for _, field := range fields {
		if err := r.readField(field); err != nil {
			return nil, err
		}
	}
	switch {
	case r.Messages == nil:
		return nil, wire.Invalid("messages", "is required: send at least one message")
	case r.Model == "":
		return nil, wire.Invalid("model", `is required: send "auto" to let osr choose`)
	}
	r.measure()
	return r, nil
}

func promptOrder(field string) int {
	switch field {
	case "tools", "functions", "response_format":
		return 0
	case "messages":
		return 1
	}
	return 2
}

// A member is a key of an object with its value.
type member struct {
	name  string
	value gjson.Result
	start int // Where the key starts in the body.
}

func (m member) end() int { return m.value.Index + len(m.value.Raw) }

// parse returns the JSON value in text, such that the Index of all within it counts from the start of text.
func parse(text string) gjson.Result {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	value := gjson.Parse(trimmed)
	value.Index = len(text) - len(trimmed)
	return value
}

func members(object gjson.Result) []member {
	var all []member
	object.ForEach(func(key, value gjson.Result) bool {
		all = append(all, member{key.Str, value, key.Index})
		return true
	})
	return all
}

func items(array gjson.Result) []gjson.Result {
	var all []gjson.Result
	if array.IsArray() {
		array.ForEach(func(_, value gjson.Result) bool {
			all = append(all, value)
			return true
		})
	}
	return all
}

// steering lists the fields that decide where a request goes and what it may cost.
var steering = [...]string{"model", "messages", "stream", "stream_options", "n", "max_tokens", "max_completion_tokens", "tools", "osr"}

func (r *Request) readField(field member) (err error) {
	name, value := field.name, field.value
	for _, known := range steering {
		// Servers written in Go would take "Model" for "model", behind osr's back.
		if name != known && strings.EqualFold(name, known) {
			return wire.Invalid(name, "must be spelt %q", known)
		}
	}
	if value.Type == gjson.Null && isKnown(name) {
		return nil
	}
	switch name {
	case "model":
		r.Model = value.Str
		return expect(value.Type == gjson.String, name, "a string")
	case "messages":
		return r.readMessages(value)
	case "osr":
		return r.Options.ReadObject(name, value)
	case "stream":
		r.Stream = value.Bool()
		return expect(value.IsBool(), name, "true or false")
	case "n":
		r.Size.Answers, err = wholeNumber(field, maxAnswers)
		return err
	case "max_tokens", "max_completion_tokens":
		limit, err := wholeNumber(field, math.MaxInt32)
		if r.limitField == "" || limit < r.Size.MaxOutput {
			r.Size.MaxOutput, r.limitField = limit, name
		}
		return err
	case "temperature", "top_p", "frequency_penalty", "presence_penalty", "seed", "top_logprobs":
		return expect(value.Type == gjson.Number, name, "a number")
	case "stream_options":
		r.wantsUsage = value.Get("include_usage").Bool()
		err = expect(value.IsObject(), name, "an object")
	case "tools", "functions":
		err = r.readTools(field)
	case "response_format":
		if value.Get("type").Str == "json_schema" {
			r.need(catalogue.JSONSchema)
		}
		err = expect(value.IsObject(), name, "an object")
	case "modalities":
		if slices.ContainsFunc(value.Array(), func(v gjson.Result) bool { return v.Str == "audio" }) {
			r.need(catalogue.Audio)
			r.Size.Unbounded = "audio"
		}
	case "service_tier":
		if value.Str == "priority" {
			r.Size.Unbounded = "service_tier: priority"
		}
	case "web_search_options", "prediction", "plugins", "best_of", "n_predict", "n_cmpl":
		// Each is billed beside, or overrides, the limit on the output.
		r.Size.Unbounded = name
	}
	if !isKnown(name) {
		name = "an unknown field"
	}
	r.addMember(guard.System, wire.Place{Message: -1, Field: name}, field)
	return err
}

// isKnown reports whether OpenAI's API, or osr, defines the top-level field.
func isKnown(field string) bool {
	switch field {
	case "audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs", "metadata", "modalities",
		"parallel_tool_calls", "prediction", "presence_penalty", "prompt_cache_key", "reasoning_effort", "response_format",
		"safety_identifier", "seed", "service_tier", "stop", "store", "temperature", "tool_choice", "top_logprobs", "top_p",
		"user", "verbosity", "web_search_options":
		return true
	}
	return slices.Contains(steering[:], field)
}

func (r *Request) readTools(field member) error {
	tools := items(field.value)
	for i, tool := range tools {
		if !tool.IsObject() {
			return wire.Invalid(fmt.Sprintf("%s[%d]", field.name, i), "must be an object")
		}
	}
	if len(tools) > 0 {
		r.Tools = field.value.Raw
		r.need(catalogue.Tools)
	}
	return expect(field.value.IsArray(), field.name, "an array")
}

func expect(ok bool, param, what string) error {
	if ok {
		return nil
	}
	return wire.Invalid(param, "must be %s", what)
}

func wholeNumber(field member, most int) (int, error) {
	n := field.value.Num
	if field.value.Type != gjson.Number || n != math.Trunc(n) || n < 1 || n > float64(most) {
		return 0, wire.Invalid(field.name, "must be a whole number from 1 to %d", most)
	}
	return int(n), nil
}

func (r *Request) need(c catalogue.Capability) {
	if !slices.Contains(r.Needs, c) {
		r.Needs = append(r.Needs, c)
	}
}

// addString notes a JSON string as a text; isJSON says that it holds JSON in turn.
func (r *Request) addString(role guard.Role, at wire.Place, value gjson.Result, isJSON bool) {
	r.Texts = append(r.Texts, guard.Text{Role: role, Content: value.Str, JSON: isJSON})
	r.Places = append(r.Places, at)
	r.spans = append(r.spans, span{value.Index, value.Index + len(value.Raw), true})
}

// addMember notes a key and its value, whatever that is, as one text. The key
// may be personal data itself, and tells the guard what the value is.
func (r *Request) addMember(role guard.Role, at wire.Place, m member) {
	r.Texts = append(r.Texts, guard.Text{Role: role, Content: r.body[m.start:m.end()], JSON: true})
	r.Places = append(r.Places, at)
	r.spans = append(r.spans, span{m.start, m.end(), false})
}

// measure sizes the input from the texts.
func (r *Request) measure() {
	size := &r.Size
	size.Input = size.Images*imageTokens + len(r.Messages)*messageTokens
	framing := len(r.Messages) * messageBound
	if r.Tools != "" {
		framing += toolsBound
	}
	size.TextBound = framing
	for _, text := range r.Texts {
		size.Input += tokens.Estimate(text.Content)
		size.TextBound += len(text.Content)
	}
	size.CountText = sync.OnceValue(func() int {
		contents := make([]string, len(r.Texts))
		for i, text := range r.Texts {
			contents[i] = text.Content
		}
		return framing + tokens.Count(contents...)
	})
}

// Schemas returns the JSON Schemas that the answer has to meet: each tool's by
// name, and that of the text, which is "true" if any JSON will do and "" if it need not be JSON.
func (r *Request) Schemas() (tools map[string]string, text string) {
	tools = map[string]string{}
	for _, tool := range gjson.Parse(r.Tools).Array() {
		if function := tool.Get("function"); function.Exists() {
			tool = function
		}
		tools[tool.Get("name").Str] = tool.Get("parameters").Raw
	}
	if i := slices.Index(r.Places, wire.Place{Message: -1, Field: "response_format"}); i >= 0 {
		switch format := gjson.Get("{"+r.Texts[i].Content+"}", "response_format"); format.Get("type").Str {
		case "json_object":
			text = "true"
		case "json_schema":
			if text = format.Get("json_schema.schema").Raw; text == "" {
				text = "true"
			}
		}
	}
	return tools, text
}

// RawMessages returns the messages as the client sent them, but for what mask, if set, hides.
func (r *Request) RawMessages(mask *guard.Mask) string {
	return gjson.Get(r.masked(mask), "messages").Raw
}
