package search_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"osr/configs"
	"osr/internal/corpus"
	gt "osr/internal/gatewaytest"
	"osr/internal/search"
)

// shelf returns a configuration of one corpus, and a function that searches it by fts.
func shelf(t *testing.T) (config *configs.Config, wantHits func(want ...string)) {
	dir := t.TempDir()
	gt.Must(t, os.CopyFS(dir, fstest.MapFS{"open.md": {Data: []byte("merger")}, "vault/closed.md": {Data: []byte("merger")}}))
	config = &configs.Config{DataDir: t.TempDir(), Corpora: []configs.Corpus{{ID: "docs", Path: dir}}}
	var library search.Library
	var opened []*corpus.Corpus
	t.Cleanup(func() {
		for _, c := range slices.Compact(opened) {
			gt.Must(t, c.Close())
		}
	})
	return config, func(want ...string) {
		t.Helper()
		c, err := library.Open(config, &config.Corpora[0])
		gt.Must(t, err)
		opened = append(opened, c)
		result, err := c.Search(t.Context(), corpus.FTS, corpus.Query{Text: "merger"}, corpus.Model{})
		gt.Must(t, err)
		var got []string
		for _, hit := range result.Hits {
			got = append(got, hit.Path)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("found %q, want %q", got, want)
		}
	}
}

func TestACorpusLeavesOutAnOnPremisesOneInsideIt(t *testing.T) {
	config, wantHits := shelf(t)
	wantHits("open.md", "vault/closed.md")

	config.Corpora = append(config.Corpora, configs.Corpus{ID: "vault", Path: filepath.Join(config.Corpora[0].Path, "vault"), OnPrem: true})
	wantHits("open.md")

	config.Corpora[0].OnPrem = true
	wantHits("open.md", "vault/closed.md")
}

func TestAnIndexThatIsDeletedInUseIsBuiltAgain(t *testing.T) {
	config, wantHits := shelf(t)
	wantHits("open.md", "vault/closed.md")
	indexes, err := filepath.Glob(filepath.Join(config.IndexDir(), "*.db"))
	gt.Must(t, err)
	oldMemory, err := os.Stat(indexes[0] + "-shm")
	gt.Must(t, err)
	if err := os.Remove(indexes[0]); err != nil {
		t.Skipf("this system deletes no open file: %v", err)
	}

	wantHits("open.md", "vault/closed.md")

	_, err = os.Stat(indexes[0])
	gt.Must(t, err)
	if memory, err := os.Stat(indexes[0] + "-shm"); err != nil || os.SameFile(memory, oldMemory) {
		t.Errorf("the new index shares the log of the old one (%v)", err)
	}
}
