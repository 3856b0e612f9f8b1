package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/conversation"
	"osr/internal/toolloop"
	"osr/internal/wire"
	"osr/internal/wire/bridge"
	"osr/internal/wire/hub"
	"osr/internal/wire/responses"
	"osr/ledger"
)

// A request may refer to earlier ones: by previous_response_id, or by reasoning that a provider
// sealed. What osr holds of them it writes into the request, which can then go anywhere.
// What only a provider holds, the guard cannot read, so the request inherits the findings and the entry.

// expand writes into a request of the Responses API the earlier turns that it refers to, as far as osr holds them.
func (x *exchange) expand(ctx context.Context, request *bridge.Request, config *configs.Config) (*bridge.Request, error) {
	store, since := x.transcripts(config.History), x.began.Add(-config.History.Keep)
	size := len(x.call.Body)
	body, err := responses.Expand(request.Request, int(config.MaxBody), func(id string) (string, error) {
		found, err := store.Get(ctx, x.call.Key, since, id)
		if err != nil {
			return "", x.cannotRead(err)
		}
		size += len(found[id])
		if x.call.Hold != nil {
			if err := x.call.Hold(size); err != nil {
				return "", err
			}
		}
		return found[id], nil
	})
	if err != nil || body == "" {
		return request, err
	}
	expanded, err := bridge.Read(wire.Responses, []byte(body), x.call.Header)
	if err == nil {
		expanded.Sent = request.Request
	}
	return expanded, err
}

// inherit binds the request to the earlier ones whose text it holds in a form that the guard cannot read.
func (x *exchange) inherit(ctx context.Context) error {
	if toolloop.WasOnPrem(x.request.Request) {
		x.bindOnPrem() // The calls of a loop on the premises may quote what it read.
	}
	if err := x.inheritSeals(ctx); err != nil || x.request.Previous == "" {
		return err
	}
	return x.inheritPrevious(ctx)
}

// inheritSeals takes on the findings of the requests that the sealed reasoning came from.
func (x *exchange) inheritSeals(ctx context.Context) error {
	var seals []string
	for _, seal := range x.request.Seals {
		seals = append(seals, hub.Unwrap(seal.Data, "").Data)
	}
	sources, err := x.conversations.Sources(ctx, x.began, x.call.Key, seals)
	if err != nil {
		return x.cannotRead(err)
	}
	for i, seal := range x.request.Seals {
		source := sources[i]
		known := source != nil
		switch {
		case seal.Essential && (!known || x.holder.Provider != "" && x.holder.Provider != source.Provider):
			return wire.Invalid(fmt.Sprintf("input[%d]", seal.Message),
				"is encrypted, and osr does not know what it holds or whose it is; send the conversation that it stands for")
		case seal.Essential:
			x.holder = source.Author
			x.findings.unmaskable = true
		case !known:
			continue
		}
		if x.sealedBy == nil {
			x.sealedBy = map[int]conversation.Author{}
		}
		x.sealedBy[seal.Message] = source.Author
		x.findings.carry(source.PII, source.Injection, seal.Message, "")
		// Encrypted reasoning is of use only where it came from.
		if x.request.InToolLoop() || x.request.API == wire.Responses && !hub.IsOurs(seal.Data) {
			x.query.Pinned = source.Entry
		}
	}
	return nil
}

// inheritPrevious takes on the findings, the entry and the size of a response that only its provider holds.
func (x *exchange) inheritPrevious(ctx context.Context) error {
	const field = "previous_response_id"
	row, err := x.ledger.Request(ctx, x.request.Previous, &x.call.Key)
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return x.cannotRead(err)
	}
	// A provider holds only its own responses, and a masked one with placeholders that are now forgotten.
	if err != nil || row.CompletionID != x.request.Previous || hub.IsOurs(row.CompletionID) ||
		slices.ContainsFunc(row.Attempts, func(a ledger.Attempt) bool { return a.Entry == row.Entry && a.Masked }) {
		return responses.NotHeld(field, x.request.Sent.Previous)
	}
	for _, f := range row.Findings {
		if f.Type == ledger.Injection {
			x.findings.carry(nil, true, -1, field)
		} else if !f.Quiet {
			x.findings.carry([]string{f.Type}, false, -1, field)
			x.findings.unmaskable = true
		}
	}
	x.holder = conversation.Author{Entry: row.Entry, Provider: row.Provider}
	x.query.Pinned = row.Entry

	// The provider bills the whole conversation as input again.
	hidden := row.Input + row.Output
	size := &x.query.Size
	size.Input += hidden
	size.TextBound += hidden
	countOwn := size.CountText
	size.CountText = func() int { return countOwn() + hidden }
	return nil
}

// foreign returns a test of whether a message was written by another provider than e's.
func (p *plan) foreign(e *catalogue.Entry) func(message int) bool {
	// If osr chose e itself, a seal that it no longer knows may be from any provider of the same API.
	inDoubt := len(p.request.Seals) > 0 && p.request.API != wire.Chat && e.ID != p.query.Named &&
		slices.ContainsFunc(p.setup.Config.Entries, func(other catalogue.Entry) bool {
			return other.Provider != e.Provider && slices.Contains(other.APIs, string(p.request.API))
		})
	return func(message int) bool {
		author, known := p.sealedBy[message]
		if !known {
			author, known = p.history.Authors[p.request.Lead+message]
		}
		if !known {
			return inDoubt
		}
		return author.Provider != e.Provider
	}
}

// remember notes who holds the conversation now. It comes before the row, with
// which the notes reach other replicas, since the client may at once send the next turn.
func (x *exchange) remember() {
	a := x.served
	author := conversation.Author{Entry: a.entry.ID, Provider: a.entry.Provider}
	x.conversations.Remember(time.Now(), x.history, author, a.usage.Input)
	x.conversations.RememberSeals(x.call.Key, a.answer.Seals, conversation.Source{Author: author, PII: x.query.PII, Injection: x.query.Injection})
}

// holdResponse keeps a response for the requests that will continue it.
func (x *exchange) holdResponse(ctx context.Context) {
	a, history := x.served, x.setup.Config.History
	if x.request.API != wire.Responses || history.Place == configs.Nowhere {
		return
	}
	answer := a.body
	if x.request.Stream {
		answer = a.closing[len(a.closing)-1].Data
	}
	// A provider can continue only a turn that it stores, and got as the client sent it.
	withTurn := a.encoding.API != wire.Responses || !a.target.endpoint.StoresResponses() || a.encoding.Mask != nil || x.request.Previous != x.request.Sent.Previous
	records := responses.Records(x.request.Request, answer, withTurn)
	if err := x.transcripts(history).Put(context.WithoutCancel(ctx), x.call.Key, records, history.MaxBytes); err != nil {
		x.log.Error("a response could not be stored, so it cannot be continued", "request", x.receipt.RequestID, "error", err)
	}
}
