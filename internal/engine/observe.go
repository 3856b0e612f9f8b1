package engine

import (
	"net/http"
	"time"

	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// An Observer is told of each request that has a row, on that request's own goroutine.
type Observer interface{ Observe(*Event) }

// An Event is a request that has ended. It holds none of the request's text but Row.Messages, under capture.
type Event struct {
	Row *ledger.Request
	// Header is the client's. For a call of osr's own it is that of its parent.
	Header http.Header
	// The guard ran from Row.Time to Screened, and the router from then to Decided, which is zero if it did not run.
	Screened, Decided time.Time
	// Calls[i] adds to Row.Attempts[i].
	Calls []ProviderCall
}

// A ProviderCall is where and when an attempt was made.
type ProviderCall struct {
	Began           time.Time
	Provider, Model string
	Finish          string // The finish reason, as the provider gave it.
}

// SetObserver has o told of requests. Call it before the first.
func (e *Engine) SetObserver(o Observer) { e.observer = o }

func (x *exchange) publish(row *ledger.Request) {
	if x.observer == nil {
		return
	}
	event := &Event{Row: row, Header: x.query.Header, Screened: x.screened, Decided: x.decided}
	for _, a := range x.tried {
		event.Calls = append(event.Calls, ProviderCall{a.began, a.entry.Provider, a.entry.Model, a.answer.Finish})
	}
	x.observer.Observe(event)
}

// A Status is how an entry is doing.
type Status struct {
	Learned learn.Summary
	// Callable is false for an entry that has no provider.
	Callable bool
	// Ailing says that it is tried last, and Throttled how long its provider still asks not to be called.
	Ailing    bool
	Throttled time.Duration
}

// Statuses returns the status of each entry, by id.
func (e *Engine) Statuses() map[string]Status {
	setup, now := e.current.Load(), time.Now()
	statuses := make(map[string]Status, len(setup.entries))
	for id, entry := range setup.entries {
		status := Status{Learned: e.learner.State().Summary(router.Prior(entry))}
		if t := setup.targets[id]; t != nil {
			status.Callable = true
			status.Ailing = t.health.Ailing(now)
			status.Throttled = t.health.Throttled(now)
		}
		statuses[id] = status
	}
	return statuses
}
