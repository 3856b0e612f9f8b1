//go:build linux

package corpus_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"osr/internal/corpus"
	"osr/internal/corpus/folder"
	"osr/internal/gatewaytest"
	"osr/internal/gcpace"
	"osr/internal/search"
)

// The benchmarks' corpus has 100,000 sections of 60 to 140 words, about 75 MB.
const benchFiles, benchSectionsEach = 5000, 20

// A writer makes up words with the frequencies of natural text, by Zipf's law.
type writer struct {
	*rand.Rand
	ranks      *rand.Zipf
	vocabulary []string
}

func newWriter() *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(1, 2)), vocabulary: strings.Fields("the of and to a in is that for it with as on was by")}
	syllables := strings.Fields("ing er re ed ter ly de es tion in con di al en an ty ri ca ment or pro com ex ble ma ver per si un ful")
	for len(w.vocabulary) < 50_000 {
		word := ""
		for range 2 + w.IntN(3) {
			word += syllables[w.IntN(len(syllables))]
		}
		w.vocabulary = append(w.vocabulary, word)
	}
	w.ranks = rand.NewZipf(w.Rand, 1.05, 2, uint64(len(w.vocabulary)-1))
	return w
}

func (w *writer) words(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(w.vocabulary[w.ranks.Uint64()])
		b.WriteByte(" \n"[(i%14+1)/14])
	}
	return strings.TrimSpace(b.String())
}

func (w *writer) corpus(b *testing.B) string {
	dir := b.TempDir()
	for i := range benchFiles {
		var text strings.Builder
		for range benchSectionsEach {
			fmt.Fprintf(&text, "## %s\n\n%s\n\n", w.words(4), w.words(60+w.IntN(80)))
		}
		if i%500 == 0 {
			fmt.Fprintf(&text, "It failed with ERR_QUOTA_%d, a rate limit.\n", i)
		}
		name := filepath.Join(dir, fmt.Sprintf("part%d/chapter%d/%d.md", i/1000, i/100, i))
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text.String()), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// spent is the processor time of this process and its children, which a busy machine disturbs far less than the clock.
func spent() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only for bad arguments.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// BenchmarkGrep takes turns with ripgrep, which has to be on PATH, and reports the ratio of their least processor times.
func BenchmarkGrep(b *testing.B) {
	dir := newWriter().corpus(b)
	docs, err := folder.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	defer docs.Close()
	for _, bb := range []struct {
		name, flags string
		query       corpus.Query
	}{
		{"literal", "-F", corpus.Query{Text: "ERR_QUOTA_1500", Syntax: corpus.Literal}},
		{"any_case", "-Fi", corpus.Query{Text: "rate limit", Syntax: corpus.Literal, IgnoreCase: true}},
		{"regexp", "-s", corpus.Query{Text: `ERR_(QUOTA|LIMIT)_\d+`, Syntax: corpus.Regexp}},
		{"alternatives", "-i", corpus.Query{Text: `failed|broke|crash`, Syntax: corpus.Regexp, IgnoreCase: true}},
		{"no_literal", "-s", corpus.Query{Text: `[A-Z]{5}.\d+`, Syntax: corpus.Regexp}},
	} {
		b.Run(bb.name, func(b *testing.B) {
			own, ripgrep := time.Hour, time.Hour
			for b.Loop() {
				began := spent()
				if result, err := corpus.GrepFolder(b.Context(), docs, bb.query); err != nil || len(result.Hits) == 0 {
					b.Fatalf("grep = %+v, %v", result, err)
				}
				own, began = min(own, spent()-began), spent()
				if err := exec.Command("rg", "-n", bb.flags, bb.query.Text, dir).Run(); err != nil {
					b.Fatal(err)
				}
				ripgrep = min(ripgrep, spent()-began)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(own.Seconds()*1000, "cpu-ms")
			b.ReportMetric(own.Seconds()/ripgrep.Seconds(), "x-ripgrep")
		})
	}
}

// madeUpVectors gives each text a random vector, since embedding 100,000 sections takes hours.
type madeUpVectors struct{ *rand.Rand }

func (m madeUpVectors) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		for range 384 {
			vectors[i] = append(vectors[i], float32(m.NormFloat64()))
		}
	}
	return vectors, nil
}

// BenchmarkRoutedSearch puts questions to a gateway over HTTP. They are embedded by the
// default model, which "osr index" has to have fetched. The memory is the process's peak, indexing included.
func BenchmarkRoutedSearch(b *testing.B) {
	w := newWriter()
	g := gatewaytest.Start(b, "corpora: [{id: big, path: "+gatewaytest.Quote(w.corpus(b))+"}]")
	config := g.Engine.Config()
	gcpace.SpareMemory(config)
	var library search.Library
	model, err := library.Model(&config.Corpora[0])
	gatewaytest.Must(b, err)
	opened, err := library.Open(config, &config.Corpora[0])
	gatewaytest.Must(b, err)
	gatewaytest.Must(b, opened.Embed(b.Context(), corpus.Model{Name: model.Name, Embedder: madeUpVectors{w.Rand}}, nil))
	gatewaytest.Must(b, library.Close())

	for _, bb := range []struct{ name, fields, entry string }{
		{"routed", "", "big/hybrid"}, {"dated", `,"since":"2020-01-01"`, "big/hybrid"},
		{"fts", `,"method":"fts"`, "big/fts"}, {"vector", `,"method":"vector"`, "big/vector"},
	} {
		b.Run(bb.name, func(b *testing.B) {
			var clock, processor []time.Duration
			for b.Loop() {
				body := `{"query":` + gatewaytest.Quote("what is "+w.words(8)+"?") + bb.fields + "}"
				began, before := time.Now(), spent()
				if reply := g.Do(http.MethodPost, "/v1/search", body); reply.Entry() != bb.entry {
					b.Fatal(reply.Body)
				}
				clock, processor = append(clock, time.Since(began)), append(processor, spent()-before)
			}
			slices.Sort(clock)
			slices.Sort(processor)
			var usage syscall.Rusage
			gatewaytest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(clock[len(clock)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(processor[len(clock)/2].Seconds()*1000, "median-cpu-ms")
			b.ReportMetric(float64(usage.Maxrss)/1000, "peak-MB")
		})
	}
}
