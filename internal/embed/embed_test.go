package embed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"osr/internal/embed/embedtest"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t testing.TB, dir string) *Model { return must(Open(dir))(t) }

func tokenizerOf(t testing.TB, m *Model) *tokenizer { return must(m.load())(t).tokenizer }

func embed(t testing.TB, m *Model, texts ...string) [][]float32 {
	return must(m.Embed(t.Context(), texts))(t)
}

func TestAVectorDependsOnItsTextAlone(t *testing.T) {
	m := open(t, embedtest.Write(t, embedtest.Tiny).Dir)
	var texts []string
	var want [][]float32
	for i := range 40 {
		texts = append(texts, strings.Repeat(fmt.Sprint(i, " "), i))
		want = append(want, embed(t, m, texts[i])[0])
	}
	var callers sync.WaitGroup
	for from := range 8 {
		callers.Go(func() {
			got, err := m.Embed(t.Context(), texts[from:])
			if err != nil || !slices.EqualFunc(got, want[from:], slices.Equal) {
				t.Errorf("texts from %d have other vectors together than alone (error: %v)", from, err)
			}
		})
	}
	callers.Wait()
}

func TestEmbedStopsWhenCancelled(t *testing.T) {
	m := open(t, embedtest.Write(t, embedtest.Tiny).Dir)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Embed(ctx, []string{"a"}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want the cancellation", err)
	}
	if len(m.idle) != cap(m.idle) {
		t.Errorf("%d of %d workspaces came back", len(m.idle), cap(m.idle))
	}
}

func TestAMissingModelSaysHowToGetIt(t *testing.T) {
	for _, file := range []string{"", configFile, tokenizerFile, weightsFile} {
		dir := embedtest.Write(t, embedtest.Tiny).Dir
		if err := os.RemoveAll(filepath.Join(dir, file)); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(dir); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), "osr index") {
			t.Errorf("without %q, error = %v", file, err)
		}
	}
}

func TestNameFollowsTheContent(t *testing.T) {
	name := func(pieces ...string) string {
		return open(t, embedtest.Write(t, embedtest.Tiny, pieces...).Dir).Name()
	}
	if here, there := name("cat"), name("cat"); here != there {
		t.Errorf("one model is %s in one folder and %s in another", here, there)
	}
	if cat, dog := name("cat"), name("dog"); cat == dog {
		t.Errorf("two vocabularies share the name %s", cat)
	}
	tuned := embedtest.Write(t, embedtest.Tiny, "cat")
	weights := must(os.ReadFile(filepath.Join(tuned.Dir, weightsFile)))(t)
	weights[len(weights)/2]++
	tuned.Put(t, weightsFile, weights)
	if got := open(t, tuned.Dir).Name(); got == name("cat") {
		t.Errorf("two sets of weights share the name %s", got)
	}
}

func TestABadFolderIsExplained(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
	}
	text := func(s string) func([]byte) []byte { return func([]byte) []byte { return []byte(s) } }
	tests := []struct {
		file string
		edit func([]byte) []byte
		want string
	}{
		{configFile, replace(`"bert"`, `"mpnet"`), `cannot run a model of type "mpnet"`},
		{configFile, replace(`"num_attention_heads":2`, `"num_attention_heads":0`), "a size is missing"},
		{configFile, replace(`"num_attention_heads":2`, `"num_attention_heads":8`), "not a multiple of 16"},
		{configFile, replace(`"num_hidden_layers":2`, `"num_hidden_layers":2000000000`), "encoder.layer.2.attention.self.query.weight is missing"},
		{configFile, replace(`"hidden_size":64`, `"hidden_size":32`), "has the shape"},
		{configFile, text("{"), "config.json: unexpected end"},
		{modulesFile, text(`[{"type": "sentence_transformers.models.Dense"}]`), "cannot run a module"},
		{poolingFile, text(`{"pooling_mode_max_tokens": true}`), `cannot run pooling by "max_tokens"`},
		{tokenizerFile, text(`{"normalizer": {"type": "Precompiled"}, "model": {"vocab": []}}`), "other than BERT's WordPiece"},
		{tokenizerFile, replace(`"[UNK]":0`, `"[UNK]":999`), "outside the model's"},
		{tokenizerFile, replace(`"[CLS]"`, `"<s>"`), "lacks [CLS]"},
		{weightsFile, text("version https://git-lfs.github.com/spec/v1"), "git lfs pull"},
		{weightsFile, func(data []byte) []byte { return data[:len(data)-1] }, "cut short"},
		{weightsFile, func(data []byte) []byte { return append(data[:len(data)-4], 0xff, 0xff, 0xff, 0xff) }, "weights are damaged"},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			tiny := embedtest.Write(t, embedtest.Tiny)
			data, _ := os.ReadFile(filepath.Join(tiny.Dir, tt.file)) // The optional files do not exist.
			tiny.Put(t, tt.file, tt.edit(data))
			m, err := Open(tiny.Dir)
			if err == nil {
				_, err = m.Embed(t.Context(), []string{"a"})
			}
			if err == nil || errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("error = %v", err)
			}
		})
	}
}

// BenchmarkModel uses random weights in the default model's sizes, which take as long as the real ones.
func BenchmarkModel(b *testing.B) {
	pieces := []string{"word"}
	for i := range 30446 {
		pieces = append(pieces, fmt.Sprint("piece", i))
	}
	dir := embedtest.Write(b, embedtest.Sizes{Width: 384, Inner: 1536, Heads: 12, Layers: 6, Positions: 512}, pieces...).Dir
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			open(b, dir)
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			embed(b, open(b, dir))
		}
	})
	m := open(b, dir)
	embed(b, m)
	for _, size := range []struct{ texts, tokens int }{{1, 16}, {64, 16}, {8, 128}, {8, 256}} {
		b.Run(fmt.Sprintf("%d texts of %d tokens", size.texts, size.tokens), func(b *testing.B) {
			texts := slices.Repeat([]string{strings.Repeat("word ", size.tokens-2)}, size.texts)
			for b.Loop() {
				embed(b, m, texts...)
			}
			b.ReportMetric(float64(b.N*size.texts)/b.Elapsed().Seconds(), "texts/s")
		})
	}
}
