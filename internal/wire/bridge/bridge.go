// Package bridge joins a client's API to a provider's. Where they are the same, bytes
// pass through. Otherwise the request and its answer are translated by way of the hub's format.
package bridge

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/internal/wire/chat"
	"osr/internal/wire/embeddings"
	"osr/internal/wire/hub"
	"osr/internal/wire/messages"
	"osr/internal/wire/responses"
)

// A passer is an API whose bytes osr can pass through.
type passer interface {
	Read(body []byte, header http.Header) (*wire.Request, error)
	Encode(body string, t *wire.Target) []byte
	ReadAnswer(root gjson.Result) (wire.Answer, error)
}

// A clientSide translates for a client: its request into the hub's format, and an answer out of it.
type clientSide interface {
	Lift(body string) (*hub.Request, error)
	NewID() string
	LowerAnswer(*wire.Request, *hub.Answer) ([]byte, error)
	NewWriter(*wire.Request) hub.Writer
}

// A providerSide translates for a provider: a request out of the hub's format, and its answer into it.
type providerSide interface {
	Lacks(r *hub.Request, limit int) error
	Lower(*hub.Request, *wire.Target) []byte
	NewStream(*wire.Request, *guard.Mask) wire.Stream
	LiftAnswer(root gjson.Result, into *hub.Assembler)
	LiftEvent(event gjson.Result, into *hub.Assembler) error
}

type translator interface {
	passer
	clientSide
	providerSide
}

func translatorOf(api wire.API) translator {
	switch api {
	case wire.Responses:
		return responses.API{}
	case wire.Messages:
		return messages.API{}
	}
	return chat.API{}
}

func passerOf(api wire.API) passer {
	if api == wire.Embeddings {
		return embeddings.API{}
	}
	return translatorOf(api)
}

// A Request is a client's request, which can be sent to a provider of any API.
type Request struct {
	*wire.Request
	// lifted is the request in the hub's format, made only if that is needed.
	lifted func() (*hub.Request, error)
}

// Read checks a request of an API and reads it. Its errors are *wire.Error.
func Read(api wire.API, body []byte, header http.Header) (*Request, error) {
	r, err := passerOf(api).Read(body, header)
	if err != nil {
		return nil, err
	}
	if r.Stream && api == wire.Embeddings {
		return nil, wire.Invalid("stream", "must be left out: embeddings are not streamed")
	}
	return Of(r), nil
}

// Of returns the Request for one that has been read.
func Of(r *wire.Request) *Request {
	return &Request{r, sync.OnceValues(func() (*hub.Request, error) { return translatorOf(r.API).Lift(r.Body) })}
}

// Lost returns an error that names what the request would lose on the way to a provider of an API, if anything.
func (r *Request) Lost(api wire.API) error {
	if api == r.API {
		return nil
	}
	lifted, err := r.lifted()
	if err != nil {
		return err
	}
	return translatorOf(api).Lacks(lifted, r.Size.MaxOutput)
}

// Encode returns the body of one attempt, made afresh from the client's bytes. Its error is that of Lost.
func (r *Request) Encode(t wire.Target) ([]byte, error) {
	t.Limit = cmp.Or(t.Limit, r.Size.MaxOutput)
	t.Foreign = r.orAltered(t.Foreign, t.Mask)
	if t.API == r.API {
		t.Foreign = r.unacceptable(t.Foreign)
		return passerOf(t.API).Encode(r.Masked(t.Mask), &t), nil
	}
	if err := r.Lost(t.API); err != nil {
		return nil, err
	}
	lifted, err := r.lift(t.Mask)
	if err != nil {
		return nil, err
	}
	if t.Foreign != nil {
		lifted, t.Foreign = lifted.Without(t.Foreign), nil
	}
	provider := translatorOf(t.API)
	return provider.Encode(string(provider.Lower(lifted, &t)), &t), nil
}

func (r *Request) lift(mask *guard.Mask) (*hub.Request, error) {
	if mask == nil {
		return r.lifted()
	}
	return translatorOf(r.API).Lift(r.Masked(mask))
}

// orAltered adds to the foreign messages those whose signed reasoning the mask changes, which may break the signature.
func (r *Request) orAltered(foreign func(int) bool, mask *guard.Mask) func(int) bool {
	if mask == nil || len(r.Seals) == 0 {
		return foreign
	}
	own, signed, altered := hub.Thinking, map[int]bool{}, map[int]bool{}
	if r.API == wire.Responses {
		own = hub.Encrypted
	}
	for _, seal := range r.Seals {
		s := hub.Unwrap(seal.Data, own)
		signed[seal.Message] = signed[seal.Message] || s.Data != "" && !hub.IsOurs(s.Data) && (s.Origin == hub.Thinking || s.Origin == hub.Detail)
	}
	for i, at := range r.Places {
		if signed[at.Message] && !at.Said && !altered[at.Message] {
			_, altered[at.Message] = mask.Apply(i)
		}
	}
	return func(message int) bool { return altered[message] || foreign != nil && foreign(message) }
}

// unacceptable adds to the foreign messages those that osr translated. It returns nil if none holds a seal.
func (r *Request) unacceptable(foreign func(int) bool) func(int) bool {
	if len(r.Seals) == 0 {
		return nil
	}
	translated := map[int]bool{}
	for _, seal := range r.Seals {
		translated[seal.Message] = translated[seal.Message] || hub.IsOurs(seal.Data)
	}
	either := func(message int) bool { return translated[message] || foreign != nil && foreign(message) }
	if !slices.ContainsFunc(r.Seals, func(s wire.Seal) bool { return either(s.Message) }) {
		return nil
	}
	return either
}

// ChatMessages returns the conversation as the messages of a chat completion, but for
// what mask, if set, hides. It returns "" for one that cannot be written so.
func (r *Request) ChatMessages(mask *guard.Mask) string {
	body, err := r.Encode(wire.Target{API: wire.Chat, Mask: mask})
	if err != nil || r.API == wire.Embeddings {
		return ""
	}
	return gjson.GetBytes(body, "messages").Raw
}
