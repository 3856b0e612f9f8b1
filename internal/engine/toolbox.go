package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/offload"
	"osr/internal/search"
	"osr/internal/suggest"
	"osr/internal/toolbox"
	"osr/internal/verify"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/ledger"
	"osr/router"
)

// A tool is one of osr's own. It only has to find its result: offloading, the guard and the ledger follow by themselves.
type tool struct {
	toolbox.Definition
	// useful reports whether a chat completion should be offered the tool. Over MCP the list is fixed.
	useful func(*configs.Config) bool
	run    func(context.Context, *toolCall, []byte) (toolbox.Result, error)
}

// tools is the toolbox, for MCP and chat completions alike.
func tools() []tool {
	always := func(*configs.Config) bool { return true }
	hasCorpus := func(c *configs.Config) bool { return len(c.Corpora) > 0 }
	canSearch := func(c *configs.Config) bool { return len(c.Corpora)+len(c.SearchAPIs) > 0 }
	return []tool{
		newTool(toolbox.Search(), canSearch, (*toolCall).search),
		newTool(toolbox.Grep(), always, (*toolCall).grep),
		newTool(toolbox.Read(), always, (*toolCall).readPage),
		newTool(toolbox.List(), hasCorpus, (*toolCall).list),
		newTool(toolbox.Research(), canSearch, (*toolCall).research),
		newTool(toolbox.Verify(), canSearch, (*toolCall).verify),
		newTool(toolbox.Find(), hasEntries, (*toolCall).findEntries),
		newTool(toolbox.Call(), hasPeers, (*toolCall).callEntry),
		newTool(toolbox.Skill(), hasEntries, (*toolCall).useSkill),
	}
}

func newTool[Args any](d toolbox.Definition, useful func(*configs.Config) bool, run func(*toolCall, context.Context, Args) (toolbox.Result, error)) tool {
	return tool{d, useful, func(ctx context.Context, t *toolCall, arguments []byte) (toolbox.Result, error) {
		var args Args
		if err := d.Decode(arguments, &args); err != nil {
			return toolbox.Result{}, err
		}
		return run(t, ctx, args)
	}}
}

// Tools lists the definitions of osr's own tools.
func Tools() []toolbox.Definition {
	var definitions []toolbox.Definition
	for _, t := range tools() {
		definitions = append(definitions, t.Definition)
	}
	return definitions
}

// Only narrows a loop to searching in one way and reading, so that an eval can compare the ways.
type Only struct {
	Corpus, Method string
	Delivery       search.Delivery
}

func (o *Only) offers(tool string) bool { return o == nil || tool == "search" || tool == "read" }

// A toolSession is a client's request for which tools are run: one call over MCP, or a chat completion's loop.
// Its exchange gathers the rules, findings and spending that bind all that follows.
type toolSession struct {
	*exchange
	// client is the harness, and model the entry that is calling the tools, if osr knows it.
	client, model string
	// inLoop says that results go to a model by way of osr, and not to the client.
	inLoop bool
	// held has the client's own oversized results by path. It sends them anew on every turn, so they are never written down.
	held map[string]offload.Result
}

// A toolCall is the exchange of one call of a tool. It can be the parent of osr's own calls.
type toolCall struct {
	*exchange
	session *toolSession
	// keptOut estimates the tokens that the call spared its caller. It is negative for reading some of them after all.
	keptOut int
	// notable says that the call needs a row, even if it kept nothing out: other rows name it, or the guard found something.
	notable bool
	// bounded says that the result fits by design, and must not be stored.
	bounded bool
}

// A ToolAnswer is a tool's result as a model should read it.
type ToolAnswer struct {
	Text   string
	Failed bool
}

