// Package embeddings speaks OpenAI's Embeddings API, which is never translated.
package embeddings

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/tokens"
	"osr/internal/wire"
	"osr/router/learn"
)

// API reads and writes requests for embeddings.
type API struct{}

var shape = wire.Shape{
	API: wire.Embeddings, List: "input",
	Prompt: []string{"input"}, Steering: []string{"stream"}, Rest: []string{"dimensions", "encoding_format", "user"},
}

// Read checks a request and reads it into a view. Its errors are *wire.Error.
func (API) Read(body []byte, header http.Header) (*wire.Request, error) {
	r, err := shape.Read(body, header, func(r *wire.Request, field wire.Member) (bool, error) {
		if field.Name != "input" {
			return false, nil
		}
		return true, readInput(r, field.Value)
	})
	if err != nil {
		return nil, err
	}
	if r.Messages == nil {
		return nil, wire.Invalid("input", "is required: send a string, or an array of them")
	}
	r.Size.MaxOutput = 1 // There is no output for a cap or a budget to limit.
	return r, nil
}

func readInput(r *wire.Request, input gjson.Result) error {
	inputs := wire.Items(input)
	if !input.IsArray() || input.Get("0").Type == gjson.Number {
		inputs = []gjson.Result{input}
	}
	for i, value := range inputs {
		text, isText := textOf(value)
		if !isText || value.Type != inputs[0].Type {
			return wire.Invalid(fmt.Sprintf("input[%d]", i), "must be a string like the others, or an array of cl100k_base tokens")
		}
		// No model takes orders from these, so they are not searched for injections.
		r.AddText(guard.Text{Role: guard.System, Content: text}, wire.Place{Message: i}, value)
		if i == 0 {
			r.Messages = []learn.Message{{Role: string(guard.User), Text: text}}
		}
	}
	return nil
}

// textOf reads an input. LangChain sends tokens, behind which the guard has to see the text.
func textOf(input gjson.Result) (text string, ok bool) {
	if !input.IsArray() {
		return input.Str, input.Type == gjson.String
	}
	var ids []uint
	for _, id := range wire.Items(input) {
		if id.Type != gjson.Number || id.Num < 0 {
			return "", false
		}
		ids = append(ids, uint(id.Uint()))
	}
	text, err := tokens.Decode(ids)
	return text, err == nil && len(ids) > 0
}

// Encode returns the body of one attempt.
func (API) Encode(body string, t *wire.Target) []byte {
	return t.Splice(body, wire.Members(wire.Parse(body)), "", func(field wire.Member) string {
		if t.Mask == nil || field.Name != "input" {
			return field.Value.Raw
		}
		// Masked tokens have become a string, and one list cannot hold both.
		inputs := wire.Items(field.Value)
		if !slices.ContainsFunc(inputs, func(v gjson.Result) bool { return v.Type == gjson.String }) {
			return field.Value.Raw
		}
		texts := make([]string, len(inputs))
		for i, input := range inputs {
			text, _ := textOf(input) // Read has checked it.
			texts[i] = string(wire.AppendString(nil, text))
		}
		return wire.Array(texts)
	})
}

// ReadAnswer notes what an answer cost.
func (API) ReadAnswer(root gjson.Result) (wire.Answer, error) {
	answer := wire.Answer{Other: true, Finish: wire.Stopped}
	usage := root.Get("usage")
	answer.ReadUsage(usage, "prompt", "completion")
	if answer.Usage == nil {
		answer.ReadUsage(usage, "total", "completion")
	}
	if !root.Get("data.0.embedding").Exists() {
		return answer, wire.ErrMalformed
	}
	return answer, nil
}
