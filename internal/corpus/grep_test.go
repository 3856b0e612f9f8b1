package corpus

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"osr/internal/corpus/folder"
)

func TestShape(t *testing.T) {
	for want, texts := range map[Shape][]string{
		Exact:    {"ERR_CONN_42", "funding", `"connection reset by peer"`, "func parseConfig(", "invoice INV-20417", "a.b[0]", "C++", "??"},
		Pattern:  {`/colou?r/`, `ERR_\d+`, "foo|bar", "^import", `func \w+Handler`, "time.*out"},
		Words:    {"refund policy", "iPhone battery life"},
		Question: {"How do I restart it?", "what does parseConfig do", "why?", "wait... what is [a-z] for", "我们怎么备份数据库", `"a" or "b"`},
	} {
		for _, text := range texts {
			if got := (&Query{Text: text}).Shape(); got != want {
				t.Errorf("%q has the shape %s, want %s", text, got, want)
			}
		}
	}
}

func TestGrep(t *testing.T) {
	f := office(t)
	f.write("code.go", "x := a[0-9]\n")
	f.want(Grep, Query{Text: "err_conn_42"}, "ops/runbook.md")
	f.want(Grep, Query{Text: "err_conn_42", Syntax: Literal})
	f.want(Grep, Query{Text: "err_conn_42", Syntax: Literal, IgnoreCase: true}, "ops/runbook.md")
	f.want(Grep, Query{Text: `ERR_[A-Z]+_\d+`}, "ops/runbook.md")
	f.want(Grep, Query{Text: `ERR_[A-Z]+_\d+`, Syntax: Literal})
	f.want(Grep, Query{Text: "a[0-9]"}, "code.go")
	f.want(Grep, Query{Text: `"restart by hand"`}, "ops/old.txt")
	if _, err := f.Search(t.Context(), Grep, Query{Text: "a(", Syntax: Regexp}, Model{}); !errors.Is(err, ErrQuery) {
		t.Errorf("a bad expression: %v", err)
	}
	if _, err := os.Stat(f.indexPath); err == nil {
		t.Error("grep made an index")
	}

	hit := f.search(Grep, Query{Text: "worker", Context: 1})[0]
	want := Excerpt{Line: 14, Preview: "The worker copies nightly.", StartLine: 13, EndLine: 14, Text: "\nThe worker copies nightly."}
	if hit.Text != "Drain first.\nRestart the worker on ERR_CONN_42.\nThen wait." || hit.Matches != 2 || len(hit.More) != 1 || !reflect.DeepEqual(hit.More[0], want) {
		t.Errorf("hit = %+v", hit)
	}
}

func TestGrepShowsLittleOfABulkyResult(t *testing.T) {
	var rows strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&rows, "order-%d,%d.50\n", i, 3*i)
	}
	oneLine := strings.ReplaceAll(rows.String(), "\n", "é")
	docs := folder.New(fstest.MapFS{"rows": {Data: []byte(rows.String())}, "line": {Data: []byte(oneLine)}})

	result, err := GrepFolder(t.Context(), docs, Query{Text: "order-31337,"})

	if err != nil || len(result.Hits) != 2 {
		t.Fatalf("result = %+v, %v", result, err)
	}
	for _, hit := range result.Hits {
		if !strings.Contains(hit.Preview, "order-31337,94011.50") || len(hit.Text) > lineSize+10 || hit.Path == "rows" && hit.Line != 31338 {
			t.Errorf("hit = %+v", hit)
		}
	}
}

func TestGrepKeepsOnlyTheLinesThatItCanShow(t *testing.T) {
	const rows = 300_000
	text := []byte(strings.Repeat("oslo,paid\n", rows) + "oslo,refunded\n" + strings.Repeat("rome,refunded\n", rows))

	lines, matches := bestLines(text, keywordPatterns("oslo refunded"), []float64{1, 2}, 2)

	if matches != 2*rows+1 || len(lines) != 2 || cap(lines) > rows {
		t.Fatalf("%d lines of %d matches were kept, in room for %d", len(lines), matches, cap(lines))
	}
	if both, next := lines[0], lines[1]; string(text[both.LineStart:both.LineEnd]) != "oslo,refunded" || next.LineStart != both.LineEnd+1 || next.At != next.LineStart+len("rome,") {
		t.Errorf("lines = %+v, want the one with both words, and then the first with the heavier", lines)
	}
}
