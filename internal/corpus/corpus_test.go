package corpus

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// topics is an embedder that knows one synonym, and counts the texts it is given.
type topics struct {
	mu    sync.Mutex
	texts []string
}

func (e *topics) Embed(_ context.Context, texts []string) ([][]float32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.texts = append(e.texts, texts...)
	var vectors [][]float32
	for _, text := range texts {
		v := make([]float32, 1001)
		for _, word := range keywords(strings.ReplaceAll(text, "Series B", "funding")) {
			h := fnv.New32a()
			h.Write([]byte(word))
			v[int(h.Sum32())%len(v)]++
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

type fixture struct {
	*testing.T
	*Corpus
	dir      string
	embedder *topics
	model    Model
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), embedder: &topics{}}
	f.model = Model{"topics", f.embedder}
	f.open(filepath.Join(t.TempDir(), "index.db"))
	for name, text := range files {
		f.write(name, text)
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open(index string) {
	c, err := Open(f.dir, index)
	f.must(err)
	f.Cleanup(func() { f.must(c.Close()) })
	f.Corpus = c
}

// write changes a file, or removes it for "", and lets the corpus look for changes at once.
func (f *fixture) write(name, text string) {
	path := filepath.Join(f.dir, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(text), 0o600))
	if text == "" {
		f.must(os.Remove(path))
	}
	f.updating.Lock()
	defer f.updating.Unlock()
	f.freshTo = time.Time{}
}

func (f *fixture) search(method Method, q Query) []Hit {
	f.Helper()
	result, err := f.Search(f.Context(), method, q, f.model)
	f.must(err)
	return result.Hits
}

func (f *fixture) want(method Method, q Query, want ...string) {
	f.Helper()
	var got []string
	for _, hit := range f.search(method, q) {
		got = append(got, hit.Path)
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s for %+v found %q, want %q", method, q, got, want)
	}
}

func office(t *testing.T) *fixture {
	return newFixture(t, map[string]string{
		"news/2024-03-05.md": "# Acme\n\nAcme closes Series B.\n",
		"ops/runbook.md":     "---\ndate: 2025-01-10\n---\n# Runbook\n\n## Restarts\n\nDrain first.\nRestart the worker on ERR_CONN_42.\nThen wait.\n\n## Backups\n\nThe worker copies nightly.\n",
		"ops/old.txt":        "Date: 1 June 2020\nWe restart by hand, and much else happens in this long and rambling note besides.\n",
		"zh.txt":             "我们的数据库备份每晚运行。\n",
		"logo.png":           "\x89PNG\x00\x00 restart",
	})
}

func TestEveryMethodFindsAndFilters(t *testing.T) {
	f := office(t)
	for _, method := range Methods() {
		const text = "How do I restart the worker?"
		f.want(method, Query{Text: text}, "ops/runbook.md", "ops/old.txt")
		f.want(method, Query{Text: text, Top: 1}, "ops/runbook.md")
		f.want(method, Query{Text: text, Since: "2025-01-10", Path: "ops/"}, "ops/runbook.md")
		f.want(method, Query{Text: text, Until: "2020-06-01", Top: 1}, "ops/old.txt")
		f.want(method, Query{Text: text, Path: "ops/old.txt"}, "ops/old.txt")
		f.want(method, Query{Text: text, Among: []string{"ops/old.txt", "zh.txt"}}, "ops/old.txt")
		f.want(method, Query{Text: "数据库怎么备份"}, "zh.txt")
		f.want(method, Query{Text: "zebras and giraffes"})

		if hit := f.search(method, Query{Text: text})[0]; hit.Line != 9 || hit.Date != "2025-01-10" || hit.Preview != "Restart the worker on ERR_CONN_42." {
			t.Errorf("%s: hit = %+v", method, hit)
		}
		if hit := f.search(method, Query{Text: text, Whole: true})[0]; hit.StartLine != 1 || hit.EndLine != 14 || !strings.Contains(hit.Text, "nightly") {
			t.Errorf("%s: whole hit = %+v", method, hit)
		}
		if _, err := f.Search(t.Context(), method, Query{Text: text, Path: "op"}, f.model); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s under a path that is not there: %v", method, err)
		}
	}
}

func TestOnlyVectorsFindAParaphrase(t *testing.T) {
	f, q := office(t), Query{Text: "funding"}
	f.want(Grep, q)
	f.want(FTS, q)
	f.want(Vector, q, "news/2024-03-05.md")
	f.want(Hybrid, q, "news/2024-03-05.md")
}

func TestSectionsComeWhole(t *testing.T) {
	hit := office(t).search(FTS, Query{Text: "restarting workers", Excerpts: 2})[0]
	if hit.Title != "Runbook > Restarts" || hit.Text != "Drain first.\nRestart the worker on ERR_CONN_42.\nThen wait." || hit.StartLine != 8 || hit.EndLine != 10 {
		t.Errorf("hit = %+v", hit)
	}
	if len(hit.More) != 1 || hit.More[0].Title != "Runbook > Backups" {
		t.Errorf("more = %+v", hit.More)
	}
}

func TestChangesArePickedUpAndOnlyTheyAreEmbedded(t *testing.T) {
	f := office(t)
	f.write("a.md", "# One\nApples.\n# Two\nPears.\n")
	f.must(f.Embed(t.Context(), f.model, nil))
	f.want(Vector, Query{Text: "pears"}, "a.md")

	f.write("a.md", "")
	f.write("b.md", "# One\nApples.\n# Two\nQuinces.\n")
	f.embedder.texts = nil
	for _, method := range Methods() {
		f.want(method, Query{Text: "pears"})
		f.want(method, Query{Text: "quinces"}, "b.md")
	}
	if texts := strings.Join(f.embedder.texts, " "); strings.Count(texts, "Quinces") != 1 || strings.Contains(texts, "Apples") {
		t.Errorf("embedded %q, want only the changed section", f.embedder.texts)
	}

	// Another process finds the work done, and its own changes reach the first.
	first := *f
	f.open(f.indexPath)
	f.embedder.texts = nil
	f.must(f.Embed(t.Context(), f.model, nil))
	if len(f.embedder.texts) > 0 {
		t.Errorf("embedded %q again", f.embedder.texts)
	}
	f.write("b.md", "# One\nPlums, and longer.\n")
	f.must(f.Embed(t.Context(), f.model, nil))
	first.want(Hybrid, Query{Text: "plums"}, "b.md")
}

func TestVectorsBelongToOneModel(t *testing.T) {
	files := map[string]string{}
	for i := range 2 * mostInPassing {
		files[fmt.Sprintf("%d.txt", i)] = fmt.Sprintf("item%d", i)
	}
	f, q := newFixture(t, files), Query{Text: "item7", Top: 1}
	for _, name := range []string{"first", "second"} {
		f.model.Name = name
		if _, err := f.Search(t.Context(), Vector, q, f.model); !errors.Is(err, ErrNoVectors) {
			t.Fatalf("before Embed with the %s model: %v", name, err)
		}
		f.want(FTS, q, "7.txt")
		var done, total int
		f.must(f.Embed(t.Context(), f.model, func(d, t int) { done, total = d, t }))
		stats, err := f.Update(t.Context())
		if err != nil || done != len(files) || total != done || stats.Embedded != done || stats.Embedder != name {
			t.Errorf("progress %d of %d, stats %+v, %v", done, total, stats, err)
		}
		f.want(Vector, q, "7.txt")
	}

	// Too many new sections to embed in passing are still found by their words.
	for i := range mostInPassing + 1 {
		f.write(fmt.Sprintf("new/%d.txt", i), fmt.Sprintf("novelty%d", i))
	}
	result, err := f.Search(t.Context(), Hybrid, Query{Text: "novelty3 item7", Top: 2}, f.model)
	if err != nil || len(result.Notes) != 1 || !slices.ContainsFunc(result.Hits, func(h Hit) bool { return h.Path == "new/3.txt" }) {
		t.Errorf("result = %+v, %v", result, err)
	}
}

func TestTheShortlistKeepsTheNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// As with real models, all the vectors lean the same way.
	near := func(v []float32, noise float64) []float32 {
		moved := make([]float32, len(v))
		for i, x := range v {
			moved[i] = x + float32(noise*random.NormFloat64())
		}
		return moved
	}
	common, s := near(make([]float32, 100), 3), &space{length: 100, missing: 1, sections: []placed{{}}}
	var vectors [][]float32
	for i := range 3 * shortlistSize {
		vectors = append(vectors, near(common, 1))
		s.sections = append(s.sections, placed{id: int64(i + 1), group: newGroup(vectors[i:])})
	}
	s.sign()
	for i := 0; i < len(vectors); i += 300 {
		var all []int32
		for j := range vectors {
			all = append(all, int32(j+1))
		}
		if kept := s.shortlist(all, near(vectors[i], 0.7), 50); !slices.Contains(kept, int32(i+1)) || len(kept) < 50 || len(kept) > 150 {
			t.Errorf("the shortlist for section %d is %v", i+1, kept)
		}
	}
}

