package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/offload"
	"osr/internal/search"
	"osr/internal/sse"
	"osr/internal/tokens"
	"osr/internal/toolbox"
	"osr/internal/toolloop"
	"osr/internal/wire"
	"osr/ledger"
)

// mostCalls is how many of one step's calls are run.
const mostCalls = 16

// A loop answers a chat completion in steps, and runs osr's tools between them.
// Each step is a request like any other, with its own row. The first has the client's request id, and the others name it.
type loop struct {
	toolSession
	conversation *toolloop.Conversation
	// joiner is nil unless the client asked for a stream.
	joiner *toolloop.Joiner
	// current is the receipt of the step that is streaming.
	current *Receipt
	// begun says that the client's stream has begun.
	begun bool

	// hidden is what the guard found in the request as it was sent, and keptOut what offloading took from it.
	hidden  []ledger.Finding
	keptOut int
	// total sums up the steps' answers.
	total wire.Answer
}

// wantsTools reports whether osr should offer its tools to the model. A request that asks in vain is refused.
func (x *exchange) wantsTools() (bool, error) {
	setting, option := x.setup.Config.Toolbox.Chat, x.request.Options.Toolbox
	asked := option != nil && *option
	byDefault := option == nil && setting == configs.Always
	if x.call.Own || x.call.step != nil || !asked && !byDefault {
		return false, nil
	}
	var why string
	switch obstacle := toolloop.Obstacle(x.request.Request); {
	case setting == configs.Never:
		why = "is switched off on this gateway, by toolbox.chat; leave it out"
	case x.request.API != wire.Chat:
		why = "works only on /v1/chat/completions; call that, or give the client osr's MCP server at /mcp"
	case x.query.Kind == catalogue.Agent:
		why = "is for models, and an agent has tools of its own; leave it out"
	case obstacle != "":
		why = "cannot be used with " + obstacle + "; leave one of them out"
	default:
		return !toolloop.LeavesNoChoice(x.request.Request), nil
	}
	if !asked {
		return false, nil
	}
	return false, wire.Errorf(wire.UnsupportedRequest, "osr.toolbox %s", why).At("osr.toolbox")
}

// runLoop serves a request that has been admitted.
func (x *exchange) runLoop(ctx context.Context) error {
	l := x.newLoop()
	l.offloadResults(ctx)
	for {
		last := l.receipt.Steps+1 == l.setup.Config.Toolbox.MaxSteps
		step, err := l.step(ctx, last)
		if err != nil {
			return err
		}
		message := toolloop.Message(step.Body)
		if l.joiner != nil {
			message = l.joiner.Message()
		}
		// Beside a call of the client's, osr's are dropped: the client could not carry their results to the next turn.
		ours, theirs := l.conversation.Sort(message)
		goesOn := ours != nil && theirs == nil && step.Answer.Finish != wire.Cut && step.Answer.Finish != wire.Filtered
		if goesOn && last {
			l.total.Finish = wire.Cut // The model is out of steps.
		}
		if !goesOn || last {
			l.finish(step, theirs)
			return nil
		}
		results, err := l.runCalls(ctx, ours)
		if err != nil {
			return err
		}
		l.conversation.Add(message, ours, results)
		if l.joiner != nil {
			l.joiner.NextStep()
		}
	}
}

func (x *exchange) newLoop() *loop {
	l := &loop{total: wire.Answer{Usage: &catalogue.Usage{}}, toolSession: toolSession{
		exchange: x, client: search.ClientName("", x.call.Header), inLoop: true, held: map[string]offload.Result{},
	}}
	var offered []toolbox.Definition
	for _, t := range tools() {
		if t.useful(x.setup.Config) && x.call.Only.offers(t.Name) {
			offered = append(offered, t.Definition)
		}
	}
	l.conversation = toolloop.New(x.request.Request, offered)
	if x.request.Stream {
		l.joiner = toolloop.NewJoiner(x.request.Request)
	}
	return l
}

// offloadResults replaces the client's own oversized results. The same result gets the same words on every turn, so prompt caches hold.
func (l *loop) offloadResults(ctx context.Context) {
	limit := l.setup.Config.Toolbox.OffloadTokens
	l.conversation.ReplaceResults(func(text string) string {
		size := tokens.Estimate(text)
		if size <= limit {
			return text
		}
		held := offload.New(text, false)
		text = held.Summary(toolloop.Prefix) + "\n" + toolbox.Passage{Source: held.Path, Text: held.Ends(limit)}.String()
		l.held[held.Path] = held
		l.keptOut += size - tokens.Estimate(text)
		return text
	})
	if len(l.held) > 0 {
		// Rules match what the client sent, whether or not the model gets to see it.
		l.screen()
		l.seekOpinion(ctx)
		l.hidden = slices.DeleteFunc(l.listFindings(), func(f ledger.Finding) bool { return f.Quiet || f.Type == string(configs.MediaType) })
	}
}

