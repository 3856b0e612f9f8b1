package guard_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"osr/guard"
)

// benchTexts are real files of the Go distribution, and this package's samples,
// in which nearly every line holds personal data.
func benchTexts(b *testing.B) (names, contents []string) {
	root, err := exec.Command("go", "env", "GOROOT").Output() // A binary that was built with -trimpath does not know it.
	if err != nil {
		b.Fatal(err)
	}
	for _, file := range [][2]string{{"prose", "src/testdata/Isaac.Newton-Opticks.txt"}, {"code", "src/net/http/server.go"}, {"manual", "doc/go_spec.html"}} {
		data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), file[1]))
		if err != nil {
			b.Fatal(err)
		}
		names, contents = append(names, file[0]), append(contents, string(data[:100_000]))
	}
	var dense strings.Builder
	for _, s := range readSamples(b, "personal.txt") {
		dense.WriteString(s.text + "\n\n")
	}
	return append(names, "dense"), append(contents, strings.Repeat(dense.String(), 100_000/dense.Len()))
}

// screenNew changes the text each time, so that the cache never answers.
func screenNew(b *testing.B, opts guard.Options, content string) {
	g := newGuard(b, opts)
	g.Screen(said("load the word lists"))
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		g.Screen([]guard.Text{{Role: guard.Tool, Content: content + strconv.Itoa(i)}})
	}
}

func BenchmarkScreen(b *testing.B) {
	names, contents := benchTexts(b)
	for i, content := range contents {
		b.Run("pii/"+names[i], func(b *testing.B) { screenNew(b, guard.Options{SkipInjection: true}, content) })
		b.Run("both/"+names[i], func(b *testing.B) { screenNew(b, guard.Options{}, content) })
	}
}

func BenchmarkScreenRemembered(b *testing.B) {
	_, contents := benchTexts(b)
	g, texts := newGuard(b, guard.Options{}), said(contents[1])
	b.SetBytes(int64(len(contents[1])))
	for b.Loop() {
		g.Screen(texts)
	}
}

func BenchmarkMask(b *testing.B) {
	_, contents := benchTexts(b)
	texts := said("My name is Zuri Thistlewood, ana@okafor.net", contents[1])
	spans := newGuard(b, guard.Options{}).Screen(texts).Spans
	b.SetBytes(int64(len(contents[1])))
	for b.Loop() {
		guard.NewMask(texts, spans).Apply(1)
	}
}

// BenchmarkWorstCase repeats what makes each recogniser look furthest. The time
// is linear if the rate is the same at both sizes.
func BenchmarkWorstCase(b *testing.B) {
	for _, unit := range []string{
		"a", "é", "1", "1 ", "1-", "a1-", "@", "a@a.", `\`, "%41", "&a", "2a:", "a://", "Aa ", "Anna ", "Dr. ", "Address", "address 1 Aa ", "1 Oak St ",
		"password=", "token:a ", "sk-", "eyJ.", "-BEGIN PRIVATE KEY-----", "name,", "name,dob\n", "phone 1 ", "passport A1 ", "one ", "a at ", "DE11 ", "[A_1]",
	} {
		for _, size := range []int{1 << 16, 1 << 20} {
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				screenNew(b, guard.Options{SkipInjection: true}, strings.Repeat(unit, size/len(unit)))
			})
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		newGuard(b, guard.Options{})
	}
}