func TestANewerIndexIsRefused(t *testing.T) {
	f := office(t)
	f.search(FTS, Query{Text: "acme"})
	_, err := f.db.Exec("PRAGMA user_version = 99")
	f.must(err)
	f.open(f.indexPath)
	if _, err := f.Update(t.Context()); err == nil || !strings.Contains(err.Error(), "version 99") {
		t.Errorf("Update = %v, want the version named", err)
	}
	f.want(Grep, Query{Text: "acme"}, "news/2024-03-05.md")
}

func TestSearchesWhileFilesChange(t *testing.T) {
	f := office(t)
	var searchers sync.WaitGroup
	for _, method := range Methods() {
		searchers.Go(func() {
			for range 20 {
				result, err := f.Search(t.Context(), method, Query{Text: "acme closes"}, f.model)
				if err != nil || len(result.Hits) == 0 {
					t.Errorf("%s = %+v, %v", method, result, err)
				}
			}
		})
	}
	for i := range 20 {
		f.write("busy.md", strings.Repeat("Acme grows. ", i+1))
	}
	searchers.Wait()
}

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{`"`, `a AND (b OR`, `NEAR(x y) title:z*`, `-^x`, "/[/", `\Qa.*`, "\x00", "́", "数据库 x", `''`, "C++ & C#?", ""} {
		f.Add(seed)
	}
	dir := f.TempDir()
	c, err := Open(dir, filepath.Join(f.TempDir(), "index.db"))
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "a.md"), []byte("# A\nb é x\n\n"), 0o600)); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { c.Close() })
	f.Fuzz(func(t *testing.T, text string) {
		for _, method := range Methods() {
			if _, err := c.Search(t.Context(), method, Query{Text: text, Context: 1}, Model{"topics", &topics{}}); err != nil {
				t.Errorf("%s for %q: %v", method, text, err)
			}
		}
	})
}

func TestWholeDocumentsAreBounded(t *testing.T) {
	line := strings.Repeat("x", 1023) + "\n"
	large := "needle\n" + strings.Repeat(line, 10<<10)
	f := newFixture(t, map[string]string{"a.txt": large, "b.txt": large, "c.txt": "needle\n" + line})
	result, err := f.Search(t.Context(), Grep, Query{Text: "needle", Whole: true}, f.model)
	f.must(err)
	var sizes []int
	for _, hit := range result.Hits {
		sizes = append(sizes, len(hit.Text))
	}
	if want := []int{len("needle\n" + line), len(large), len("needle")}; !slices.Equal(sizes, want) || len(result.Notes) != 1 {
		t.Errorf("sizes = %d with the notes %q, want %d and a note", sizes, result.Notes, want)
	}
}
