package guard

import "crypto/sha256"

const (
	cachedTexts = 8192
	// A verdict with more spans than this is not kept, which bounds the
	// cache in bytes as well as in entries.
	cachedSpans = 128
)

// A digest stands for a text in the cache. The hash is a cryptographic one, so
// that nobody can craft a text that inherits the verdict of a harmless one.
type digest struct {
	role Role
	sum  [sha256.Size]byte
}

// recall judges a text once, however often an agent resends it.
func (g *Guard) recall(text Text) verdict {
	key := digestOf(text)
	v, ok := g.verdicts.Get(key)
	if ok {
		return v
	}
	if v = g.judge(text); len(v.spans) <= cachedSpans {
		g.verdicts.Add(key, v)
	}
	return v
}

func digestOf(text Text) digest {
	// The caller's Role may be a slice of a request, which must not be kept.
	key := digest{role: User}
	switch text.Role {
	case System, Assistant:
		key.role = System
	case Tool:
		key.role = Tool
	}
	hash := sha256.New()
	var buf [1024]byte // spares a copy of the whole text
	for rest := text.Content; rest != ""; {
		n := copy(buf[:], rest)
		hash.Write(buf[:n])
		rest = rest[n:]
	}
	hash.Sum(key.sum[:0])
	return key
}
