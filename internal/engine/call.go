package engine

import (
	"net/http"

	"osr/catalogue"
	"osr/internal/sse"
	"osr/internal/wire"
	"osr/ledger"
)

// A Call is a request as it arrives.
type Call struct {
	// API is that of the body. The default is wire.Chat.
	API    wire.API
	Body   []byte
	Header http.Header
	// Key is the name of the client's key, or "".
	Key string
	// Terms are that key's budgets, rates and options.
	Terms ledger.Terms
	// Stream receives the answer if the request asks for a stream.
	Stream Stream
	// Hold, if set, is told the size to which the body grows as earlier turns are written into it. Its error refuses the request.
	Hold func(size int) error
	// Own marks a call that osr makes for itself. It is answered by the entry that it names, or refused.
	Own bool
	// ParentID names in the ledger a finished request that the call is about, such as the one whose answer it grades.
	ParentID string
	// Only, if set, narrows the tools of a request that asks for them.
	Only *Only

	// parent is the request on whose behalf osr makes the call.
	parent *exchange
	// step is the loop of which the call is a step.
	step *loop
}

// A Stream is a client that is sent events.
type Stream interface {
	// Begin comes before the first Send, when it is settled which entry answers.
	Begin(*Receipt)
	Send(...sse.Event) error
}

// A Receipt tells the client what osr did with its request.
type Receipt struct {
	RequestID string
	Entry     string
	// MovedBy is the rule that forbade the entry that the client named.
	MovedBy string
	// OutputLimit is the limit on the answer's tokens, if osr set or lowered it.
	OutputLimit int
	// Skill is the one whose instructions were added, and ToolsDropped how many of the request's tools were left out.
	Skill        string
	ToolsDropped int
	// LeftOut names the settings that the model does not take.
	LeftOut []string

	// The rest is known once the request has ended.
	Recorded       bool
	Cost, Baseline catalogue.Money
	Answer         wire.Answer
	// Body is the answer, unless it was streamed.
	Body []byte
	// Steps counts the calls of a model, if osr ran tools between them.
	Steps int

	// spent is how much of the cost cap is gone, with what the request inherited.
	spent catalogue.Money
	row   *ledger.Request
}
