package wire

import (
	"slices"
	"strconv"

	"osr/guard"
)

// A Target says how one attempt differs from what the client sent.
type Target struct {
	API   API
	Model string
	// Limit is the limit on the output, or 0 for none.
	Limit int
	// LimitField is the name under which a chat provider honours it, or "" if the client's will do.
	LimitField string
	// Accepts reports whether the provider may be sent a top-level field. It may be nil.
	Accepts func(Member) bool
	// SignsCalls says that the provider refuses tool calls that bear no signature.
	SignsCalls bool
	// Mask, if set, hides the personal data.
	Mask *guard.Mask
	// Foreign reports whether a message was written by another provider, whose
	// seals have to go. It is nil if no message with a seal was.
	Foreign func(message int) bool
}

// Splice returns a body with the target's model and without what is osr's or what the target does not accept.
// replace returns JSON for a field's value: its own, another, or "" to leave the field out.
// The limit is added under limitField, unless that is "".
func (t *Target) Splice(body string, fields []Member, limitField string, replace func(Member) string) []byte {
	out := slices.Grow([]byte(`{"model":`), len(body)+128)
	out = AppendString(out, t.Model)
	for _, field := range fields {
		if field.Name == "model" || field.Name == "osr" || field.Name == limitField || t.Accepts != nil && !t.Accepts(field) {
			continue
		}
		if value := replace(field); value != "" {
			out = append(append(append(out, ','), body[field.start:field.Value.Index]...), value...)
		}
	}
	if t.Limit > 0 && limitField != "" {
		out = strconv.AppendInt(append(out, `,"`+limitField+`":`...), int64(t.Limit), 10)
	}
	return append(out, '}')
}
