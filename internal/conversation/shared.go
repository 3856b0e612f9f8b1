package conversation

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// The bounds of what replicas share, for whoever tidies the shelf.
const (
	SharedFor   = 24 * time.Hour
	SharedBytes = 32 << 20
)

const mostFetched = 32

// A Shelf holds what replicas share.
type Shelf interface {
	Get(ctx context.Context, key string, since time.Time, ids ...string) (map[string]string, error)
	Note(key string, records map[string]string)
}

func (m *Memory) share(key string, id uint64, value any) {
	if m.shelf != nil {
		text, _ := json.Marshal(value) // It is only text, numbers and times.
		m.shelf.Note(key, map[string]string{strconv.FormatUint(id, 36): string(text)})
	}
}

// fetch brings what any replica has noted under the ids into a cache.
func fetch[T any](ctx context.Context, shelf Shelf, now time.Time, key string, ids []uint64, into *lru.Cache[uint64, T]) error {
	if shelf == nil {
		return nil
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.FormatUint(id, 36)
	}
	found, err := shelf.Get(ctx, key, now.Add(-SharedFor), names...)
	for i, name := range names {
		if text, ok := found[name]; ok && err == nil {
			var value T
			if err = json.Unmarshal([]byte(text), &value); err == nil {
				into.Add(ids[i], value)
			}
		}
	}
	return err
}
