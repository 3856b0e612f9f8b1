package transcript

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"osr/ledger"
)

type store interface {
	Transcript(ctx context.Context, key, id string, since time.Time) (string, error)
	HoldTranscripts(ctx context.Context, key string, records map[string]string, limit int64) error
	DropTranscripts(ctx context.Context, since time.Time, limit int64) error
}

// TestStores holds the memory and the ledger to the same bounds.
func TestStores(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	book, err := ledger.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	must(err)
	defer book.Close()
	const limit = 2500
	for name, s := range map[string]store{"memory": NewMemory(), "ledger": book} {
		held := func(key string, ids ...string) (found string) {
			for _, id := range ids {
				data, err := s.Transcript(t.Context(), key, id, time.Now().Add(-time.Hour))
				must(err)
				found += data[:min(len(data), 1)]
			}
			return found
		}
		for _, id := range []string{"a", "b", "c"} {
			must(s.HoldTranscripts(t.Context(), "key", map[string]string{id: strings.Repeat(id, 1000), "huge": strings.Repeat("h", limit+1)}, limit))
		}
		must(s.DropTranscripts(t.Context(), time.Now().Add(-time.Hour), limit))
		if got := held("key", "a", "b", "c", "huge"); got != "bc" {
			t.Errorf("%s holds %q, want the newest two", name, got)
		}
		if got := held("other", "b", "c"); got != "" {
			t.Errorf("%s shows %q to another key", name, got)
		}
		must(s.DropTranscripts(t.Context(), time.Now().Add(time.Second), limit))
		if got := held("key", "b", "c"); got != "" {
			t.Errorf("%s holds %q after they expired", name, got)
		}
	}
}