// UseTool runs a tool with call.Body as its arguments. client is the harness's name, or "". Its error is a *wire.Error.
func (e *Engine) UseTool(ctx context.Context, call Call, client, name string) (ToolAnswer, error) {
	if name == toolbox.Find().Name || name == toolbox.Call().Name {
		e.roster.Await(ctx) // A client that has just started osr would otherwise find no tools.
	}
	s := &toolSession{exchange: e.newExchange(call), client: search.ClientName(client, call.Header)}
	view := wire.View{Model: search.Auto}
	err := view.Options.ReadHeaders(call.Header)
	if err == nil {
		s.plan, err = s.snapshot().planSearch(&view, call, nil)
	}
	if err != nil {
		return ToolAnswer{}, err
	}
	return s.use(ctx, name, call.Body)
}

// use tells the story of a tool's call: run -> offload -> guard -> record.
func (s *toolSession) use(ctx context.Context, name string, arguments []byte) (ToolAnswer, error) {
	all := slices.DeleteFunc(tools(), func(t tool) bool { return !s.call.Only.offers(t.Name) })
	i := slices.IndexFunc(all, func(t tool) bool { return t.Name == name })
	if i < 0 {
		var names []string
		for _, t := range all {
			names = append(names, t.Name)
		}
		return ToolAnswer{}, wire.Errorf(wire.ToolNotFound, "osr has no tool %.100q; %s", name, suggest.Fix(name, names))
	}
	t := s.newToolCall(name)
	result, err := all[i].run(ctx, t, arguments)
	var text string
	if err == nil {
		if result.OnPrem {
			t.stayOnPrem()
		}
		t.offload(ctx, &result)
		text = t.present(ctx, result)
	}
	s.spent = t.spent
	err = cmp.Or(t.recordCall(err), err)
	if _, told := errors.AsType[*wire.Error](err); err != nil && !told {
		s.log.Error("a tool failed", "tool", name, "error", err)
		err = wire.Internal()
	}
	return ToolAnswer{text, result.Failed}, err
}

func (s *toolSession) newToolCall(name string) *toolCall {
	x := s.newExchange(Call{Header: s.call.Header, Key: s.call.Key, Terms: s.call.Terms})
	x.spent = s.spent
	x.plan = &plan{
		setup: s.setup, policy: s.policy, tag: s.tag, route: ledger.Named,
		request: bridge.Of(&wire.Request{View: wire.View{Model: "osr/" + name}}),
		query: router.Request{
			Kind: catalogue.Tool, Key: s.call.Key, Header: s.query.Header, Rules: s.query.Rules, PII: slices.Clone(s.query.PII), Injection: s.query.Injection,
		},
	}
	return &toolCall{exchange: x, session: s}
}

// onwardCall returns the call with which a tool does what the client could have asked for itself, such as a search.
// Once it is done, the tool passes its receipt to charge.
func (t *toolCall) onwardCall() Call {
	call := t.call
	if t.session.inLoop {
		call.parent = t.session.exchange
	}
	return call
}

// admitAlone holds a call that goes no further to its key's rates. In a loop, the client's request has been admitted.
func (t *toolCall) admitAlone() error {
	if t.session.inLoop {
		return nil
	}
	return t.admit()
}

func (s *toolSession) caller() verify.Caller { return verify.Caller{Key: s.call.Key, Client: s.client} }

// recordCall writes the call's row, if it has anything to tell. Its searches and model calls have rows of their own.
func (t *toolCall) recordCall(ending error) error {
	if !t.notable && t.keptOut == 0 {
		return nil
	}
	row := t.row(ending)
	row.KeptOut = t.keptOut
	if ending == nil {
		row.Entry, row.OnPrem = row.Model, true
	}
	if t.session.inLoop {
		row.Parent = t.session.receipt.RequestID
	}
	t.screened = time.Now()
	err := t.ledger.Record(context.WithoutCancel(t.background), row)
	t.publish(row)
	if err != nil {
		t.log.Error("the ledger cannot be written, so osr withholds a tool's result", "request", row.ID, "error", err)
		return ledgerUnavailable()
	}
	return nil
}
