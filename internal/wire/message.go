package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/guard"
	"osr/router/learn"
)

// shortestSeal keeps a short value, which may be a card's number, from passing for a signature.
const shortestSeal = 64

// A Message is one message of a request while it is being read. Whatever
// its reader does not know, at any depth, it has to hand to Other.
type Message struct {
	*Request
	// Role is who wrote the part that is being read and, once all is read, the message.
	Role guard.Role

	index int      // In the API's list, or -1.
	field string   // The top-level field that holds it.
	said  []string // What the model will read as the message's text.
}

// ReadMessages reads the API's list of messages, each with read.
func (r *Request) ReadMessages(list gjson.Result, read func(*Message, gjson.Result) error) error {
	items := Items(list)
	if len(items) == 0 {
		return Invalid(r.List, "must be an array of at least one message")
	}
	r.Lead, r.Messages = len(r.Messages), slices.Grow(r.Messages, len(items))
	m := &Message{Request: r, field: r.List}
	for i, item := range items {
		m.index, m.said = i, m.said[:0]
		if !item.IsObject() {
			return m.Invalid("", "must be an object with a role and content")
		}
		if err := m.read(item, read); err != nil {
			return err
		}
	}
	return nil
}

// ReadMessage reads a message that is a top-level field of its own, such as a system prompt.
func (r *Request) ReadMessage(field Member, role guard.Role, read func(*Message, gjson.Result) error) error {
	return (&Message{Request: r, Role: role, index: -1, field: field.Name}).read(field.Value, read)
}

func (m *Message) read(value gjson.Result, read func(*Message, gjson.Result) error) error {
	err := read(m, value)
	m.Messages = append(m.Messages, learn.Message{Role: string(m.Role), Text: strings.Join(m.said, "\n")})
	return err
}

// Invalid returns the error for a part of the message, whose path, such as ".content[2]", may be empty.
func (m *Message) Invalid(path, format string, args ...any) error {
	if m.index < 0 {
		return Invalid(m.field+strings.TrimPrefix(path, ".content"), format, args...)
	}
	return Invalid(fmt.Sprintf("%s[%d]%s", m.field, m.index, path), format, args...)
}

func (m *Message) at(field string, said bool) Place {
	if m.index < 0 {
		field = m.field
	}
	return Place{m.index, field, said}
}

// Say notes a string that the model reads. isJSON says that it holds JSON in turn.
func (m *Message) Say(field string, value gjson.Result, isJSON bool) {
	m.AddText(guard.Text{Role: m.Role, Content: value.Str, JSON: isJSON}, m.at(field, true), value)
	m.said = append(m.said, value.Str)
}

// SayMember notes any other value that the model reads.
func (m *Message) SayMember(field string, member Member) {
	m.addMember(m.Role, m.at(field, true), member)
	m.said = append(m.said, member.Value.Raw)
}

// Other hands the guard a member that is not part of the conversation. field is "" if the API does not define it.
func (m *Message) Other(field string, member Member) { m.addMember(m.Role, m.at(field, false), member) }

// Seal notes a provider's signature or ciphertext.
func (m *Message) Seal(data string) { m.Seals = append(m.Seals, Seal{Message: m.index, Data: data}) }

// Sealed notes a member that holds nothing but a seal, in which the guard would see only a secret.
func (m *Message) Sealed(member Member) {
	data := member.Value.Str
	m.Seal(data)
	if len(data) < shortestSeal || !isEncoded(data, "-_:") {
		m.Other("", member)
	} else {
		m.sealedBytes += len(data)
	}
}

// Attach notes an image, audio or a file, by the capability that it needs, or anything else unreadable by "".
func (m *Message) Attach(field string, needs catalogue.Capability) {
	m.Media = append(m.Media, m.at(field, false))
	switch needs {
	case catalogue.Vision:
		m.Size.Images++
	case catalogue.Audio:
		m.Size.Unbounded = "audio"
	case catalogue.Files:
		m.Size.Unbounded = "a file"
	default:
		m.Size.Unbounded = "an unknown kind of content"
		return
	}
	m.Need(needs)
}

// Payload hands the guard all of an attachment's member but its encoded bytes.
func (m *Message) Payload(field string, member Member) {
	members := []Member{member}
	if member.Value.IsObject() {
		members = Members(member.Value)
	}
	for _, member := range members {
		data := member.Value.Str
		if header, _, ok := strings.Cut(data[:min(len(data), 64)], ";base64,"); ok && strings.HasPrefix(header, "data:") {
			data = data[len(header)+len(";base64,"):]
		}
		if !slices.Contains([]string{"url", "image_url", "data", "file_data", "result"}, member.Name) || !isEncoded(data, "\n") {
			m.Other(field, member)
		}
	}
}

// isEncoded reports whether s is base64, but for the characters in also.
func isEncoded(s, also string) bool {
	for i := range len(s) {
		if c := s[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '/' || c > '9') && c != '+' && c != '=' && strings.IndexByte(also, c) < 0 {
			return false
		}
	}
	return s != ""
}
