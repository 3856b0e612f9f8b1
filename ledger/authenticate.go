package ledger

import (
	"context"
	"strings"
	"sync"
	"time"
)

// keyLease is how long a process trusts what it has read of a key, which spares most requests
// a query. A change to the keys waits as long before it returns, and so is in force at once.
const keyLease = 50 * time.Millisecond

// A keyring holds the keys that were read since a time, by their secrets' hashes.
type keyring struct {
	mu    sync.Mutex
	since time.Time
	keys  map[string]Key
}

// Authenticate returns the key with that secret, or the zero Key as long as no
// key was ever made. Revoking the last key does not open the gateway again.
func (l *Ledger) Authenticate(ctx context.Context, secret string) (Key, error) {
	var hash []byte
	if strings.HasPrefix(secret, KeyPrefix) {
		hash = hashSecret(secret)
	}
	r := &l.keyring
	r.mu.Lock()
	if time.Since(r.since) >= keyLease {
		r.since, r.keys = time.Now(), map[string]Key{}
	}
	keys := r.keys // A slow query must not put its result into a later lease.
	key, known := keys[string(hash)]
	r.mu.Unlock()
	if known {
		return key, nil
	}
	key, err := l.findKey(ctx, hash)
	if err == nil {
		r.mu.Lock()
		keys[string(hash)] = key
		r.mu.Unlock()
	}
	return key, err
}

func (l *Ledger) findKey(ctx context.Context, hash []byte) (Key, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	if hash != nil {
		keys, err := l.keys(ctx, "WHERE hash = ? AND revoked IS NULL", hash)
		if err != nil {
			return Key{}, err
		}
		if len(keys) > 0 {
			return keys[0], nil
		}
	}
	var inUse bool
	if err := l.lookUp(ctx, bind("SELECT EXISTS (SELECT 1 FROM keys)"), &inUse); err != nil {
		return Key{}, err
	}
	if inUse {
		return Key{}, ErrBadKey
	}
	return Key{}, nil
}
