package engine

import (
	"context"
	"net/http"
	"time"

	"osr/catalogue"
	"osr/internal/search"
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

// An exchange is one request on its way through the engine.
type exchange struct {
	*Engine
	*plan
	call    Call
	began   time.Time
	receipt Receipt

	// spent is the part of the cost cap that attempts have used or may have.
	spent catalogue.Money
	// holding says that a part of the key's budget may be set aside.
	holding bool
	// screened and decided are when the guard and the router were done.
	screened, decided time.Time
	// served is the attempt whose answer went to the client, whole or in part.
	served *attempt
	tried  []*attempt
	// trace is set for a search that has been answered.
	trace *search.Trace
}

func (e *Engine) newExchange(call Call) *exchange {
	now := time.Now()
	return &exchange{Engine: e, call: call, began: now, receipt: Receipt{RequestID: ledger.NewRequestID(now)}}
}

// snapshot returns the setup for the whole of the request, so that a reload cannot split it.
func (x *exchange) snapshot() *Setup {
	if parent := x.call.parent; parent != nil {
		x.spent = parent.spent
		return parent.setup
	}
	if l := x.call.step; l != nil {
		x.spent = l.spent
		return l.setup
	}
	return x.current.Load()
}

// Serve answers a request of any API. It always returns a receipt; its error is a
// *wire.Error, which the caller has to pass on even if a stream has begun.
func (e *Engine) Serve(ctx context.Context, call Call) (*Receipt, error) {
	x := e.newExchange(call)
	setup := x.snapshot()

	request, err := x.read(ctx, setup.Config)
	if err != nil {
		return &x.receipt, err
	}
	if x.plan, err = setup.newPlan(request, kindOf(call.API), call); err != nil {
		return &x.receipt, err
	}
	if err := x.inherit(ctx); err != nil {
		return &x.receipt, err
	}
	loops, err := x.wantsTools()
	if err != nil {
		return &x.receipt, err
	}
	if call.step != nil {
		call.step.bind(x)
	} else if err := x.admit(); err != nil {
		return &x.receipt, err
	} else if err := x.equip(ctx, e.learner.State()); err != nil {
		return &x.receipt, err
	}
	x.receipt.Skill, x.receipt.ToolsDropped = x.skill, x.dropped
	if loops {
		return &x.receipt, x.runLoop(ctx) // Each of its steps comes this way again.
	}

	// From here on every ending, a refusal too, has its row in the ledger.
	x.screen()
	x.seekOpinion(ctx)
	err, x.screened = x.blocked(), time.Now()
	if err == nil {
		x.history = e.conversations.Recall(ctx, x.began, call.Key, request.Tools, request.Messages)
		err, x.decided = x.decide(e.learner.State()), time.Now()
	}
	if err == nil {
		x.explore(e.explorer)
		err = x.attemptAll(ctx)
	}
	if err == nil {
		x.remember()
	}
	// The row comes before the end of the answer, so that no crash can leave a whole answer unrecorded.
	if recordErr := x.record(err); recordErr != nil {
		return &x.receipt, recordErr
	}
	if err == nil {
		x.holdResponse(ctx)
		x.deliver()
	}
	x.learn(err == nil)
	return &x.receipt, err
}

func kindOf(api wire.API) catalogue.Kind {
	if api == wire.Embeddings {
		return catalogue.Embedding
	}
	return catalogue.Model
}

// deliver lets go of what was held back until the row was written.
func (x *exchange) deliver() {
	x.receipt.Answer, x.receipt.Body = x.served.answer, x.served.body
	if x.request.Stream {
		_ = x.call.Stream.Send(x.served.closing...) // A client that has left by now has its row all the same.
	}
}
