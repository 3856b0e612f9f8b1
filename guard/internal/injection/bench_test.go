package injection

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkScan reads real text from the Go distribution. Repeating one line would flatter the branch predictor.
func BenchmarkScan(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output() // A binary that was built with -trimpath does not know it.
	if err != nil {
		b.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), name))
		if err != nil {
			b.Fatal(err)
		}
		return string(data)
	}
	code := read("src/net/http/server.go") + read("src/go/parser/parser.go")
	wrapped, err := json.Marshal(map[string]string{"content": code})
	if err != nil {
		b.Fatal(err)
	}
	d := New()
	for _, bench := range []struct{ name, text string }{
		{"prose", read("src/testdata/Isaac.Newton-Opticks.txt")},
		{"manual", read("doc/go_spec.html")},
		{"code", code},
		{"code in JSON", string(wrapped)},
	} {
		if v := d.Scan(bench.text, true); v.Score == ruleScore {
			b.Fatalf("%s breaks a rule, so the scan stops early: %+v", bench.name, v)
		}
		b.Run(bench.name, func(b *testing.B) {
			b.SetBytes(int64(len(bench.text)))
			b.ReportAllocs()
			for b.Loop() {
				d.Scan(bench.text, true)
			}
		})
	}
}

// BenchmarkWorstCase shows that time stays linear on input made to slow one part of the reader.
func BenchmarkWorstCase(b *testing.B) {
	d := New()
	for name, unit := range map[string]string{
		"cues": "you send my ", "spaced": "q ", "one word": "a", "escapes": `\u00e9&#`, "quotes": `{'a`, "rows": "a|b|c\n", "symbols": "→",
		"lines": "Tell me about gardens.\n",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					d.Scan(text, true)
				}
			})
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New()
	}
}
