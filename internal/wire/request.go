package wire

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/tokens"
)

const (
	// imageTokens is about what a typical image counts.
	imageTokens = 1000
	// A message's and a tool list's framing, in tokens: as a rule, and at most.
	messageTokens, messageBound = 4, 12
	toolsBound                  = 800
)

// A Request is a client's request: its bytes, and the view read from them. A body is
// never decoded into structs and back: osr reads what it needs and splices the bytes.
type Request struct {
	View
	API  API
	Body string
	// List is the API's name for its list of messages.
	List string
	// WantsUsage says that the client of a chat completion asked for the usage chunk.
	WantsUsage bool
	// Previous is the id of the response that the request continues, or "".
	Previous string
	// Sent is the request as the client sent it. It is this one, unless osr has written earlier turns into this one.
	Sent *Request

	// spans[i] is where Texts[i] stands in Body.
	spans []span
	// sealedBytes is the size of the seals that are no text to the guard, but input to the provider.
	sealedBytes int
}

// A span is a part of the body. If quoted, its text goes back as a JSON string, and otherwise as it is.
type span struct {
	start, end int
	quoted     bool
}

// A Shape lists an API's top-level fields.
type Shape struct {
	API  API
	List string
	// Prompt holds those that the model reads, in the order in which it reads them.
	Prompt []string
	// Steering holds the others that decide where a request goes and what it may cost.
	Steering []string
	Rest     []string
}

// Has reports whether the API, or osr, defines the field.
func (s *Shape) Has(field string) bool {
	return field == "model" || field == "osr" ||
		slices.Contains(s.Prompt, field) || slices.Contains(s.Steering, field) || slices.Contains(s.Rest, field)
}

// Read checks a body and reads it. It hands each field but the model and osr's own to
// readField, and then to the guard unless readField has done that. Its errors are *Error.
func (s *Shape) Read(body []byte, header http.Header, readField func(*Request, Member) (screened bool, err error)) (*Request, error) {
	if err := CheckObject(body); err != nil {
		return nil, err
	}
	r := &Request{API: s.API, List: s.List, Body: string(body)}
	r.Sent = r
	if err := r.Options.ReadHeaders(header); err != nil {
		return nil, err
	}
	// Placeholders are numbered in the order of the texts, so what is not in the prompt is read last.
	order := func(m Member) uint { return uint(slices.Index(s.Prompt, m.Name)) }
	fields := Members(Parse(r.Body))
	slices.SortStableFunc(fields, func(a, b Member) int { return cmp.Compare(order(a), order(b)) })
	for _, field := range fields {
		if err := s.readField(r, field, readField); err != nil {
			return nil, err
		}
	}
	if r.Model == "" {
		return nil, Invalid("model", `is required: send "auto" to let osr choose`)
	}
	r.measure()
	return r, nil
}

func (s *Shape) readField(r *Request, field Member, readField func(*Request, Member) (bool, error)) (err error) {
	name, screened := field.Name, false
	switch {
	case !s.Has(name):
		for _, known := range slices.Concat([]string{"model", "osr"}, s.Prompt, s.Steering) {
			// Servers written in Go would take "Model" for "model", behind osr's back.
			if strings.EqualFold(name, known) {
				return Invalid(name, "must be spelt %q", known)
			}
		}
		name = "an unknown field"
		_, err = readField(r, field)
	case field.Value.Type == gjson.Null:
		return nil
	case name == "model":
		r.Model = field.Value.Str
		return field.Expect(field.Value.Type == gjson.String, "a string")
	case name == "osr":
		return r.Options.ReadObject(name, field.Value)
	case name == "stream":
		r.Stream = field.Value.Bool()
		return field.Expect(field.Value.IsBool(), "true or false")
	default:
		screened, err = readField(r, field)
	}
	if !screened {
		r.addMember(guard.System, Place{Message: -1, Field: name}, field)
	}
	return err
}

// Expect returns the error for a top-level field that is not what it must be, unless ok.
func (m Member) Expect(ok bool, what string) error {
	if ok {
		return nil
	}
	return Invalid(m.Name, "must be %s", what)
}

// WholeNumber reads a top-level field that is a number from 1 to most.
func (m Member) WholeNumber(most int) (int, error) {
	n := m.Value.Num
	if m.Value.Type != gjson.Number || n != math.Trunc(n) || n < 1 || n > float64(most) {
		return 0, Invalid(m.Name, "must be a whole number from 1 to %d", most)
	}
	return int(n), nil
}

