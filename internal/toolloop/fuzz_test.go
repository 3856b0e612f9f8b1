package toolloop_test

import (
	"encoding/json"
	"strings"
	"testing"

	"osr/internal/sse"
	"osr/internal/toolloop"
	"osr/internal/wire"
)

// FuzzJoiner holds that any valid chunks join into a valid message, and go on as valid chunks.
func FuzzJoiner(f *testing.F) {
	f.Add(`{"id":"a","choices":[{"index":0,"delta":{"role":"assistant","content":"Hm","reasoning_details":[{"index":0,"text":"t"}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"osr_search","arguments":"{"}},{"index":7,"function":{"name":"f"}}]}}]}
{"choices":[{"delta":{},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":1}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		joiner := toolloop.NewJoiner(&wire.Request{})
		joiner.NextStep()
		for line := range strings.SplitSeq(lines, "\n") {
			if wire.CheckObject([]byte(line)) != nil {
				continue
			}
			events, _ := joiner.Next(sse.Event{Data: []byte(strings.TrimSpace(line))})
			for _, event := range events {
				if !event.Comment && !json.Valid(event.Data) {
					t.Errorf("it passes on %s", event.Data)
				}
			}
		}
		if message := joiner.Message(); !json.Valid([]byte(message)) {
			t.Errorf("the message is %s", message)
		}
	})
}
