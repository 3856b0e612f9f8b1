//go:build e2e

package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"
	"github.com/sashabaranov/go-openai/jsonschema"
)

func ask(model, prompt string) openai.ChatCompletionRequest {
	return openai.ChatCompletionRequest{
		Model:    model,
		Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}},
	}
}

// An sdkReply is an answer, plain or put together from a stream.
type sdkReply struct {
	message openai.ChatCompletionMessage
	finish  openai.FinishReason
	header  http.Header
	usages  []openai.Usage // Of a stream, one for each chunk that had any.
	empty   int            // The chunks with no choices.
}

// A transport is one of the two ways to get an answer. On an error, it returns what had arrived.
type transport func(context.Context, *openai.Client, openai.ChatCompletionRequest) (sdkReply, error)

func transports() map[string]transport {
	return map[string]transport{"plain": plain, "streamed": streamed}
}

func plain(ctx context.Context, client *openai.Client, request openai.ChatCompletionRequest) (sdkReply, error) {
	resp, err := client.CreateChatCompletion(ctx, request)
	r := sdkReply{header: resp.Header(), usages: []openai.Usage{resp.Usage}}
	for _, choice := range resp.Choices {
		r.message, r.finish = choice.Message, choice.FinishReason
	}
	return r, err
}

func streamed(ctx context.Context, client *openai.Client, request openai.ChatCompletionRequest) (sdkReply, error) {
	stream, err := client.CreateChatCompletionStream(ctx, request)
	if err != nil {
		return sdkReply{}, err
	}
	defer stream.Close()
	r := sdkReply{header: stream.Header()}
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return r, nil
		}
		if err != nil {
			return r, err
		}
		r.add(chunk)
	}
}

func (r *sdkReply) add(chunk openai.ChatCompletionStreamResponse) {
	if chunk.Usage != nil {
		r.usages = append(r.usages, *chunk.Usage)
	}
	if len(chunk.Choices) == 0 {
		r.empty++
		return
	}
	choice := chunk.Choices[0]
	r.finish += choice.FinishReason
	r.message.Role += choice.Delta.Role
	r.message.Content += choice.Delta.Content
	for _, fragment := range choice.Delta.ToolCalls {
		if *fragment.Index == len(r.message.ToolCalls) {
			r.message.ToolCalls = append(r.message.ToolCalls, fragment)
		} else {
			r.message.ToolCalls[*fragment.Index].Function.Arguments += fragment.Function.Arguments
		}
	}
}

func (send transport) must(t *testing.T, client *openai.Client, request openai.ChatCompletionRequest) sdkReply {
	t.Helper()
	r, err := send(t.Context(), client, request)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func goScripted(t *testing.T, g *gateway) {
	client := g.client()
	for name, send := range transports() {
		t.Run(name, func(t *testing.T) {
			t.Run("text", func(t *testing.T) { goText(t, client, send) })
			t.Run("tool loop", func(t *testing.T) { goToolLoop(t, client, send) })
			t.Run("image", func(t *testing.T) { goImage(t, client, send) })
			t.Run("structured output", func(t *testing.T) { goStructuredOutput(t, client, send) })
			t.Run("errors", func(t *testing.T) { goErrors(t, client, send) })
		})
	}
	t.Run("usage chunk only on request", func(t *testing.T) { goUsageChunk(t, client) })
	t.Run("Retry-After", func(t *testing.T) { goRetryAfter(t, client) })
	t.Run("broken stream", func(t *testing.T) { goBrokenStream(t, client) })
	t.Run("models", func(t *testing.T) { goModels(t, client) })
}

func goText(t *testing.T, client *openai.Client, send transport) {
	r := send.must(t, client, ask("auto", "Grüße <b> 🙂"))
	equal(t, "text", r.message.Content, "You said: Grüße <b> 🙂")
	equal(t, "finish reason", r.finish, openai.FinishReasonStop)
	equal(t, "entry", r.header.Get("X-OSR-Entry"), "echo")
}

func goToolLoop(t *testing.T, client *openai.Client, send transport) {
	request := ask("auto", "How is the weather in Paris and Zürich?")
	request.Tools = []openai.Tool{{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
		Name:       "weather",
		Parameters: object{"type": "object", "properties": object{"city": object{"type": "string"}}},
	}}}
	r := send.must(t, client, request)
	equal(t, "finish reason", r.finish, openai.FinishReasonToolCalls)

	request.Messages = append(request.Messages, r.message)
	for _, call := range r.message.ToolCalls {
		request.Messages = append(request.Messages, openai.ChatCompletionMessage{
			Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: call.Function.Name + call.Function.Arguments,
		})
	}
	r = send.must(t, client, request)
	equal(t, "text", r.message.Content, `call_0=weather{"city":"Paris"} call_1=weather{"city":"Zürich"}`)
}

