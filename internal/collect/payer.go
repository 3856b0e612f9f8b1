package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/singleflight"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/internal/wire"
	"osr/ledger"
)

const (
	// tag marks the calls in the ledger.
	tag = "eval-collect"
	// mostFailures in a row, and an entry is left for the next run.
	mostFailures = 5
	// A call that is told to wait does so this many times, if each wait is short enough.
	mostWaits   = 5
	longestWait = 2 * time.Minute
)

// errBudget ends a run.
var errBudget = errors.New("the next call needs a higher --budget-usd")

// A failure costs one outcome, and the run goes on.
type failure struct{ why string }

func (f *failure) Error() string { return f.why }

// A payer makes calls within a budget, each only once.
type payer struct {
	engine  *engine.Engine
	ledger  *ledger.Ledger
	journal *Journal
	terms   map[string]ledger.Terms
	budget  catalogue.Money
	flights singleflight.Group

	mu sync.Mutex
	// ended is signalled when underWay falls.
	ended    *sync.Cond
	underWay int
	// held is what is set aside for the calls under way.
	held catalogue.Money
	// failures counts each entry's since its last answer.
	failures map[string]int
}

// ask returns the call's whole reply, from the journal if that has it.
func (p *payer) ask(ctx context.Context, c *call) (reply, error) {
	_, err, _ := p.flights.Do(c.id, func() (any, error) {
		if _, ok := p.journal.whole(c.id); ok {
			return nil, nil
		}
		return nil, p.payPatiently(ctx, c)
	})
	r, _ := p.journal.reply(c.id)
	if err == nil && r.CutAt > 0 {
		err = cutShort(r)
	}
	return r, err
}

// cutShort is the failure of an answer that says nothing about its model.
func cutShort(r reply) error {
	return &failure{fmt.Sprintf("a limit on cost cut the answer at %d tokens; raise the budget, or give the row max_tokens", r.CutAt)}
}

// payPatiently makes a call, and again when it is told to wait.
func (p *payer) payPatiently(ctx context.Context, c *call) error {
	for waits := 0; ; waits++ {
		err := p.pay(ctx, c)
		refusal, refused := errors.AsType[*wire.Error](err)
		switch {
		case !refused || refusal.Code == wire.LedgerUnavailable:
			return err
		case refusal.RetryAfter == 0 || refusal.RetryAfter > longestWait || waits == mostWaits:
			p.mu.Lock()
			defer p.mu.Unlock()
			if refusal.Status != http.StatusBadRequest && refusal.Code != wire.RuleViolation {
				p.failures[c.entry.ID]++ // Those two are about the row.
			}
			return &failure{refusal.Message}
		}
		select {
		case <-time.After(refusal.RetryAfter):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// pay makes one call. The engine holds it to the amount that has been set aside.
func (p *payer) pay(ctx context.Context, c *call) error {
	held, err := p.hold(ctx, c)
	if err != nil {
		return err
	}
	header := c.row.header.Clone()
	header.Add("X-OSR-Max-Cost", held.String())
	header.Set("X-OSR-Tag", tag)
	// An interrupted run waits for this answer, since it is paid for either way.
	ctx, began := context.WithoutCancel(ctx), time.Now()
	receipt, callErr := p.engine.Serve(ctx, engine.Call{
		Body: c.body, Header: header, Key: c.row.key, Terms: p.terms[c.row.key], Own: true, ParentID: c.parent,
	})

	n := note{Call: c.id, Line: c.row.line, Entry: c.entry.ID, Request: receipt.RequestID}
	cost, usage, err := p.bill(ctx, receipt.RequestID, began, held)
	if err == nil {
		n.Charge = cost - held
	}
	if callErr == nil {
		n.Reply = &reply{Text: answerOf(receipt.Body), Usage: usage}
		if receipt.OutputLimit > 0 && receipt.Answer.Finish == wire.Cut {
			n.Reply.CutAt, n.Reply.Allowed = receipt.OutputLimit, held
		}
	}
	return cmp.Or(p.settle(c, n, held), err, callErr)
}

// hold sets a call's worst case aside. If that does not fit, it waits for the
// calls under way, and only then makes do with a shorter answer.
func (p *payer) hold(ctx context.Context, c *call) (catalogue.Money, error) {
	allowance, _ := c.decision.Allow(c.entry, 0) // The engine refuses what does not fit a rule's cap, and says why.
	worst := c.decision.Bound(c.entry, allowance, math.MaxInt64/2).Worst
	p.mu.Lock()
	defer p.mu.Unlock()
	left := func() catalogue.Money { return max(p.budget-p.journal.Spent(), 0) }
	for worst > left() && p.underWay > 0 {
		p.ended.Wait()
	}
	if worst > left() {
		worst = c.decision.Bound(c.entry, allowance, left()).Worst
	}
	switch earlier, _ := p.journal.reply(c.id); {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case p.failures[c.entry.ID] >= mostFailures:
		return 0, &failure{fmt.Sprintf("not tried, since %d calls in a row to %s had failed", mostFailures, c.entry.ID)}
	case earlier.CutAt > 0 && worst <= earlier.Allowed:
		return 0, cutShort(earlier)
	case worst > left():
		return 0, errBudget
	}
	if err := p.journal.write(note{Call: c.id, Charge: worst}); err != nil {
		return 0, err
	}
	p.underWay, p.held = p.underWay+1, p.held+worst
	return worst, nil
}

func (p *payer) settle(c *call, n note, held catalogue.Money) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.ended.Broadcast()
	p.underWay, p.held = p.underWay-1, p.held-held
	if n.Reply != nil {
		p.failures[c.entry.ID] = 0
	}
	return p.journal.write(n)
}

// spending returns what all runs have cost, and apart from that what is set aside.
func (p *payer) spending() (spent, held catalogue.Money) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.journal.Spent() - p.held, p.held
}

// bill asks the ledger, which also knows of a second opinion that the guard
// sought. A call that timed out or broke off may have cost all that was held.
func (p *payer) bill(ctx context.Context, request string, began time.Time, held catalogue.Money) (cost catalogue.Money, usage catalogue.Usage, err error) {
	var least catalogue.Money
	err = p.ledger.Requests(ctx, ledger.Filter{Since: began}, func(r *ledger.Request) error {
		if r.ID == request {
			usage = r.Usage
		} else if r.Parent != request {
			return nil
		}
		cost += r.Cost
		if slices.ContainsFunc(r.Attempts, func(a ledger.Attempt) bool { return a.Outcome != "ok" && a.Estimated }) {
			least = held
		}
		return nil
	})
	return max(cost, least), usage, err
}

// answerOf returns the answer as a client would get it, with each tool call on a line of its own.
func answerOf(body []byte) string {
	message := gjson.GetBytes(body, "choices.0.message")
	var text strings.Builder
	if content := message.Get("content"); content.IsArray() {
		for _, part := range content.Get(`#(type=="text")#.text`).Array() {
			text.WriteString(part.Str)
		}
	} else {
		text.WriteString(content.Str)
	}
	for _, function := range message.Get("tool_calls.#.function").Array() {
		fmt.Fprintf(&text, "\ncalls %s(%s)", function.Get("name"), function.Get("arguments"))
	}
	return text.String()
}
