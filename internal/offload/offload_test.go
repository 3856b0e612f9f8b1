package offload_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"osr/internal/corpus"
	"osr/internal/offload"
	"osr/internal/tokens"
)

func TestAnyTextCanBeGreppedAndPaged(t *testing.T) {
	around := func(filler string) string {
		return strings.Repeat(filler, 3000) + "needle" + strings.Repeat(filler, 3000)
	}
	for name, text := range map[string]string{
		"lines":            around("a line\r\n"),
		"one long line":    around("word "),
		"no spaces":        strings.Repeat("日本語", 9000) + " needle",
		"JSON in one line": "[" + strings.Repeat(`{"id":1,"tags":["a"]},`, 3000) + `{"id":"needle"}]`,
		"deep JSON":        strings.Repeat("[", 50_000) + `"needle"` + strings.Repeat("]", 50_000),
		"binary":           "%PDF-" + around("\x00\xff\n"),
	} {
		t.Run(name, func(t *testing.T) {
			r := offload.New(text, false)
			if ends := r.Ends(200); tokens.Estimate(ends) > 200 || !utf8.ValidString(ends) || len(r.Text) > 4*len(text) {
				t.Errorf("%d bytes are stored as %d, with the ends %q", len(text), len(r.Text), ends)
			}
			hits, err := r.Grep(t.Context(), corpus.Query{Text: "needle", Syntax: corpus.Literal})
			if err != nil || len(hits) != 1 {
				t.Fatalf("grep = %v, %v", hits, err)
			}
			if page, err := r.Read(hits[0].Line, 1, 1000); err != nil || !strings.Contains(page.Text, "needle") {
				t.Errorf("the hit's line = %q, %v", page.Text, err)
			}
			var all strings.Builder
			for offset, lines := 1, 1; offset <= lines; {
				page, err := r.Read(offset, 1e6, 5000)
				if err != nil || tokens.Estimate(page.Text) > 5000 {
					t.Fatalf("the page at %d has %d bytes: %v", offset, len(page.Text), err)
				}
				all.WriteString(page.Text)
				offset, lines = page.EndLine+1, page.Lines
			}
			if all.String() != r.Text {
				t.Error("the pages do not add up to the text")
			}
		})
	}
}

func TestTheStoreIsBoundedAndForgets(t *testing.T) {
	store := offload.Store{Dir: t.TempDir(), Keep: time.Hour, MaxBytes: 250}
	var results []offload.Result
	for i := range 3 {
		results = append(results, offload.New(fmt.Sprintf("a%99d", i), i == 2))
		if err := store.Put(t.Context(), "key", results[i]); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := store.Get(t.Context(), "key", results[2].Path); err != nil || got != results[2] || !got.OnPrem() {
		t.Errorf("the newest = %+v, %v", got, err)
	}
	if _, err := store.Get(t.Context(), "key", results[0].Path); !errors.Is(err, offload.ErrNotFound) {
		t.Errorf("the oldest: %v", err)
	}
	if _, err := store.Get(t.Context(), "key", strings.TrimSuffix(results[2].Path, "-onprem")); !errors.Is(err, offload.ErrNotFound) {
		t.Errorf("an on-premises result without its mark: %v", err)
	}
	if err := store.Put(t.Context(), "key", offload.New(strings.Repeat("x", 251), false)); !errors.Is(err, offload.ErrTooLarge) {
		t.Errorf("one too large: %v", err)
	}

	store.Keep = -time.Second
	if _, err := store.Get(t.Context(), "key", results[2].Path); !errors.Is(err, offload.ErrNotFound) {
		t.Errorf("an expired one: %v", err)
	}
	err := store.Sweep(t.Context())
	if left, _ := os.ReadDir(store.Dir); err != nil || len(left) > 0 {
		t.Errorf("the sweep left %v: %v", left, err)
	}
}
