// Package tokens tells how many tokens a text is, roughly or closely.
package tokens

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"
)

// Estimate takes no time, and is about right for prose and code.
func Estimate(text string) int {
	// Outside ASCII, a token covers fewer bytes.
	return OfBytes(len(text) + continuations(text)/2)
}

// continuations counts the bytes that continue a character, eight at a time.
func continuations(text string) (n int) {
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		n += bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			n++
		}
	}
	return n
}

// OfBytes estimates the tokens of a text of which only the size is known.
func OfBytes(n int) int { return (n + 3) / 4 }

// piece is how much is tokenized at once, which keeps the time linear whatever the text.
const piece = 2048

// Count tokenizes the texts with cl100k_base, which among current vocabularies
// is on the wasteful side, and counts every digit apart, as many others do.
// It runs at a few megabytes a second.
func Count(texts ...string) int {
	tokenizer := codec.NewCl100kBase()
	total := 0
	for _, text := range texts {
		for len(text) > 0 {
			n := min(piece, len(text))
			for n < len(text) && !utf8.RuneStart(text[n]) {
				n++
			}
			count, err := tokenizer.Count(text[:n])
			if err != nil {
				count = n
			}
			total += count + joinedDigits(text[:n])
			text = text[n:]
		}
	}
	return total
}

// joinedDigits counts the digits that cl100k_base, which takes them in threes, gives no token of their own.
func joinedDigits(text string) int {
	joined, run := 0, 0
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			run = 0
			continue
		}
		if run%3 != 0 {
			joined++
		}
		run++
	}
	return joined
}

// Decode returns the text that tokens of cl100k_base stand for.
func Decode(ids []uint) (string, error) { return decoder().Decode(ids) }

// decoder is shared, since it builds its table of 100,000 tokens on first use.
var decoder = sync.OnceValue(func() *codec.Codec {
	c := codec.NewCl100kBase()
	_, _ = c.Decode(nil) // Building the table is not safe for concurrent use.
	return c
})
