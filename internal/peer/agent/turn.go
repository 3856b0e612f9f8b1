package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// A turn gathers an agent's events into a reply.
type turn struct {
	thread    Thread
	state     a2a.TaskState
	artifacts []artifact
	// said is the latest message. While the agent works, that is only a note of progress.
	said string

	emit    func(string)
	emitted []byte
}

type artifact struct {
	id   a2a.ArtifactID
	text []byte
}

func (t *turn) over() bool {
	return t.state.Terminal() || t.state == a2a.TaskStateInputRequired || t.state == a2a.TaskStateAuthRequired
}

func (t *turn) take(event a2a.Event) {
	info := event.TaskInfo()
	t.thread = Thread{cmp.Or(info.ContextID, t.thread.Context), cmp.Or(string(info.TaskID), t.thread.Task)}
	switch event := event.(type) {
	case *a2a.Message:
		t.setStatus(a2a.TaskStatus{State: a2a.TaskStateCompleted, Message: event})
	case *a2a.Task:
		t.setStatus(event.Status)
		for _, a := range event.Artifacts {
			t.setArtifact(a, false)
		}
	case *a2a.TaskStatusUpdateEvent:
		t.setStatus(event.Status)
	case *a2a.TaskArtifactUpdateEvent:
		t.setArtifact(event.Artifact, event.Append)
	}
	// Only the first artifact is passed on as it grows, since the chunks of several may be interleaved.
	if len(t.artifacts) > 0 {
		t.extend(t.artifacts[0].text)
	}
}

func (t *turn) setStatus(status a2a.TaskStatus) {
	t.state, t.said = status.State, ""
	if status.Message != nil {
		t.said = textOf(status.Message.Parts)
	}
}

func (t *turn) setArtifact(a *a2a.Artifact, appends bool) {
	if a == nil {
		return
	}
	i := slices.IndexFunc(t.artifacts, func(kept artifact) bool { return kept.id == a.ID })
	if i < 0 {
		i, t.artifacts = len(t.artifacts), append(t.artifacts, artifact{id: a.ID})
	}
	if !appends {
		t.artifacts[i].text = nil
	}
	t.artifacts[i].text = append(t.artifacts[i].text, textOf(a.Parts)...)
}

// extend emits what text adds to that already emitted, and reports whether it begins with that.
func (t *turn) extend(text []byte) bool {
	if t.emit == nil {
		return true
	}
	rest, continues := bytes.CutPrefix(text, t.emitted)
	if continues && len(rest) > 0 {
		t.emitted = append(t.emitted, rest...)
		t.emit(string(rest))
	}
	return continues
}

func (t *turn) finish() Reply {
	var parts []string
	for _, a := range t.artifacts {
		parts = append(parts, string(a.text))
	}
	if t.said != "" && !slices.Contains(parts, t.said) {
		parts = append(parts, t.said)
	}
	reply := Reply{Text: strings.Join(parts, "\n\n"), Thread: t.thread}
	reply.State = strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(string(t.state), "TASK_STATE_")), "_", "-")
	if t.state.Terminal() {
		reply.Task = ""
	}
	if !reply.Failed() && !t.extend([]byte(reply.Text)) {
		t.emit("\n\n" + reply.Text) // The agent has replaced its draft, which cannot be taken back.
	}
	return reply
}

// textOf writes parts as text. osr fetches no file that a part points to.
func textOf(parts a2a.ContentParts) string {
	var text strings.Builder
	for _, part := range parts {
		switch {
		case part == nil:
		case part.Data() != nil:
			data, _ := json.Marshal(part.Data()) // It was decoded from JSON.
			text.Write(data)
		case part.URL() != "":
			fmt.Fprintf(&text, "[%s](%s)", cmp.Or(part.Filename, "file"), part.URL())
		case part.Raw() != nil:
			fmt.Fprintf(&text, "[%s of %d bytes, left out]", cmp.Or(part.Filename, part.MediaType, "data"), len(part.Raw()))
		default:
			text.WriteString(part.Text())
		}
	}
	return text.String()
}
