package toolloop

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// An Ending is how the client's answer differs from the last step's.
type Ending struct {
	// Total has the first step's id, the usage of all, and the reason for which the loop ended.
	Total wire.Answer
	// Calls are those that are the client's to run. OnPrem has them marked, so that their results are bound too.
	Calls  []string
	OnPrem bool
}

func (e *Ending) usage() string {
	return string((&hub.Answer{Answer: e.Total}).OpenAIUsage("prompt", "completion").JSON())
}

// calls returns the client's calls as JSON, with their indices if they are for a stream.
func (e *Ending) calls(indexed bool) string {
	var calls []string
	for i, call := range e.Calls {
		if id := gjson.Get(call, "id").Str; e.OnPrem && !strings.HasPrefix(id, onPremMark) {
			call = wire.SetString(call, "id", onPremMark+rand.Text()) // Not the id itself, which could get too long.
		}
		if indexed {
			call = wire.SetRaw(call, "index", strconv.Itoa(i))
		}
		calls = append(calls, call)
	}
	return wire.Array(calls)
}

// Message returns the message of a plain answer.
func Message(body []byte) string { return gjson.GetBytes(body, "choices.0.message").Raw }

// Body returns the client's plain answer, given the last step's.
func (e *Ending) Body(last []byte) []byte {
	const calls = "choices.0.message.tool_calls"
	body := wire.SetRaw(wire.SetString(string(last), "id", e.Total.ID), "usage", e.usage())
	body = wire.SetString(body, "choices.0.finish_reason", e.Total.Finish)
	if e.Calls != nil {
		return []byte(wire.SetRaw(body, calls, e.calls(false)))
	}
	return []byte(wire.Remove(body, calls))
}
