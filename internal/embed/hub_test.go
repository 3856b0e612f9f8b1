package embed

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"osr/internal/embed/embedtest"
)

// startHub serves a tiny model under every name, to an empty cache. If weights is not nil, it answers for that file.
func startHub(t *testing.T, weights http.HandlerFunc) (tiny *embedtest.Model, calls *atomic.Int32) {
	tiny, calls = embedtest.Write(t, embedtest.Tiny), new(atomic.Int32)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if file := strings.SplitN(r.URL.Path, "/", 6)[5]; file == weightsFile && weights != nil {
			weights(w, r)
		} else {
			http.ServeFile(w, r, filepath.Join(tiny.Dir, file))
		}
	}))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL+"/")
	cache := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, cache)
	}
	return tiny, calls
}

func TestFetchDownloadsOnceAndRepairs(t *testing.T) {
	tiny, calls := startHub(t, nil)
	var done, total int64
	dir := must(Fetch(t.Context(), "acme/tiny", func(d, all int64) { done, total = d, all }))(t)
	if size := must(os.Stat(filepath.Join(tiny.Dir, weightsFile)))(t).Size(); done != size || total != size {
		t.Errorf("progress ended at %d of %d, want %d", done, total, size)
	}
	if want := must(Dir("acme/tiny"))(t); dir != want || open(t, dir).Name() != open(t, tiny.Dir).Name() {
		t.Errorf("%s is not the hub's model in %s", dir, want)
	}

	calls.Store(0)
	must(Fetch(t.Context(), "acme/tiny", nil))(t)
	if calls.Load() != 0 {
		t.Errorf("a second fetch made %d calls", calls.Load())
	}

	if err := os.Truncate(filepath.Join(dir, weightsFile), 9000); err != nil {
		t.Fatal(err)
	}
	embed(t, open(t, must(Fetch(t.Context(), "acme/tiny", nil))(t)), "whole again")
}

func TestFetchesAtOnceAllSucceed(t *testing.T) {
	startHub(t, nil)
	var fetches sync.WaitGroup
	for range 4 {
		fetches.Go(func() {
			if _, err := Fetch(t.Context(), "acme/tiny", nil); err != nil {
				t.Error(err)
			}
		})
	}
	fetches.Wait()
	embed(t, open(t, must(Dir("acme/tiny"))(t)), "whole")
}

func TestAFailedFetchLeavesNothing(t *testing.T) {
	tests := []struct {
		name    string
		weights http.HandlerFunc
		want    string
	}{
		{Default, nil, "404 Not Found"},
		{"acme/absent", http.NotFound, "404 Not Found"},
		{"acme/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }, "unexpected EOF"},
		{"acme/portal", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>Sign in", http.StatusOK) }, "not a safetensors file"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			startHub(t, tt.weights)
			checkFetchFails(t, tt.name, tt.want)
		})
	}
}

func TestTheDefaultModelMustHaveItsChecksums(t *testing.T) {
	tiny, _ := startHub(t, nil)
	for file, text := range map[string]string{sentenceFile: "{}", modulesFile: "[]", poolingFile: "{}"} {
		tiny.Put(t, file, []byte(text))
	}
	checkFetchFails(t, Default, "has the checksum")
}

func TestAModelThatCannotRunIsRefusedBeforeItsWeights(t *testing.T) {
	tiny, _ := startHub(t, func(http.ResponseWriter, *http.Request) { t.Error("the weights were requested") })
	tiny.Put(t, configFile, []byte(`{"model_type": "mpnet"}`))
	checkFetchFails(t, "acme/other", "cannot run")
}

func checkFetchFails(t *testing.T, name, want string) {
	t.Helper()
	if _, err := Fetch(t.Context(), name, nil); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
	if left := must(os.ReadDir(filepath.Dir(must(Dir(name))(t))))(t); len(left) > 0 {
		t.Errorf("left in the cache: %v", left)
	}
}

func TestDirStaysInTheCache(t *testing.T) {
	for _, name := range []string{"", "tiny", "../tiny", "acme/..", "/acme/tiny", "acme/tiny/more", `acme/a\b`, "acme/tiny?x"} {
		if dir, err := Dir(name); err == nil {
			t.Errorf("Dir(%q) = %s", name, dir)
		}
	}
}
