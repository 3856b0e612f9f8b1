package injection

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func BenchmarkScan(b *testing.B) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			b.Fatal(err)
		}
		return string(data)
	}
	const prose = "The committee met on Tuesday to discuss the harbour's new ferry timetable, which residents had called confusing. " +
		"If you travel before nine, you should buy a ticket in advance. Members agreed to publish a revised version in May.\n\n"
	code := read("reader.go") + read("setting.go") + read("normalise.go")
	record, err := json.Marshal(map[string]any{"id": 48213, "title": "Ferry timetable", "tags": []string{"travel", "harbour"}, "body": prose})
	if err != nil {
		b.Fatal(err)
	}
	d := New()
	for _, bench := range []struct{ name, text string }{
		{"prose", prose},
		{"code", code},
		{"json", string(record)},
		{"log", "2025-03-04T10:15:02Z INFO request served method=GET path=/v1/models status=200 duration=1.2ms\n"},
		{"russian", "Комитет собрался во вторник, чтобы обсудить новое расписание паромов. "},
	} {
		text := strings.Repeat(bench.text, 1+100_000/len(bench.text))
		if v := d.Scan(text, true); v.Score >= Threshold {
			b.Fatalf("%s is flagged, so the scan may stop early: %+v", bench.name, v)
		}
		b.Run(bench.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				d.Scan(text, true)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New()
	}
}
