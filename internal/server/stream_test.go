package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	gt "osr/internal/gatewaytest"
)

// readUntil opens a stream and reads it up to the line that holds text.
func readUntil(ctx context.Context, t *testing.T, g *gt.Gateway, text string) *http.Response {
	t.Helper()
	response, err := g.Open(ctx, "POST", "/v1/chat/completions", gt.Prompt("auto", "hi", streamed))
	gt.Must(t, err)
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return response
		}
	}
	t.Fatalf("the stream ended without %q", text)
	return nil
}

func TestEventsAreForwardedAsTheyArrive(t *testing.T) {
	g, _, _ := start(t, "", gt.Then(gt.Streams(gt.Preamble(), gt.Text("first")), gt.Hangs), nil)

	response := readUntil(t.Context(), t, g, "first")
	defer response.Body.Close()

	same(t, "headers", []string{response.Header.Get("X-OSR-Entry"), response.Header.Get("Content-Type")}, []string{"big", "text/event-stream"})
}

func TestUsageChunkOnlyForThoseWhoAsk(t *testing.T) {
	onLastChunk := strings.TrimSuffix(gt.Chunk(`{"content":"b"}`, "stop"), "}") + `,"usage":` + gt.Usage + `}`
	providers := map[string]http.HandlerFunc{
		"in a chunk of its own": gt.Answers("ab"),
		"on the last content":   gt.Streams(gt.Text("a"), onLastChunk, "[DONE]"),
		"after a filter frame":  gt.Then(gt.Streams(`{"id":"","choices":[],"prompt_filter_results":[]}`), gt.Answers("ab")),
	}
	for name, provider := range providers {
		for _, asks := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/", asks), func(t *testing.T) {
				g, cloud, _ := start(t, "", provider, nil)

				reply := g.Chat(gt.Prompt("auto", "hi", streamed, fmt.Sprintf(`"stream_options":{"include_usage":%t,"x":1}`, asks)))

				var usages, want []string
				for _, event := range reply.Events() {
					if gjson.Get(event, "usage").IsObject() {
						usages = append(usages, gjson.Get(event, "[choices,usage.total_tokens]").Raw)
					}
				}
				if asks {
					want = []string{"[[],110]"}
				}
				same(t, "usage chunks", usages, want)
				same(t, "text", reply.Text(), "ab")
				same(t, "options sent", cloud.Calls()[0].Get("stream_options").Raw, `{"include_usage":true,"x":1}`)
				row := g.Row(reply)
				same(t, "ledger", []any{row.Input, row.Output, row.Estimated}, []any{100, 10, false})
			})
		}
	}
}

func TestParallelToolCallsReassemble(t *testing.T) {
	fragment := func(index, rest string) string { return gt.Chunk(`{"tool_calls":[{`+index+rest+`}]}`, "") }
	opens := func(id, arguments string) string {
		return `"id":"` + id + `","function":{"name":"f","arguments":` + gt.Quote(arguments) + `}`
	}
	continues := func(arguments string) string { return `"function":{"arguments":` + gt.Quote(arguments) + `}` }
	tests := map[string][]string{
		"interleaved": {fragment(`"index":0,`, opens("a", `{"n":`)), fragment(`"index":1,`, opens("b", `{"n":`)),
			fragment(`"index":0,`, continues("1}")), fragment(`"index":1,`, continues("2}")), gt.Chunk("{}", "tool_calls")},
		"without indices": {fragment("", opens("a", `{"n":`)), fragment("", continues("1}")), fragment("", opens("b", `{"n":2}`)), gt.Chunk("{}", "stop")},
		"all under index 0": {fragment(`"index":0,`, opens("a", `{"n":1}`)), fragment(`"index":0,`, opens("b", `{"n":`)),
			fragment(`"index":0,`, continues("2}")), gt.Chunk("{}", "stop")},
	}
	for name, events := range tests {
		t.Run(name, func(t *testing.T) {
			g, _, _ := start(t, "", gt.Streams(append(events, "[DONE]")...), nil)

			arguments, finish := map[string]string{}, ""
			for _, event := range g.Chat(gt.Prompt("auto", "hi", streamed)).Events() {
				for _, call := range gjson.Get(event, "choices.0.delta.tool_calls").Array() {
					arguments[call.Get("index").Raw] += call.Get("function.arguments").Str
				}
				finish += gjson.Get(event, "choices.0.finish_reason").Str
			}

			same(t, "arguments", arguments, map[string]string{"0": `{"n":1}`, "1": `{"n":2}`})
			same(t, "finish", finish, "tool_calls")
		})
	}
}