func goImage(t *testing.T, client *openai.Client, send transport) {
	const image = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="
	request := ask("auto", "")
	request.Messages[0].MultiContent = []openai.ChatMessagePart{
		{Type: openai.ChatMessagePartTypeText, Text: "What is this?"},
		{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image}},
	}
	equal(t, "text", send.must(t, client, request).message.Content, "I see "+image)
}

func goStructuredOutput(t *testing.T, client *openai.Client, send transport) {
	type city struct {
		Name       string `json:"name"`
		Population int    `json:"population"`
	}
	schema, err := jsonschema.GenerateSchemaForType(city{})
	if err != nil {
		t.Fatal(err)
	}
	request := ask("auto", "Name a city.")
	request.ResponseFormat = &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "city", Schema: schema, Strict: true},
	}
	var got city
	if err := schema.Unmarshal(send.must(t, client, request).message.Content, &got); err != nil {
		t.Fatal(err)
	}
	equal(t, "city", got, city{"Zürich", 450000})
}

func goErrors(t *testing.T, client *openai.Client, send transport) {
	tests := []struct {
		name                  string
		request               openai.ChatCompletionRequest
		status                int
		code, param, mentions string
	}{
		{name: "no messages", request: openai.ChatCompletionRequest{Model: "auto"}, status: 400, param: "messages"},
		{name: "provider's own", request: ask("picky", "Hi"), status: 400, code: "unsupported_parameter", param: "seed"},
		{name: "rule", request: ask("auto", cardPrompt), status: 403, code: "rule_violation", mentions: "personal-data-stays-home"},
		{name: "unknown model", request: ask("absent", "Hi"), status: 404, code: "model_not_found", mentions: "absent"},
		{name: "throttled", request: ask("throttled", "Hi"), status: 429},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := send(t.Context(), client, tt.request)
			got, ok := errors.AsType[*openai.APIError](err)
			if !ok {
				t.Fatalf("error = %v, want an APIError", err)
			}
			equal(t, "status", got.HTTPStatusCode, tt.status)
			if tt.code != "" {
				equal(t, "code", got.Code, any(tt.code))
			}
			if tt.param != "" && (got.Param == nil || *got.Param != tt.param) {
				t.Errorf("%q does not have the param %q", got, tt.param)
			}
			if !strings.Contains(got.Message, tt.mentions) {
				t.Errorf("%q does not mention %q", got, tt.mentions)
			}
		})
	}
}

func goUsageChunk(t *testing.T, client *openai.Client) {
	request := ask("auto", "Hi")
	r := transport(streamed).must(t, client, request)
	equal(t, "chunks with usage, unasked", len(r.usages), 0)
	equal(t, "chunks without choices, unasked", r.empty, 0)

	request.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	r = transport(streamed).must(t, client, request)
	equal(t, "chunks without choices", r.empty, 1)
	if len(r.usages) != 1 || r.usages[0].TotalTokens != scriptedInput+scriptedOutput {
		t.Errorf("usage = %+v, want the provider's, once", r.usages)
	}
}

func goRetryAfter(t *testing.T, client *openai.Client) {
	r, err := plain(t.Context(), client, ask("throttled", "Hi"))
	header := r.header.Get("Retry-After")
	if seconds, _ := strconv.Atoi(header); err == nil || seconds < 1 || seconds > 30 {
		t.Errorf("got Retry-After %q and error %v, want up to 30 seconds and an error", header, err)
	}
}

func goBrokenStream(t *testing.T, client *openai.Client) {
	for _, model := range []string{"cut", "unfinished"} {
		r, err := streamed(t.Context(), client, ask(model, "Hi"))
		if _, ok := errors.AsType[*openai.APIError](err); !ok {
			t.Errorf("%s: error = %v, want an APIError", model, err)
		}
		equal(t, model+": text", r.message.Content, "You ")
		equal(t, model+": finish reason", r.finish, "")
	}
}

func goModels(t *testing.T, client *openai.Client) {
	list, err := client.ListModels(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"auto", "echo"} {
		if !slices.ContainsFunc(list.Models, func(m openai.Model) bool { return m.ID == id }) {
			t.Errorf("%q is not among %+v", id, list.Models)
		}
	}
}
