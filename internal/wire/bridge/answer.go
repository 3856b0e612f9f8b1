package bridge

import (
	"cmp"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/sse"
	"osr/internal/tokens"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// ReadAnswer notes what a provider's whole answer holds, and returns it as the
// client gets it. Its error is wire.ErrMalformed or a *wire.ReportedError.
func (r *Request) ReadAnswer(t *wire.Target, body []byte) (wire.Answer, []byte, error) {
	root, err := wire.ParseAnswer(body)
	if err != nil {
		return wire.Answer{}, nil, err
	}
	notes, err := passerOf(t.API).ReadAnswer(root)
	if err != nil {
		return notes, nil, err
	}
	if t.Mask != nil && t.API != wire.Embeddings {
		body = []byte(wire.Restore(root.Raw, t.Mask))
	}
	if t.API == r.API {
		return notes, body, nil
	}

	client := translatorOf(r.API)
	var answer hub.Assembler
	translatorOf(t.API).LiftAnswer(gjson.ParseBytes(body), &answer)
	notes.ID = client.NewID()
	r.complete(&answer, t, notes)
	if err := answer.Err(); err != nil {
		return notes, nil, err
	}
	body, err = client.LowerAnswer(r.Request, &answer.Answer)
	return notes, body, err
}

// complete gives a translated answer what every API demands, whether or not the provider sent it.
func (r *Request) complete(answer *hub.Assembler, t *wire.Target, notes wire.Answer) {
	answer.Flush()
	answer.Answer.Answer, answer.Model = notes, cmp.Or(answer.Model, t.Model)
	if notes.Usage == nil {
		answer.Usage = &catalogue.Usage{Input: r.Size.Input, Output: tokens.OfBytes(notes.OutputBytes)}
	}
	switch {
	case notes.Finish == wire.Cut || notes.Finish == wire.Filtered:
	case len(hub.Only(answer.Blocks, hub.Call)) > 0:
		answer.Finish = wire.CalledTools
	default:
		answer.Finish = wire.Stopped
	}
}

// NewStream returns the follower of one attempt's stream.
func (r *Request) NewStream(t *wire.Target) wire.Stream {
	provider := translatorOf(t.API)
	stream := provider.NewStream(r.Request, t.Mask)
	if t.API == r.API {
		return stream
	}
	client := translatorOf(r.API)
	translated := &translatedStream{Stream: stream, request: r, target: t, provider: provider}
	translated.answer.ID = client.NewID()
	translated.answer.Writer = client.NewWriter(r.Request)
	return translated
}

// A translatedStream writes, in the client's API, the events that the provider's own follower lets through.
type translatedStream struct {
	wire.Stream
	request  *Request
	target   *wire.Target
	provider providerSide
	answer   hub.Assembler
	passed   []sse.Event
}

func (s *translatedStream) Next(event sse.Event, out []sse.Event) (_ []sse.Event, err error) {
	if s.passed, err = s.Stream.Next(event, s.passed[:0]); err != nil {
		return out, err
	}
	for _, event := range s.passed {
		if event.IsKeepAlive() {
			out = append(out, sse.KeepAlive())
		} else if err := s.provider.LiftEvent(gjson.ParseBytes(event.Data), &s.answer); err != nil {
			return out, err
		}
	}
	return s.answer.Writer.Take(out), s.answer.Err()
}

func (s *translatedStream) Close() []sse.Event {
	for _, event := range s.Stream.Close() {
		_ = s.provider.LiftEvent(gjson.ParseBytes(event.Data), &s.answer) // The follower has accepted these.
	}
	s.request.complete(&s.answer, s.target, s.Answer())
	s.answer.End()
	return s.answer.Writer.Take(nil)
}

func (s *translatedStream) Answer() wire.Answer {
	notes := s.Stream.Answer()
	notes.ID = s.answer.ID
	return notes
}