func TestBrokenStreams(t *testing.T) {
	const overloaded = `{"error":{"message":"overloaded","code":503}}`
	comments := func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < 1e6 && r.Context().Err() == nil; i++ {
			_, _ = io.WriteString(w, ": thinking\n\n")
			w.(http.Flusher).Flush()
			runtime.Gosched()
		}
	}
	tests := []struct {
		name     string
		big      http.HandlerFunc
		wantText string
		wantCode string
	}{
		{"error after a preamble", gt.Streams(gt.Preamble(), overloaded), "small", ""},
		{"reset after a preamble", gt.Then(gt.Streams(gt.Preamble()), gt.Resets), "small", ""},
		{"nothing but the end", gt.Streams(gt.Preamble(), "[DONE]"), "small", ""},
		{"silence after a preamble", gt.Then(gt.Streams(gt.Preamble()), gt.Hangs), "small", ""},
		{"comments are no content", gt.Then(gt.Streams(gt.Preamble()), comments), "small", ""},
		{"an error as plain JSON", gt.Replies(200, overloaded), "small", ""},
		{"garbage", gt.Streams("<html>"), "small", ""},
		{"closed after content", gt.Streams(gt.Text("bi")), "bi", "stream_interrupted"},
		{"reset after content", gt.Then(gt.Streams(gt.Text("bi")), gt.Resets), "bi", "stream_interrupted"},
		{"error after content", gt.Streams(gt.Text("bi"), overloaded), "bi", "stream_interrupted"},
		{"silence after content", gt.Then(gt.Streams(gt.Text("bi")), gt.Hangs), "bi", "stream_interrupted"},
		{"closed after the finish reason", gt.Streams(gt.Text("big"), gt.Chunk("{}", "stop")), "big", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			cloud, rack := gt.NewProvider(t, tt.big), gt.NewProvider(t, gt.Answers("small"))
			g := gt.Start(t, strings.Replace(twoModels, "region: us", "timeouts: {first_token: 1500ms, idle: 1500ms}", 1), cloud, rack)

			reply := g.Chat(gt.Prompt("auto", "hi", streamed))

			same(t, "text and error", []string{reply.Text(), reply.Code()}, []string{tt.wantText, tt.wantCode})
			same(t, "ends in [DONE]", strings.HasSuffix(reply.Body, "data: [DONE]\n\n"), tt.wantCode == "")
			same(t, "preambles", strings.Count(reply.Body, `"role"`), len(rack.Calls()))
			if tt.wantCode != "" {
				row := g.Row(reply)
				same(t, "finish reason invented", strings.Contains(reply.Body, `"finish_reason":"`), false)
				same(t, "row", []any{row.Status, row.Estimated, row.Saved() < 0}, []any{502, true, true})
			}
		})
	}
}

func TestHangingUpCancelsTheCallAndLeavesARow(t *testing.T) {
	for _, midStream := range []bool{true, false} {
		t.Run(fmt.Sprint("mid-stream=", midStream), func(t *testing.T) {
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			cancelled := make(chan struct{})
			g, _, rack := start(t, "", func(w http.ResponseWriter, r *http.Request) {
				if midStream {
					gt.Streams(gt.Text("some words"))(w, r)
				} else {
					hangUp()
				}
				<-r.Context().Done()
				close(cancelled)
			}, gt.Answers("small"))

			if midStream {
				readUntil(ctx, t, g, "some words").Body.Close()
			} else if response, err := g.Open(ctx, "POST", "/v1/chat/completions", gt.Prompt("auto", "hi")); err == nil {
				response.Body.Close()
				t.Fatal("got an answer")
			}

			<-cancelled
			gt.Eventually(t, "the row is written", func() bool { return len(g.Rows()) == 1 })
			row := g.Rows()[0]
			same(t, "row", []any{row.Status, row.Entry, row.Estimated, row.Cost > 0, len(rack.Calls())}, []any{499, "big", true, true, 0})
		})
	}
}

func TestAbortedStreamsLeaveNothingBehind(t *testing.T) {
	const streams = 300
	g, _, _ := start(t, "", gt.Then(gt.Streams(gt.Text(strings.Repeat("x", 30_000))), gt.Hangs), nil)
	abort := func(n, total int) {
		for range n {
			readUntil(t.Context(), t, g, "xxx").Body.Close()
		}
		gt.Eventually(t, "every stream has its row", func() bool { return len(g.Rows()) == total })
	}
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	abort(10, 10)
	goroutines, before := runtime.NumGoroutine(), heap()

	abort(streams, 10+streams)

	gt.Eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines+5 })
	if after := heap(); after > before+3<<20 {
		t.Errorf("the heap grew from %d to %d bytes; keeping each stream's text would take 9 MB", before, after)
	}
}
