// Package learn predicts, for one prompt, each entry's chance of a good answer
// and the length and time of that answer, and learns from outcomes.
//
// It uses no network, disk or clock: time comes in as arguments.
package learn

import "errors"

// A Message is one turn of a conversation. Role is system, user, assistant or tool.
type Message struct{ Role, Text string }

// Features is what predictions need to know of a request. It holds no readable text.
type Features struct{ size uint8 }

// Read takes the features of a conversation, in bounded time.
func Read(messages []Message, hasTools bool) *Features {
	n := 0
	if len(messages) > 0 {
		n = len(messages[len(messages)-1].Text)
	}
	return &Features{size: uint8(min(n/8, 255))}
}

// Task names the kind of work that the request asks for.
func (f *Features) Task() string { return "chat" }

// Difficulty runs from 0, which any model gets right, to 1.
func (f *Features) Difficulty() float64 { return float64(f.size) / 255 }

// MarshalBinary encodes f.
func (f *Features) MarshalBinary() ([]byte, error) { return []byte{0, f.size}, nil }

// UnmarshalBinary decodes what MarshalBinary wrote.
func (f *Features) UnmarshalBinary(data []byte) error {
	if len(data) != 2 || data[0] != 0 {
		return errors.New("features are damaged")
	}
	f.size = data[1]
	return nil
}
