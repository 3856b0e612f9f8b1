package engine

import (
	"context"
	"encoding/json"

	openai "github.com/sashabaranov/go-openai"

	"osr/guard"
)

// ask puts a question of osr's own to an entry or a preset, under the key, rules and
// findings of the request that gave rise to it. instructions may be "".
func (x *exchange) ask(ctx context.Context, entry, instructions, text string) (string, error) {
	request := openai.ChatCompletionRequest{Model: entry}
	if instructions != "" {
		request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: instructions})
	}
	request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: text})
	body, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	receipt, err := x.Serve(ctx, Call{Body: body, Key: x.call.Key, Terms: x.call.Terms, Own: true, parent: x})
	x.charge(receipt)
	return receipt.Answer.Text, err
}

// quote returns one of the request's texts for a prompt of osr's own. It is
// masked in its own context, where the guard may have seen more than it would in the prompt.
func (p *plan) quote(i int, mask *guard.Mask) string {
	if mask != nil {
		if masked, changed := mask.Apply(i); changed {
			return masked
		}
	}
	return p.request.Texts[i].Content
}
