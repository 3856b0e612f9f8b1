package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/tidwall/gjson"

	"osr/internal/peer"
	"osr/internal/provider"
)

// A clerk books a trip once it is told where to. Told to wait, it waits until it is cancelled.
type clerk struct{ cancelled chan struct{} }

func (c clerk) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		say := func(state a2a.TaskState, text string) {
			yield(a2a.NewStatusUpdateEvent(task, state, a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(text))), nil)
		}
		text := task.Message.Parts[0].Text()
		if task.StoredTask != nil {
			say(a2a.TaskStateWorking, "Looking")
			first := a2a.NewArtifactEvent(task, a2a.NewTextPart("Booked: "))
			yield(first, nil)
			yield(a2a.NewArtifactUpdateEvent(task, first.Artifact.ID, a2a.NewTextPart(text)), nil)
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
			return
		}
		yield(a2a.NewSubmittedTask(task, task.Message), nil)
		switch text {
		case "wait":
			yield(a2a.NewArtifactEvent(task, a2a.NewTextPart("Waiting")), nil)
			select {
			case <-ctx.Done():
			case <-c.cancelled:
			}
		case "Book a trip":
			say(a2a.TaskStateInputRequired, "Where to?")
		default:
			say(a2a.TaskStateCompleted, "Heard "+text)
		}
	}
}

func (c clerk) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCanceled, nil), nil)
		close(c.cancelled)
	}
}

// start serves a clerk whose card points to host, or to itself if that is "".
func start(t *testing.T, version string, streams bool, host string) (*Client, clerk) {
	c := clerk{make(chan struct{})}
	way, handler := `"supportedInterfaces":[{"url":"%s/rpc","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]`, a2asrv.NewJSONRPCHandler
	if version == "0.3" {
		way, handler = `"url":"%s/rpc","protocolVersion":"0.3.0"`, a2av0.NewJSONRPCHandler
	}
	mux := http.NewServeMux()
	mux.Handle("/rpc", handler(a2asrv.NewHandler(c)))
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	if host == "" {
		host = web.URL
	}
	mux.HandleFunc("/.well-known/agent-card.json", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"description":"Travel",`+way+`,"capabilities":{"streaming":%t},
			"skills":[{"name":"Booking","description":"Books trips","examples":["Fly me to Oslo"]}]}`, host, streams)
	})
	return New(peer.Address{URL: web.URL, Transport: web.Client().Transport, MaxBody: 1 << 20}), c
}

func eachKindOfAgent(t *testing.T, test func(t *testing.T, c *Client, clerk clerk, streams bool)) {
	for _, version := range []string{"1.0", "0.3"} {
		for _, streams := range []bool{true, false} {
			t.Run(fmt.Sprint(version, " streams ", streams), func(t *testing.T) {
				c, clerk := start(t, version, streams, "")
				test(t, c, clerk, streams)
			})
		}
	}
}

func TestATaskIsFollowedUp(t *testing.T) {
	eachKindOfAgent(t, func(t *testing.T, c *Client, _ clerk, streams bool) {
		card, err := c.Card(t.Context())
		if card.Description != "Travel\nBooking: Books trips" || !slices.Equal(card.Examples, []string{"Fly me to Oslo"}) {
			t.Errorf("card = %+v, %v", card, err)
		}
		asked, err := c.Send(t.Context(), Thread{}, "Book a trip", nil)
		if asked.Text != "Where to?" || asked.State != "input-required" {
			t.Fatalf("first reply = %+v, %#v", asked, err)
		}
		var chunks []string
		want := []string{"Booked: Oslo"}
		if streams {
			want = []string{"Booked: ", "Oslo"}
		}
		booked, err := c.Send(t.Context(), asked.Thread, "Oslo", func(text string) { chunks = append(chunks, text) })
		if booked != (Reply{"Booked: Oslo", "completed", Thread{Context: asked.Context}}) || !slices.Equal(chunks, want) {
			t.Errorf("second reply = %+v in %q, %#v", booked, chunks, err)
		}
		_, err = c.Cancel(t.Context(), "none")
		if failure, ok := errors.AsType[*provider.Failure](err); !ok || failure.EntrysFault() {
			t.Errorf("cancelling an unknown task = %#v, want the caller's mistake", err)
		}
	})
}

func TestACallerThatLeavesCancelsItsTask(t *testing.T) {
	eachKindOfAgent(t, func(t *testing.T, c *Client, clerk clerk, _ bool) {
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		if _, err := c.Send(ctx, Thread{}, "wait", func(string) { leave() }); err == nil {
			t.Error("the call succeeded")
		}
		select {
		case <-clerk.cancelled:
		case <-time.After(30 * time.Second):
			t.Error("the task is still running")
		}
	})
}

func TestACardLeadsToNoOtherHost(t *testing.T) {
	var calls atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer other.Close()
	c, _ := start(t, "1.0", true, other.URL)
	if reply, err := c.Send(t.Context(), Thread{}, "hello", nil); reply.Text != "Heard hello" {
		t.Errorf("reply = %+v, %v", reply, err)
	}
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	_, err := New(peer.Address{URL: moved.URL, Transport: moved.Client().Transport, MaxBody: 1 << 20}).Card(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no redirect") || calls.Load() != 0 {
		t.Errorf("a redirected card = %v, and the other host got %d calls", err, calls.Load())
	}
}

const (
	firstTurn  = `{"role":"user","content":[{"type":"text","text":"Book a trip"}]}`
	secondTurn = firstTurn + `,{"role":"assistant","content":"Where to?"},{"role":"user","content":"Oslo"}`
	heardWhole = "Heard user: Book a trip\n\nassistant: Where to?\n\nuser: Oslo"
)

func chat(t *testing.T, c *Client, messages string) string {
	t.Helper()
	response, err := Chat{c, time.Minute}.RoundTrip(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"messages":[`+messages+`]}`)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return gjson.GetBytes(body, "choices.0.message.content").Str
}

func TestAChatContinuesItsThreadOnce(t *testing.T) {
	c, _ := start(t, "1.0", true, "")
	got := []string{chat(t, c, firstTurn), chat(t, c, secondTurn), chat(t, c, secondTurn)}
	if want := []string{"Where to?", "Booked: Oslo", heardWhole}; !slices.Equal(got, want) {
		t.Errorf("answers = %q, want %q", got, want)
	}
}

func TestAChatOutlivesARestartOfItsAgent(t *testing.T) {
	eachKindOfAgent(t, func(t *testing.T, restarted *Client, _ clerk, _ bool) {
		before, _ := start(t, "1.0", true, "")
		chat(t, before, firstTurn)
		restarted.threads = before.threads
		if got := chat(t, restarted, secondTurn); got != heardWhole {
			t.Errorf("it answered %q", got)
		}
	})
}
