package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"osr/internal/provider"
	"osr/internal/wire"
)

const rememberedThreads = 10_000

// threads holds where each conversation stands with the agent, under the hash of its transcript.
type threads = lru.Cache[[sha256.Size]byte, Thread]

func newThreads() *threads {
	t, _ := lru.New[[sha256.Size]byte, Thread](rememberedThreads) // It only refuses a size below 1.
	return t
}

// A Chat lets an agent answer chat completions, each within Timeout. With it as the
// transport, the agent is called, streamed, masked and translated like any provider's model.
type Chat struct {
	*Client
	Timeout time.Duration
}

// RoundTrip answers a chat completion.
func (c Chat) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	messages := gjson.GetBytes(body, "messages").Array()
	completion := func(object, field string, content wire.Object, finish any, id string) []byte {
		choice := wire.Object{"index": 0, field: content, "finish_reason": finish}
		return wire.Object{"id": id, "object": object, "created": time.Now().Unix(), "model": gjson.GetBytes(body, "model").Str, "choices": []wire.Object{choice}}.JSON()
	}
	id := "chatcmpl-" + rand.Text()
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}

	if !gjson.GetBytes(body, "stream").Bool() {
		text, err := c.converse(request.Context(), messages, nil)
		if err != nil {
			return nil, err
		}
		response.Body = io.NopCloser(bytes.NewReader(completion("chat.completion", "message", wire.Object{"role": "assistant", "content": text}, wire.Stopped, id)))
		return response, nil
	}

	reader, writer := io.Pipe()
	send := func(delta wire.Object, finish any) {
		// A write fails only once the reader has gone, and then the request's context ends too.
		_, _ = fmt.Fprintf(writer, "data: %s\n\n", completion("chat.completion.chunk", "delta", delta, finish, id))
	}
	go func() {
		send(wire.Object{"role": "assistant"}, nil)
		_, err := c.converse(request.Context(), messages, func(text string) { send(wire.Object{"content": text}, nil) })
		if err == nil {
			send(wire.Object{}, wire.Stopped)
			_, err = io.WriteString(writer, "data: [DONE]\n\n")
		}
		writer.CloseWithError(err)
	}()
	response.Header.Set("Content-Type", "text/event-stream")
	response.Body = reader
	return response, nil
}

// converse sends the agent what is new in a conversation, or all of it if the agent has not heard the rest.
func (c Chat) converse(ctx context.Context, messages []gjson.Result, emit func(string)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	heard := 0
	for i, message := range messages {
		if message.Get("role").Str == "assistant" {
			heard = i + 1
		}
	}
	// A thread is continued once. Two users can share a transcript, and must not share what follows it.
	earlier := sha256.Sum256([]byte(transcript(messages[:heard])))
	thread, known := c.threads.Peek(earlier)
	if !known || heard == len(messages) || !c.threads.Remove(earlier) {
		thread, heard = Thread{}, 0
	}

	reply, err := c.Send(ctx, thread, retell(messages[heard:]), emit)
	if thread.Task != "" && errors.Is(err, errForgotten) {
		reply, err = c.Send(ctx, Thread{}, retell(messages), emit)
	}
	if err != nil {
		return "", err
	}
	if reply.Failed() || reply.State == "canceled" {
		return "", &provider.Failure{Cause: provider.Unavailable, Detail: "its task ended as " + reply.State, Billable: true}
	}
	if reply.Thread != (Thread{}) {
		c.threads.Add(sha256.Sum256([]byte(transcript(messages)+line("assistant", reply.Text))), reply.Thread)
	}
	if reply.Task != "" {
		c.threads.Add(questionKey(reply.Text), Thread{})
	}
	return reply.Text, nil
}

// Asked reports whether the agent has given a text as its answer to a chat, and then waited for more.
func (c *Client) Asked(text string) bool { return c.threads.Contains(questionKey(text)) }

func questionKey(text string) [sha256.Size]byte { return sha256.Sum256([]byte(line("question", text))) }

// retell writes messages as the one text that an agent gets.
func retell(messages []gjson.Result) string {
	if len(messages) == 1 {
		return contentOf(messages[0])
	}
	return strings.TrimSpace(transcript(messages))
}

func transcript(messages []gjson.Result) string {
	var text strings.Builder
	for _, message := range messages {
		text.WriteString(line(message.Get("role").Str, contentOf(message)))
	}
	return text.String()
}

func line(role, text string) string { return role + ": " + strings.TrimSpace(text) + "\n\n" }

func contentOf(message gjson.Result) string {
	content := message.Get("content")
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}
