package collect

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/sjson"

	"osr/catalogue"
	"osr/internal/judge"
	"osr/internal/wire"
	"osr/internal/wire/chat"
	"osr/router"
)

// A call is a request to one entry, on behalf of a row.
type call struct {
	row      *row
	entry    *catalogue.Entry
	body     []byte
	decision *router.Decision
	// id is the same for calls that would get the same answer.
	id string
	// parent is, for a judge's call, the request that got the answer.
	parent string
}

func newCall(r *row, entry *catalogue.Entry, request []byte, decision *router.Decision) (*call, error) {
	canonical := jsontext.Value(request).Clone()
	if err := canonical.Canonicalize(jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", entry.Provider, entry.Model, canonical))
	body, err := sjson.SetRawBytes(request, "osr", r.options)
	return &call{row: r, entry: entry, body: body, decision: decision, id: hex.EncodeToString(sum[:16])}, err
}

// question returns the call that gets the job's answer.
func (j job) question() (*call, error) {
	request := chat.API{}.Encode(j.row.request.Body, &wire.Target{Model: j.candidate.Entry.ID, Limit: j.row.request.Size.MaxOutput})
	return newCall(j.row, j.candidate.Entry, request, j.decision)
}

// grading returns the call that has the judge grade an answer.
func (p *Plan) grading(r *row, answer string) (*call, error) {
	request, err := json.Marshal(openai.ChatCompletionRequest{Model: p.options.Judge, Messages: []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: judge.Instructions},
		{Role: openai.ChatMessageRoleUser, Content: judge.Prompt(r.conversation(), answer, r.reference)},
	}})
	if err != nil {
		return nil, err
	}
	c, err := newCall(r, p.setup.Config.Entry(p.options.Judge), request, nil)
	if err != nil {
		return nil, err
	}
	x, err := p.route(r, c.body)
	if err == nil && x.Refusal != "" {
		err = errors.New(x.Refusal)
	}
	if err != nil {
		return nil, err
	}
	c.decision = x.Decision
	return c, nil
}
