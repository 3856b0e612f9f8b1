// Package demo has what "osr demo" puts around the real gateway: simulated
// providers, a configuration for them, and sample traffic.
package demo

import (
	"crypto/rand"
	_ "embed" // For the configuration.
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"osr/internal/sse"
	"osr/internal/tokens"
)

//go:embed osr.yaml
var configuration string

// Configuration returns the demo's file, for a gateway that listens on listen and a Provider at baseURL.
func Configuration(listen, baseURL string) []byte {
	return []byte(strings.NewReplacer("{{LISTEN}}", listen, "{{PROVIDER}}", baseURL).Replace(configuration))
}

// A simulatedRequest is the part of a request that the provider looks at.
type simulatedRequest struct {
	Model     string
	User      string
	Stream    bool
	Messages  json.RawMessage
	MaxTokens int `json:"max_tokens"`
}

// A model is how a simulated entry behaves, as opposed to what the catalogue says of it.
type model struct {
	delay time.Duration
	// easy and hard are the shares of such requests that it gets right.
	easy, hard float64
}

func models() map[string]model {
	return map[string]model{
		"simulated-large":  {900 * time.Millisecond, 0.97, 0.93},
		"simulated-medium": {480 * time.Millisecond, 0.95, 0.85},
		"simulated-small":  {240 * time.Millisecond, 0.92, 0.55},
		"simulated-local":  {720 * time.Millisecond, 0.75, 0.3},
	}
}

func (m model) skill(hard bool) float64 {
	if hard {
		return m.hard
	}
	return m.easy
}

// outageUser is the user whose first call fails, so that the demo has a fallback to show.
const outageUser = "simulated-outage"

// A Provider answers chat completions with a text that says that it is simulated.
type Provider struct{ hasFailed atomic.Bool }

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request simulatedRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if request.User == outageUser && !p.hasFailed.Swap(true) {
		http.Error(w, "a simulated outage", http.StatusServiceUnavailable)
		return
	}
	time.Sleep(models()[request.Model].delay)
	id, now := "chatcmpl-"+rand.Text(), time.Now().Unix()
	text := fmt.Sprintf("This is a simulated answer from %s. No model ran, but the gateway that chose it is real.", request.Model)
	// The usage is that of the longer answer that a real model would give.
	usage := openai.Usage{PromptTokens: tokens.OfBytes(len(request.Messages))}
	usage.CompletionTokens = min(40+6*usage.PromptTokens, 800)
	if request.MaxTokens > 0 {
		usage.CompletionTokens = min(usage.CompletionTokens, request.MaxTokens)
	}
	usage.TotalTokens = usage.PromptTokens + usage.CompletionTokens
	reply := func(object string, choices []any, usage *openai.Usage) []byte {
		body, _ := json.Marshal(map[string]any{ // Strings and numbers always encode.
			"id": id, "object": object, "created": now, "model": request.Model, "choices": choices, "usage": usage,
		})
		return body
	}
	choice := func(field, text string, finish any) []any {
		return []any{map[string]any{"index": 0, field: map[string]string{"role": "assistant", "content": text}, "finish_reason": finish}}
	}

	// A write fails only if the gateway has hung up.
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply("chat.completion", choice("message", text, "stop"), &usage))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(data []byte) {
		_, _ = w.Write(sse.Event{Data: data}.Append(nil))
		_ = http.NewResponseController(w).Flush()
	}
	const chunk = "chat.completion.chunk"
	for word := range strings.SplitAfterSeq(text, " ") {
		send(reply(chunk, choice("delta", word, nil), nil))
		time.Sleep(20 * time.Millisecond)
	}
	send(reply(chunk, choice("delta", "", "stop"), nil))
	send(reply(chunk, []any{}, &usage))
	send([]byte("[DONE]"))
}
