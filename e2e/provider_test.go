//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The usage that a scripted provider reports for every answer.
const (
	scriptedInput  = 21
	scriptedOutput = 7
	echoCost       = 0.000035 // In dollars, on the model echo.
)

type object = map[string]any

// A provider is a scripted OpenAI-compatible server. The model's name picks a
// fault; otherwise the answer shows what arrived.
type provider struct {
	url string

	mu       sync.Mutex
	received []string // Whole requests, with their headers.
}

func startProvider(t *testing.T) *provider {
	t.Helper()
	p := &provider{}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received)
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	dump, err := httputil.DumpRequest(r, true)
	if err != nil {
		return // The gateway was killed while it sent this.
	}
	p.mu.Lock()
	p.received = append(p.received, string(dump))
	p.mu.Unlock()

	body, _ := io.ReadAll(r.Body) // DumpRequest left it in memory.
	request := gjson.ParseBytes(body)
	switch model := request.Get("model").Str; {
	case r.URL.Path != "/v1/chat/completions":
		http.NotFound(w, r)
	case r.Header.Get("Authorization") != "Bearer "+providerKey:
		refuse(w, http.StatusUnauthorized, object{"message": "Wrong key.", "code": "invalid_api_key"})
	case model == "throttled":
		w.Header().Set("Retry-After", "30")
		refuse(w, http.StatusTooManyRequests, object{"message": "Slow down.", "code": "rate_limit_exceeded"})
	case model == "picky":
		refuse(w, http.StatusBadRequest, object{"message": "No seeds here.", "param": "seed", "code": "unsupported_parameter"})
	case request.Get("stream").Bool():
		stream(w, request)
	default:
		complete(w, request)
	}
}

// script returns the text of the answer, or the arguments of its parallel tool calls.
func script(request gjson.Result) (text string, calls []string) {
	var results []string
	for _, result := range request.Get(`messages.#(role=="tool")#`).Array() {
		results = append(results, result.Get("tool_call_id").Str+"="+result.Get("content").Str)
	}
	content := request.Get("messages.@reverse.0.content")
	switch {
	case len(results) > 0:
		return strings.Join(results, " "), nil
	case request.Get("tools").Exists():
		return "", []string{`{"city":"Paris"}`, `{"city":"Zürich"}`}
	case request.Get("response_format.json_schema.schema.properties.population").Exists():
		return `{"name":"Zürich","population":450000}`, nil
	case content.IsArray():
		return "I see " + content.Get(`#(type=="image_url").image_url.url`).Str, nil
	}
	return "You said: " + content.Str, nil
}

func complete(w http.ResponseWriter, request gjson.Result) {
	text, calls := script(request)
	message := object{"role": "assistant", "content": text}
	if len(calls) > 0 {
		var toolCalls []object
		for i, arguments := range calls {
			toolCalls = append(toolCalls, toolCall(i, arguments))
		}
		message = object{"role": "assistant", "content": nil, "tool_calls": toolCalls}
	}
	answer := envelope(request, "chat.completion", object{"index": 0, "message": message, "finish_reason": finishReason(calls)})
	answer["usage"] = usage()
	respond(w, http.StatusOK, answer)
}

func stream(w http.ResponseWriter, request gjson.Result) {
	const kind = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	wantsUsage := request.Get("stream_options.include_usage").Bool()
	send := func(delta object, finish any) {
		chunk := envelope(request, kind, object{"index": 0, "delta": delta, "finish_reason": finish})
		if wantsUsage {
			chunk["usage"] = nil // As OpenAI does.
		}
		sendEvent(w, chunk)
	}

	text, calls := script(request)
	send(object{"role": "assistant", "content": ""}, nil)
	for word := range strings.SplitAfterSeq(text, " ") {
		send(object{"content": word}, nil)
		switch request.Get("model").Str {
		case "cut":
			panic(http.ErrAbortHandler)
		case "unfinished": // A clean end of the body, which an SDK alone would take for success.
			return
		}
	}
	for i := range calls {
		call := toolCall(i, "")
		call["index"] = i
		send(object{"tool_calls": []object{call}}, nil)
	}
	// The calls' fragments take turns, so only their indices keep them apart.
	for half := range 2 {
		for i, arguments := range calls {
			fragment := strings.SplitAfter(arguments, ":")[half]
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": fragment}}}}, nil)
		}
	}
	send(object{}, finishReason(calls))
	if wantsUsage {
		chunk := envelope(request, kind)
		chunk["usage"] = usage()
		sendEvent(w, chunk)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func envelope(request gjson.Result, kind string, choices ...object) object {
	return object{
		"id": "chatcmpl-scripted", "object": kind, "created": 1, "model": request.Get("model").Str,
		"choices": append([]object{}, choices...),
	}
}

func toolCall(i int, arguments string) object {
	return object{"id": fmt.Sprint("call_", i), "type": "function", "function": object{"name": "weather", "arguments": arguments}}
}

func finishReason(calls []string) string {
	if len(calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func usage() object {
	return object{"prompt_tokens": scriptedInput, "completion_tokens": scriptedOutput, "total_tokens": scriptedInput + scriptedOutput}
}

func sendEvent(w http.ResponseWriter, chunk object) {
	data, _ := json.Marshal(chunk) // Strings and numbers only.
	fmt.Fprintf(w, "data: %s\n\n", data)
	w.(http.Flusher).Flush()
}

func refuse(w http.ResponseWriter, status int, problem object) {
	problem["type"] = "invalid_request_error"
	respond(w, status, object{"error": problem})
}

func respond(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The gateway may be gone.
}
