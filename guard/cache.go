package guard

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"unsafe"
)

const (
	cachedTexts = 8192
	// A verdict with more spans than this is not kept, which bounds the
	// cache in bytes as well as in entries.
	cachedSpans = 128
)

// A digest stands for a text in the cache. It is a GMAC under a key that never leaves the guard, and is never
// shown, so nobody can craft a text that inherits the verdict of a harmless one. SHA-256 takes several times as long.
type digest struct {
	role Role
	sum  [16]byte
}

func newDigester() (cipher.AEAD, error) {
	key := make([]byte, 16)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// recall judges a text once, however often an agent resends it.
func (g *Guard) recall(text Text) verdict {
	key := g.digestOf(text)
	v, ok := g.verdicts.Get(key)
	if ok {
		return v
	}
	v = g.judge(text)
	if len(v.spans) <= cachedSpans {
		g.verdicts.Add(key, v)
	}
	return v
}

func (g *Guard) digestOf(text Text) digest {
	// The caller's Role may be a slice of a request, which must not be kept.
	key := digest{role: User}
	switch text.Role {
	case System, Assistant:
		key.role = System
	case Tool:
		key.role = Tool
	}
	var nonce [12]byte
	content := unsafe.Slice(unsafe.StringData(text.Content), len(text.Content)) // It is only read, so this spares a copy.
	g.digester.Seal(key.sum[:0], nonce[:], nil, content)
	return key
}