// step calls the model once, and adds what that took to the client's receipt.
func (l *loop) step(ctx context.Context, last bool) (*Receipt, error) {
	step, err := l.Serve(ctx, Call{Body: l.conversation.Request(last), Header: l.call.Header, Key: l.call.Key, Terms: l.call.Terms, Stream: l, step: l})
	l.charge(step)
	l.receipt.Steps++
	l.receipt.Recorded = l.receipt.Recorded || step.Recorded
	l.receipt.Cost += step.Cost
	l.receipt.Baseline += step.Baseline
	if err != nil {
		return nil, err
	}
	l.describe(step)
	// What the model asks of a tool may repeat anything that it has read.
	for _, f := range step.row.Findings {
		if f.Type == ledger.Injection {
			l.query.Injection = true
		} else if !f.Quiet && !slices.Contains(l.query.PII, f.Type) {
			l.query.PII = append(l.query.PII, f.Type)
		}
	}
	l.model = step.Entry
	l.addToTotal(step)
	return step, nil
}

// addToTotal keeps the first step's id, the last one's text, and the tokens of all.
func (l *loop) addToTotal(step *Receipt) {
	total, used := &l.total, step.row.Usage
	total.ID = cmp.Or(total.ID, step.Answer.ID)
	total.Text, total.Finish = step.Answer.Text, step.Answer.Finish
	total.Usage.Input += used.Input
	total.Usage.Cached += used.Cached
	total.Usage.CacheWrite += used.CacheWrite
	total.Usage.Output += used.Output
	total.ReasoningTokens += step.Answer.ReasoningTokens
}

func (l *loop) describe(step *Receipt) {
	l.receipt.Entry = step.Entry
	l.receipt.MovedBy = step.MovedBy
	l.receipt.OutputLimit = step.OutputLimit
}

// bind holds a step to all that its loop has gathered.
func (l *loop) bind(x *exchange) {
	x.query.Rules = l.query.Rules
	x.query.Pinned = cmp.Or(l.model, x.query.Pinned)
	x.findings.carried = append(x.findings.carried, l.hidden...)
	if l.receipt.Steps == 0 {
		x.receipt.RequestID = l.receipt.RequestID
	} else {
		x.ledger.Charge(x.call.Key, x.call.Terms, x.query.Size.Input) // Only the client's request counts as one, but all tokens do.
	}
}

// completeRow completes the row of the step under way.
func (l *loop) completeRow(row *ledger.Request) {
	if l.receipt.Steps > 0 {
		row.Parent = l.receipt.RequestID
	} else if row.Status == http.StatusOK {
		row.KeptOut = l.keptOut
	}
}

// runCalls runs a step's calls in turn. A failure is told to the model, unless it would end any further step too.
func (l *loop) runCalls(ctx context.Context, calls []toolloop.Call) ([]string, error) {
	before := l.spent
	defer func() { l.receipt.Cost += l.spent - before }()
	results := slices.Repeat([]string{"Error: too many calls at once; make this one again."}, len(calls))
	for i, call := range calls[:min(len(calls), mostCalls)] {
		answer, err := l.use(ctx, call.Name, []byte(call.Arguments))
		switch failure, failed := errors.AsType[*wire.Error](err); {
		case ctx.Err() != nil:
			return nil, hungUp()
		case failed && (failure.Code == wire.BudgetExceeded || failure.Code == wire.LedgerUnavailable):
			return nil, err
		case failed:
			answer.Text = "Error: " + failure.Message
		}
		results[i] = answer.Text
	}
	return results, nil
}

// finish gives the client its answer. Every step's row has been written.
func (l *loop) finish(last *Receipt, theirs []string) {
	l.receipt.Answer = l.total
	ending := &toolloop.Ending{Total: l.total, Calls: theirs, OnPrem: l.isOnPrem()}
	if l.joiner == nil {
		l.receipt.Body = ending.Body(last.Body)
	} else {
		_ = l.forwardEvents(l.joiner.Close(ending)) // A client that has left by now has its rows all the same.
	}
}

// Begin and Send make the loop the client of each step's stream.
func (l *loop) Begin(step *Receipt) { l.current = step }

func (l *loop) Send(events ...sse.Event) error {
	var out []sse.Event
	for _, event := range events {
		next, err := l.joiner.Next(event)
		if err != nil {
			return err
		}
		out = append(out, next...)
	}
	return l.forwardEvents(out)
}

// forwardEvents begins the client's stream only once there is something in it, so that an earlier failure has its status.
func (l *loop) forwardEvents(events []sse.Event) error {
	if len(events) == 0 {
		return nil
	}
	if !l.begun {
		l.begun = true
		l.describe(l.current)
		l.call.Stream.Begin(&l.receipt)
	}
	return l.call.Stream.Send(events...)
}
