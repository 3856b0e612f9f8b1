package learn

import (
	"math"
	"slices"
	"strings"

	"osr/router/learn/internal/builtin"
	"osr/router/learn/internal/text"
)

// A Message is one turn of a conversation. Role is system, user, assistant or tool.
type Message struct{ Role, Text string }

const (
	// lookBack is how many of the latest messages are searched for the request.
	lookBack = 256
	// maxTurns is how many earlier user turns a follow-up is traced through.
	maxTurns = 4
	// followUpWords is the length beyond which a turn is taken to stand alone.
	followUpWords = 40
	// offerBytes is how much is read of an answer that ends in a question.
	offerBytes = 300
	// Ease is in log-odds. These cap it where the text alone would mislead.
	easeWithTools    = 3.0 // small models fumble even simple calls
	easeInToolLoop   = 1.0
	easeAfterSetback = -0.5 // a failed tool call, or a complaint about the last answer
	// How much easier a turn may be than the one before, and than the system prompt.
	turnAllowance, systemAllowance = 3.0, 3.0
	// systemIDs is how many ids of a system prompt are kept.
	systemIDs = 8
	// toolTurnTokens is the usual length of a step in a tool loop.
	toolTurnTokens = 200
)

// The marks of a request's setting, numbered clear of the text's measures.
const (
	toolsMark = 1000 + iota
	resultMark
	turnsMark
)

// Read takes the features of a conversation, in bounded time for any length.
func Read(messages []Message, hasTools bool) *Features {
	return read(builtin.Shipped(), messages, hasTools)
}

// A reading is one message and the built-in model's view of it.
type reading struct {
	text.Bag
	builtin.Assessment
}

func assess(model builtin.Model, s string) reading {
	r := reading{Bag: text.Scan(s)}
	r.Assessment = model.Assess(&r.Bag)
	return r
}

func read(model builtin.Model, messages []Message, hasTools bool) *Features {
	if len(messages) == 0 {
		messages = []Message{{}}
	}
	recent := messages[max(0, len(messages)-lookBack):]
	last := len(recent) - 1
	asked := latest(recent, "user")
	if asked < 0 {
		asked = last
	}
	r := assess(model, recent[asked].Text)
	inToolLoop := recent[last].Role == "tool"
	var setting []uint16

	if !r.isPleasantry() || inToolLoop {
		complains := r.isComplaint() && latest(recent[:asked], "assistant") >= 0
		r = inContext(model, r, recent[:asked])
		if complains {
			r.Ease = min(r.Ease, easeAfterSetback)
		}
		if hasTools {
			r.Ease = min(r.Ease, easeWithTools)
			setting = append(setting, text.ID(toolsMark, 0))
		}
		if first := messages[0]; first.Role == "system" && len(messages) > 1 {
			// An application's instructions can hold the real task, and tell its traffic from others'.
			system := assess(model, first.Text)
			r.Ease = min(r.Ease, max(system.Ease, 0)+systemAllowance)
			setting = append(setting, system.IDs[:min(len(system.IDs), systemIDs)]...)
		}
	}
	if inToolLoop {
		result := text.Scan(recent[last].Text)
		r.Task, r.Ease = builtin.Agent, min(r.Ease, easeInToolLoop)
		r.Length = (r.Length + builtin.LogTokens(toolTurnTokens)) / 2
		failed := min(result.Counts[text.Fault], 1)
		if failed > 0 {
			r.Ease = min(r.Ease, easeAfterSetback)
		}
		setting = append(setting, text.ID(resultMark, uint32(failed)))
	}
	if len(messages) > 2 {
		setting = append(setting, text.ID(turnsMark, bin(len(messages), 1)))
	}
	return &Features{
		task: r.Task, ease: toFixed(r.Ease), spread: toFixed(r.Spread), length: toFixed(r.Length),
		marks: marks(&r.Bag, setting), words: r.IDs,
	}
}

// latest returns the index of the last message with that role, or -1.
func latest(messages []Message, role string) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == role {
			return i
		}
	}
	return -1
}

// inContext reads a turn in the light of those before it. A follow-up such as
// "yes, do it" stands for the hardest thing that it may refer to.
func inContext(model builtin.Model, turn reading, before []Message) reading {
	r, current := turn, turn
	for range maxTurns {
		i := latest(before, "user")
		if i < 0 {
			break
		}
		earlier := assess(model, before[i].Text)
		if !current.isFollowUp() {
			// It may still lean on the turn before in ways that no word shows.
			r.Ease = min(r.Ease, max(earlier.Ease, 0)+turnAllowance)
			break
		}
		r = harder(r, earlier)
		if offer := before[len(before)-1]; offer.Role == "assistant" && strings.HasSuffix(strings.TrimSpace(offer.Text), "?") {
			// The work may be the assistant's own proposal, which comes at the end.
			r = harder(r, assess(model, offer.Text[max(0, len(offer.Text)-offerBytes):]))
		}
		current, before = earlier, before[:i]
	}
	return r
}

func harder(a, b reading) reading {
	if b.Ease < a.Ease {
		return b
	}
	return a
}

// isPleasantry reports a greeting or thanks that asks for nothing.
func (r *reading) isPleasantry() bool {
	return r.Counts[text.Pleasantry] > 0 && r.Counts[text.Words] <= 6 && r.Task == builtin.Chat &&
		r.Counts[text.Reference]+r.Counts[text.Complaint] == 0
}

// isComplaint reports a short turn such as "that's wrong".
func (r *reading) isComplaint() bool {
	return r.Counts[text.Complaint] > 0 && r.Counts[text.Words] <= 10
}

// isFollowUp reports a turn that makes little sense alone.
func (r *reading) isFollowUp() bool {
	words := r.Counts[text.Words]
	return words <= 4 || words <= followUpWords && r.Counts[text.Reference]+r.Counts[text.Complaint] > 0
}

// marks returns the ids of a text's measures, each in a bin, and of its setting.
func marks(b *text.Bag, setting []uint16) []uint16 {
	ids := append(make([]uint16, 0, 32), setting...)
	for m, count := range b.Counts {
		if count > 0 {
			ids = append(ids, text.ID(uint32(m), bin(count, 2)))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func bin(count int, perDoubling float64) uint32 {
	return uint32(perDoubling * math.Log2(float64(count)))
}
