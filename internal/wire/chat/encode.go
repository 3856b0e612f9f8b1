package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"osr/guard"
	"osr/internal/wire"
)

// signedFields hold reasoning that only the provider that signed or encrypted it accepts back.
var signedFields = [...]string{"reasoning_details", "thinking_blocks", "extra_content"}

// A Target says how one attempt differs from what the client sent.
type Target struct {
	Model string
	// Limit replaces the client's output limit, unless it is 0.
	Limit int
	// LimitField is the name that the provider honours, or "" if the client's will do.
	LimitField string
	// Accepts reports whether the provider may be sent a top-level field. It may be nil.
	Accepts func(field string) bool
	// Mask, if set, hides the personal data.
	Mask *guard.Mask
	// Foreign reports whether another provider wrote a message. It may be nil.
	Foreign func(message int) bool
}

// Encode returns the body of one attempt, made afresh from the client's bytes.
func (r *Request) Encode(t Target) []byte {
	body := r.masked(t.Mask)
	out := make([]byte, 0, len(body)+128)
	out = wire.AppendString(append(out, `{"model":`...), t.Model)
	streamOptions := "{}"
	for _, field := range members(parse(body)) {
		switch {
		case field.name == "model", field.name == "osr", field.name == "max_tokens", field.name == "max_completion_tokens":
		case t.Accepts != nil && !t.Accepts(field.name):
		case field.name == "stream_options" && r.Stream:
			if field.value.IsObject() {
				streamOptions = field.value.Raw
			}
		case field.name == "messages" && t.Foreign != nil && slices.ContainsFunc(r.signed, t.Foreign):
			out = append(append(out, `,"messages":`...), r.unsigned(field.value, t.Foreign)...)
		default:
			out = append(append(out, ','), body[field.start:field.end()]...)
		}
	}
	if limit := cmp.Or(t.Limit, r.Size.MaxOutput); limit > 0 {
		out = append(out, `,"`+cmp.Or(t.LimitField, r.limitField, "max_tokens")+`":`...)
		out = strconv.AppendInt(out, int64(limit), 10)
	}
	if r.Stream {
		out = append(append(out, `,"stream_options":`...), setRaw(streamOptions, "include_usage", "true")...)
	}
	return append(out, '}')
}

// masked returns the body with each text that the mask changes spliced in.
func (r *Request) masked(mask *guard.Mask) string {
	if mask == nil {
		return r.body
	}
	order := make([]int, len(r.spans))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return r.spans[a].start - r.spans[b].start })
	out, copied := make([]byte, 0, len(r.body)), 0
	for _, i := range order {
		text, changed := mask.Apply(i)
		if !changed {
			continue
		}
		span := r.spans[i]
		out, copied = append(out, r.body[copied:span.start]...), span.end
		if span.quoted {
			out = wire.AppendString(out, text)
		} else {
			out = append(out, text...)
		}
	}
	return string(append(out, r.body[copied:]...))
}

// unsigned returns the messages without the signed reasoning of the foreign ones.
func (r *Request) unsigned(messages gjson.Result, foreign func(int) bool) string {
	var raw []string
	for _, message := range items(messages) {
		raw = append(raw, message.Raw)
	}
	for _, i := range r.signed {
		if !foreign(i) {
			continue
		}
		calls := int(gjson.Get(raw[i], "tool_calls.#").Int())
		for _, field := range signedFields {
			raw[i] = remove(raw[i], field)
			for call := range calls {
				raw[i] = remove(raw[i], fmt.Sprintf("tool_calls.%d.%s", call, field))
			}
		}
	}
	return "[" + strings.Join(raw, ",") + "]"
}

// setRaw and remove edit valid JSON at paths of osr's own. They leave alone
// what has another shape than the path expects.
func setRaw(json, path, value string) string {
	if edited, err := sjson.SetRaw(json, path, value); err == nil {
		return edited
	}
	return json
}

func setString(json, path, value string) string {
	return setRaw(json, path, string(wire.AppendString(nil, value)))
}

func remove(json, path string) string {
	if edited, err := sjson.Delete(json, path); err == nil {
		return edited
	}
	return json
}
