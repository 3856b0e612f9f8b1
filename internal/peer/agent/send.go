package agent

import (
	"context"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"osr/internal/peer"
	"osr/internal/provider"
	"osr/internal/wire"
)

const (
	firstPoll, slowestPoll = 50 * time.Millisecond, 2 * time.Second
	cancelTimeout          = 5 * time.Second
)

// errForgotten says that the agent turned a message away, since it does not know the task that it follows up.
var errForgotten = errors.New("the agent has forgotten the task")

// A Thread says what a message follows up. The zero value begins a conversation.
type Thread struct {
	Context string `json:"context_id,omitempty"`
	// Task is set while the agent waits for more on a task.
	Task string `json:"task_id,omitempty"`
}

// A Reply is an agent's turn.
type Reply struct {
	Text string
	// State is "completed", "input-required", "auth-required", "failed", "rejected" or "canceled".
	State string
	Thread
}

// Failed reports whether the agent gave up or turned the task down.
func (r *Reply) Failed() bool { return r.State == "failed" || r.State == "rejected" }

// Send sends a message and waits until the agent has finished, or needs an answer. It hands the
// reply's text to emit, which may be nil, as it arrives. If ctx ends first, it cancels the task.
func (c *Client) Send(ctx context.Context, thread Thread, text string, emit func(string)) (Reply, error) {
	sdk, err := c.connected(ctx)
	if err != nil {
		return Reply{}, err
	}
	message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))
	message.ContextID, message.TaskID = thread.Context, a2a.TaskID(thread.Task)
	t := &turn{thread: thread, emit: emit}
	traced, trace := peer.Traced(ctx)
	if err := t.follow(traced, sdk, message); err != nil {
		if ctx.Err() != nil && t.thread.Task != "" {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
			defer cancel()
			_, _ = c.Cancel(ctx, t.thread.Task) // Nobody is left to tell if it cannot be stopped.
		}
		if t.state == "" && errors.Is(err, a2a.ErrTaskNotFound) {
			err = errors.Join(err, errForgotten)
		}
		return Reply{}, failure(ctx, trace, err)
	}
	return t.finish(), nil
}

// follow sends the message, and takes in events until the agent's turn is over.
func (t *turn) follow(ctx context.Context, sdk *a2aclient.Client, message *a2a.Message) error {
	// Only a task whose id is known can be cancelled, so an agent that does not stream is asked for it at once.
	request := &a2a.SendMessageRequest{Message: message, Config: &a2a.SendMessageConfig{ReturnImmediately: message.TaskID == ""}}
	for event, err := range sdk.SendStreamingMessage(ctx, request) {
		if err != nil {
			return err
		}
		// The first event of a follow-up may be the task as it stood before.
		_, isSnapshot := event.(*a2a.Task)
		t.take(event)
		if t.over() && !isSnapshot {
			break
		}
	}
	for pause := firstPoll; !t.over(); pause = min(2*pause, slowestPoll) {
		if t.thread.Task == "" {
			return errors.New("the agent sent neither a message nor a task")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		task, err := sdk.GetTask(ctx, &a2a.GetTaskRequest{ID: a2a.TaskID(t.thread.Task)})
		if err != nil {
			return err
		}
		t.take(task)
	}
	return nil
}

// Cancel asks the agent to give up a task.
func (c *Client) Cancel(ctx context.Context, task string) (Reply, error) {
	sdk, err := c.connected(ctx)
	if err != nil {
		return Reply{}, err
	}
	traced, trace := peer.Traced(ctx)
	cancelled, err := sdk.CancelTask(traced, &a2a.CancelTaskRequest{ID: a2a.TaskID(task)})
	if err != nil {
		return Reply{}, failure(ctx, trace, err)
	}
	var t turn
	t.take(cancelled)
	return t.finish(), nil
}

// failure tells the caller's mistakes from the agent's.
func failure(ctx context.Context, trace *peer.Trace, err error) *provider.Failure {
	f := trace.Seen().Failure(ctx, err)
	for _, mistake := range []error{a2a.ErrTaskNotFound, a2a.ErrTaskNotCancelable, a2a.ErrInvalidParams, a2a.ErrUnsupportedOperation} {
		if errors.Is(err, mistake) {
			f.Cause, f.Detail = provider.Rejected, "the agent answered: "+mistake.Error()
			f.Reply = wire.Errorf(wire.ProviderError, "%s", f.Detail)
		}
	}
	return f
}