// ReadLimit reads a limit on the output. Of several, the lowest stands.
func (r *Request) ReadLimit(field Member) error {
	limit, err := field.WholeNumber(math.MaxInt32)
	r.Size.MaxOutput = min(cmp.Or(r.Size.MaxOutput, limit), limit)
	return err
}

// ReadTools reads the definitions of tools. isHosted reports whether the provider runs, and bills, tools of a type.
func (r *Request) ReadTools(field Member, isHosted func(kind string) bool) error {
	for i, tool := range Items(field.Value) {
		if !tool.IsObject() {
			return Invalid(fmt.Sprintf("%s[%d]", field.Name, i), "must be an object")
		}
		if isHosted(tool.Get("type").Str) {
			r.Size.Unbounded = "a hosted tool"
		}
		r.Tools = field.Value.Raw
		r.Need(catalogue.Tools)
	}
	return field.Expect(field.Value.IsArray(), "an array")
}

// ReadFormat notes the type of structured output that is asked for, and its schema.
func (r *Request) ReadFormat(kind string, schema gjson.Result) {
	switch kind {
	case "json_schema":
		r.Format = cmp.Or(schema.Raw, "true")
		r.Need(catalogue.JSONSchema)
	case "json_object":
		r.Format = "true"
	}
}

// ReadService reads a field that chooses a class of service, of which those listed cost no more than the usual.
func (r *Request) ReadService(field Member, usual ...string) {
	if !slices.Contains(usual, field.Value.Str) {
		r.Size.Unbounded, r.Premium = fmt.Sprintf("its %s", field.Name), true
	}
}

// ReadContextManagement notes a request that lets the provider compact it, which that bills as a further call.
func (r *Request) ReadContextManagement(field Member) {
	if strings.Contains(field.Value.Raw, `"compact`) {
		r.Size.Unbounded = "compaction"
	}
}

// Need notes a capability that the request needs.
func (r *Request) Need(c catalogue.Capability) {
	if !slices.Contains(r.Needs, c) {
		r.Needs = append(r.Needs, c)
	}
}

// AddText hands the guard a text that value stands for. If it is masked, a JSON string takes value's place.
func (r *Request) AddText(text guard.Text, at Place, value gjson.Result) {
	r.Texts, r.Places = append(r.Texts, text), append(r.Places, at)
	r.spans = append(r.spans, span{value.Index, value.Index + len(value.Raw), true})
}

// addMember hands the guard a key and its value, whatever that is, as one text.
// The key may be personal data itself, and tells the guard what the value is.
func (r *Request) addMember(role guard.Role, at Place, m Member) {
	r.Texts = append(r.Texts, guard.Text{Role: role, Content: m.In(r.Body), JSON: true})
	r.Places = append(r.Places, at)
	r.spans = append(r.spans, span{m.start, m.end(), false})
}

// measure sizes the input from the texts.
func (r *Request) measure() {
	size := &r.Size
	size.Input = size.Images*imageTokens + len(r.Messages)*messageTokens
	framing := len(r.Messages) * messageBound
	if r.Tools != "" {
		framing += toolsBound
	}
	size.Input += tokens.OfBytes(r.sealedBytes)
	framing += tokens.OfBytes(r.sealedBytes)
	size.TextBound = framing + r.sealedBytes
	for _, text := range r.Texts {
		size.Input += tokens.Estimate(text.Content)
		size.TextBound += len(text.Content)
		size.LongCache = size.LongCache || text.JSON && strings.Contains(text.Content, `"1h"`)
	}
	size.CountText = sync.OnceValue(func() int { return framing + tokens.Count(r.contents()...) })
}

// CountTokens counts the input closely. It is what the request is likely to count, and no bound.
func (r *Request) CountTokens() int {
	return r.Size.Images*imageTokens + len(r.Messages)*messageTokens + tokens.Count(r.contents()...)
}

func (r *Request) contents() []string {
	contents := make([]string, len(r.Texts))
	for i, text := range r.Texts {
		contents[i] = text.Content
	}
	return contents
}

// Masked returns the body with each text that the mask changes spliced in. mask may be nil.
func (r *Request) Masked(mask *guard.Mask) string {
	if mask == nil {
		return r.Body
	}
	order := make([]int, len(r.spans))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return r.spans[a].start - r.spans[b].start })
	out, copied := make([]byte, 0, len(r.Body)), 0
	for _, i := range order {
		text, changed := mask.Apply(i)
		if !changed {
			continue
		}
		span := r.spans[i]
		out, copied = append(out, r.Body[copied:span.start]...), span.end
		if span.quoted {
			out = AppendString(out, text)
		} else {
			out = append(out, text...)
		}
	}
	return string(append(out, r.Body[copied:]...))
}
