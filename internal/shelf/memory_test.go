package shelf

import (
	"strings"
	"testing"
	"time"

	"osr/internal/ledgertest"
	"osr/ledger"
)

// TestStores holds the memory and the ledger to the same bounds.
func TestStores(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	book, err := ledger.Open(t.Context(), ledgertest.New(t))
	must(err)
	defer book.Close()
	const limit = 2500
	for name, s := range map[string]Shelf{"memory": NewMemory(), "ledger": book.Shelf("test")} {
		held := func(key string, ids ...string) (found string) {
			data, err := s.Get(t.Context(), key, time.Now().Add(-time.Hour), ids...)
			must(err)
			for _, id := range ids {
				found += data[id][:min(len(data[id]), 1)]
			}
			return found
		}
		for _, id := range []string{"a", "b", "c"} {
			must(s.Put(t.Context(), "key", map[string]string{id: strings.Repeat(id, 1000), "huge": strings.Repeat("h", limit+1)}, limit))
		}
		must(s.Drop(t.Context(), time.Now().Add(-time.Hour), limit))
		if got := held("key", "a", "b", "c", "huge"); got != "bc" {
			t.Errorf("%s holds %q, want the newest two", name, got)
		}
		if got := held("other", "b", "c"); got != "" {
			t.Errorf("%s shows %q to another key", name, got)
		}
		must(s.Drop(t.Context(), time.Now().Add(time.Second), limit))
		if got := held("key", "b", "c"); got != "" {
			t.Errorf("%s holds %q after they expired", name, got)
		}
	}
}
