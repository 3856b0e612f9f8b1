package relevance

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"osr/catalogue"
	"osr/internal/embed"
)

// A stored prompt or memory is a mark, a version and then lists, each a length and its little-endian items.
// The version rises also when the same text would give other words.
const mark, version = 'R', 1

// largest bounds a stored number, so that no score can overflow.
const largest = 1e6

var errDamaged = errors.New("what was stored about relevance is damaged; restore it from a backup")

type item interface{ byte | ~uint32 | float32 }

func put[T item](out []byte, items ...T) []byte {
	out, _ = binary.Append(binary.AppendUvarint(out, uint64(len(items))), binary.LittleEndian, items) // Items have a fixed size.
	return out
}

// A source reads untrusted bytes. After its first fault it yields nothing.
type source struct {
	data []byte
	err  error
}

func newSource(data []byte) *source {
	if len(data) < 2 || data[0] != mark || data[1] == 0 {
		return &source{err: errDamaged}
	}
	if data[1] > version {
		return &source{err: fmt.Errorf("what was stored about relevance has version %d, and this osr reads up to %d; upgrade osr", data[1], version)}
	}
	return &source{data: data[2:]}
}

func (s *source) require(ok bool) bool {
	if !ok && s.err == nil {
		s.data, s.err = nil, errDamaged
	}
	return s.err == nil
}

func take[T item](s *source) []T {
	length, n := binary.Uvarint(s.data)
	if !s.require(n > 0 && length <= uint64(len(s.data)-n)) {
		return nil
	}
	items := make([]T, length)
	size, err := binary.Decode(s.data[n:], binary.LittleEndian, items)
	s.data = s.data[n+size:]
	s.require(err == nil)
	return items
}

// numbers reads a list of n numbers.
func (s *source) numbers(n int) []uint32 {
	if numbers := take[uint32](s); s.require(len(numbers) == n) {
		return numbers
	}
	return make([]uint32, n)
}

func (s *source) moderate(values []float32) []float32 {
	s.require(!slices.ContainsFunc(values, func(x float32) bool { return !(abs(x) <= largest) }))
	return values
}

// Append appends the stored form of p.
func (p *Prompt) Append(out []byte) []byte {
	out = put(put(append(out, mark, version), []byte(p.kind)...), uint32(p.model))
	return put(put(put(out, p.words...), p.pairs...), p.packed...)
}

// ParsePrompt reads what [Prompt.Append] wrote.
func ParsePrompt(data []byte) (*Prompt, error) {
	s := newSource(data)
	p := &Prompt{kind: catalogue.Kind(take[byte](s)), model: word(s.numbers(1)[0]), words: take[word](s), pairs: take[word](s)}
	if packed := take[byte](s); len(packed) > 0 && s.require(len(packed) > embed.PackedSize(0)) {
		p.packed, p.vector = packed, s.moderate(embed.Unpack(packed))
	}
	if !s.require(len(s.data) == 0 && Applies(p.kind)) {
		return nil, s.err
	}
	return p, nil
}

// Append appends the stored form of m, which is nothing if m is empty. Equal memories give equal bytes.
func (m *Memory) Append(out []byte) []byte {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.kinds) > 0 {
		out = append(out, mark, version)
	}
	for _, kind := range slices.Sorted(maps.Keys(m.kinds)) {
		out = m.kinds[kind].append(put(out, []byte(kind)...))
	}
	return out
}

func (c *classifier) append(out []byte) []byte {
	out = put(out, c.prompts, uint32(c.model), uint32(len(c.classes)))
	for _, class := range c.classes {
		out = put(put(put(out, []byte(class.id)...), class.examples), class.vector...)
	}
	// Each term is its hash, its count of prompts and its count of weights, followed by their classes.
	var numbers []uint32
	var values []float32
	for _, w := range slices.Sorted(maps.Keys(c.terms)) {
		t := c.terms[w]
		numbers = append(numbers, uint32(w), t.prompts, uint32(len(t.weights)))
		for _, w := range t.weights {
			numbers, values = append(numbers, uint32(w.entry)), append(values, w.value)
		}
	}
	return put(put(out, numbers...), values...)
}

// Restore replaces m with what [Memory.Append] wrote. On an error m is unchanged.
func (m *Memory) Restore(data []byte) error {
	kinds := map[catalogue.Kind]*classifier{}
	if len(data) > 0 {
		s := newSource(data)
		for more := true; more; more = len(s.data) > 0 {
			kind := catalogue.Kind(take[byte](s))
			s.require(Applies(kind))
			kinds[kind] = s.classifier()
		}
		if s.err != nil {
			return s.err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kinds = kinds
	return nil
}

func (s *source) classifier() *classifier {
	c, header := newClassifier(), s.numbers(3)
	c.prompts, c.model = header[0], word(header[1])
	for i := uint32(0); i < header[2] && s.err == nil; i++ {
		position := c.position(string(take[byte](s)))
		s.require(uint32(position) == i)
		c.classes[position].examples = s.numbers(1)[0]
		c.classes[position].vector = s.moderate(take[float32](s))
	}
	numbers, values := take[uint32](s), s.moderate(take[float32](s))
	for len(numbers) > 0 && s.require(len(numbers) >= 3 && int64(numbers[2]) <= int64(min(len(numbers)-3, len(values)))) {
		t := &term{prompts: numbers[1], weights: make([]weight, numbers[2])}
		c.terms[word(numbers[0])], c.weights = t, c.weights+len(t.weights)
		for i, position := range numbers[3:][:len(t.weights)] {
			t.weights[i] = weight{int32(position), values[i]}
			if !s.require(position < header[2] && (i == 0 || t.weights[i-1].entry < int32(position))) {
				break
			}
		}
		numbers, values = numbers[3+len(t.weights):], values[len(t.weights):]
	}
	s.require(len(values) == 0)
	return c
}
