package embed

import (
	"crypto/sha256"
	"fmt"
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

// startHub serves a tiny model in the default one's place, to an empty cache. If weights is not nil, it answers for that file.
func startHub(t *testing.T, weights http.HandlerFunc) (tiny *embedtest.Model, files []hubFile, calls *atomic.Int32) {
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
	for _, name := range []string{configFile, tokenizerFile, weightsFile} {
		files = append(files, hubFile{name, fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(tiny.Dir, name)))(t)))})
	}
	return tiny, files, calls
}

func TestFetchDownloadsOnceAndRepairs(t *testing.T) {
	tiny, files, calls := startHub(t, nil)
	var done, total int64
	dir := must(fetch(t.Context(), files, func(d, all int64) { done, total = d, all }))(t)
	if size := must(os.Stat(filepath.Join(tiny.Dir, weightsFile)))(t).Size(); done != size || total != size {
		t.Errorf("progress ended at %d of %d, want %d", done, total, size)
	}
	if want := must(DefaultDir())(t); dir != want || open(t, dir).Name() != open(t, tiny.Dir).Name() {
		t.Errorf("%s is not the hub's model in %s", dir, want)
	}

	calls.Store(0)
	must(fetch(t.Context(), files, nil))(t)
	if calls.Load() != 0 {
		t.Errorf("a second fetch made %d calls", calls.Load())
	}

	if err := os.Truncate(filepath.Join(dir, weightsFile), 9000); err != nil {
		t.Fatal(err)
	}
	embed(t, open(t, must(fetch(t.Context(), files, nil))(t)), "whole again")
}

func TestFetchesAtOnceAllSucceed(t *testing.T) {
	_, files, _ := startHub(t, nil)
	var fetches sync.WaitGroup
	for range 4 {
		fetches.Go(func() {
			if _, err := fetch(t.Context(), files, nil); err != nil {
				t.Error(err)
			}
		})
	}
	fetches.Wait()
	embed(t, open(t, must(DefaultDir())(t)), "whole")
}

func TestAFailedFetchLeavesNothing(t *testing.T) {
	for want, weights := range map[string]http.HandlerFunc{
		"404 Not Found":    http.NotFound,
		"unexpected EOF":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
		"has the checksum": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>Sign in", http.StatusOK) },
	} {
		t.Run(want, func(t *testing.T) {
			_, files, _ := startHub(t, weights)
			if _, err := fetch(t.Context(), files, nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want %q", err, want)
			}
			if left := must(os.ReadDir(filepath.Dir(must(DefaultDir())(t))))(t); len(left) > 0 {
				t.Errorf("left in the cache: %v", left)
			}
		})
	}
}
