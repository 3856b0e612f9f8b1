package bridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"osr/guard"
	"osr/internal/wire"
)

var apis = []wire.API{wire.Chat, wire.Responses, wire.Messages, wire.Embeddings}

// FuzzRequest holds that a request is refused with a field to blame, or
// can be encoded as valid JSON for each API, with none of the values that the guard found.
func FuzzRequest(f *testing.F) {
	const address = "maria.keller@kellerbau.de"
	for api, fields := range []string{
		`"messages":[{"role":"user","content":[{"type":"text","text":"@"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}]},` +
			`{"role":"assistant","reasoning_details":[{"signature":"osr:thinking:s","text":"@"}],"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{\"a\":\"@\"}"}}]},` +
			`{"role":"tool","tool_call_id":"c","content":"@"}],"tools":[{"type":"function","function":{"name":"f"}}],"stop":"x","stream":true`,
		`"instructions":"@","input":[{"role":"user","content":[{"type":"input_text","text":"@"}]},{"type":"reasoning","id":"rs_osr1","encrypted_content":"osr:detail:{}"},` +
			`{"type":"function_call","call_id":"c","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"@"}],"text":{"format":{"type":"json_schema","schema":{}}}`,
		`"max_tokens":99,"system":"@","messages":[{"role":"assistant","content":[{"type":"thinking","thinking":"@","signature":"osr:plain:"},{"type":"tool_use","id":"c","name":"f","input":{"a":"@"}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"image","source":{"type":"url","url":"u"}}]}]}],"thinking":{"type":"enabled","budget_tokens":9}`,
		`"input":["@","b"]`,
	} {
		f.Add(uint8(api), []byte(`{"model":"m",`+strings.ReplaceAll(fields, "@", "to "+address)+`}`))
	}
	screen, err := guard.New(guard.Options{SkipInjection: true, Types: []guard.Type{"EMAIL"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, api uint8, body []byte) {
		r, err := Read(apis[int(api)%len(apis)], body, nil)
		if err != nil {
			if failure, ok := errors.AsType[*wire.Error](err); !ok || failure.Status != 400 {
				t.Fatalf("error = %#v, want a 400", err)
			}
			return
		}
		mask := guard.NewMask(r.Texts, screen.Screen(r.Texts).Spans)
		targets := apis[:3]
		if r.API == wire.Embeddings {
			targets = apis[3:]
		}
		for _, to := range targets {
			sent, err := r.Encode(wire.Target{API: to, Model: "m", Limit: 2000, Mask: mask, SignsCalls: true, Foreign: func(i int) bool { return i%2 == 0 }})
			if err != nil {
				continue
			}
			if !json.Valid(sent) || bytes.Contains(sent, []byte(`"to `+address+`"`)) && to != r.API {
				t.Fatalf("for %s: %s", to, sent)
			}
		}
	})
}

// FuzzAnswer holds that whatever a provider sends, plain or streamed, ends in an error or in valid JSON.
func FuzzAnswer(f *testing.F) {
	for api, events := range [][]string{
		{`{"id":"a","choices":[{"index":0,"message":{"content":"[EMAIL_1]"},"delta":{"content":"[EMA","reasoning_details":[{"data":"d"}]}}]}`,
			`{"choices":[{"delta":{"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`, "[DONE]"},
		{`{"type":"response.created","output":[{"type":"reasoning","summary":[{"text":"t"}]}],"response":{"id":"a"}}`,
			`{"type":"response.output_text.delta","output_index":0,"delta":"[EMA"}`,
			`{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","name":"f","arguments":"{}"}}`,
			`{"type":"response.completed","response":{"usage":{"input_tokens":1}}}`},
		{`{"type":"message_start","content":[{"type":"tool_use","name":"f","input":{"a":"[EMAIL_1]"}}],"message":{"id":"a"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"[EMA"}}`, `{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`},
	} {
		f.Add(uint8(api), strings.Join(events, "\n"))
	}
	mask := guard.NewMask([]guard.Text{{Content: hidden}}, []guard.Span{{End: len(hidden), Type: "EMAIL"}})
	f.Fuzz(func(t *testing.T, api uint8, lines string) {
		target := &wire.Target{API: apis[api%3], Mask: mask}
		for _, client := range apis[:3] {
			r := Of(&wire.Request{API: client, Body: "{}", Sent: &wire.Request{}, WantsUsage: true})
			first, _, _ := strings.Cut(lines, "\n")
			if _, body, err := r.ReadAnswer(target, []byte(first)); err == nil && !json.Valid(body) {
				t.Fatalf("for %s: %s", client, body)
			}
			events, _, _ := follow(r.NewStream(target), strings.NewReader("data: "+strings.ReplaceAll(lines, "\n", "\n\ndata: ")+"\n\n"))
			for _, event := range events {
				if !event.Comment && string(event.Data) != "[DONE]" && !json.Valid(bytes.TrimSpace(event.Data)) {
					t.Fatalf("for %s: %q", client, event.Data)
				}
			}
		}
	})
}
