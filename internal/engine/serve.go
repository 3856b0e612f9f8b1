package engine

import (
	"context"
	"time"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
)

// Serve answers a request of any API. It always returns a receipt; its error is a
// *wire.Error, which the caller has to pass on even if a stream has begun.
func (e *Engine) Serve(ctx context.Context, call Call) (*Receipt, error) {
	x := e.newExchange(call)
	if err := x.read(ctx); err != nil {
		return &x.receipt, err
	}
	offersTools, err := x.wantsTools()
	if err != nil {
		return &x.receipt, err
	}
	if err := x.enter(ctx); err != nil {
		return &x.receipt, err
	}
	if offersTools {
		return &x.receipt, x.runLoop(ctx) // Each of its steps comes this way again.
	}

	// From here on every ending, a refusal too, has its row in the ledger.
	err = x.passGuard(ctx)
	if err == nil {
		x.history = e.conversations.Recall(ctx, x.began, call.Key, x.request.Tools, x.request.Messages)
		err = x.choose()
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

// read reads the client's request, with the earlier turns that it refers to, and begins its plan.
func (x *exchange) read(ctx context.Context) error {
	setup := x.snapshot()
	request, err := bridge.Read(x.call.API, x.call.Body, x.call.Header)
	if err == nil && request.API == wire.Responses {
		request, err = x.expand(ctx, request, setup.Config)
	}
	if err != nil {
		return err
	}
	if x.plan, err = setup.newPlan(request, kindOf(x.call.API), x.call); err != nil {
		return err
	}
	return x.inherit(ctx)
}

func kindOf(api wire.API) catalogue.Kind {
	if api == wire.Embeddings {
		return catalogue.Embedding
	}
	return catalogue.Model
}

// enter admits a request, and gives it the skill and tools that it asks for. For a step of a loop, both are done already.
func (x *exchange) enter(ctx context.Context) error {
	if x.call.step != nil {
		x.call.step.bind(x)
		return nil
	}
	if err := x.admit(); err != nil {
		return err
	}
	if err := x.equip(ctx, x.learner.State()); err != nil {
		return err
	}
	x.receipt.Skill, x.receipt.ToolsDropped = x.skill, x.dropped
	return nil
}

// passGuard screens the request, and refuses it if the guard is set to block what it found.
func (x *exchange) passGuard(ctx context.Context) error {
	x.screen()
	x.seekOpinion(ctx)
	x.screened = time.Now()
	return x.blocked()
}

// choose applies the rules and ranks the entries, and refuses the request if none may serve it.
func (x *exchange) choose() error {
	err := x.decide(x.learner.State())
	x.decided = time.Now()
	return err
}

// deliver lets go of what was held back until the row was written.
func (x *exchange) deliver() {
	x.receipt.Answer, x.receipt.Body = x.served.answer, x.served.body
	if x.request.Stream {
		_ = x.call.Stream.Send(x.served.closing...) // A client that has left by now has its row all the same.
	}
}
