package verify_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"osr/internal/shelf"
	"osr/internal/verify"
)

func TestAnswer(t *testing.T) {
	sources := map[string]string{
		"q3 report.md": "Revenue **rose** to $1,250,000 in\n2025, up 12.50%. It’s our best year.", "README": "Founded in 1999.",
		"https://a.example/x": "id,total\n7,120", "log.jsonl": `{"text": "It is unsafe to drink.\nBoil it.\nWater is safe then. 水是安全的"}`,
	}
	retrieved := func(path string) (verify.Source, bool) {
		text, ok := sources[path]
		return verify.Source{Path: path, Text: text}, ok
	}
	for answer, want := range map[string]string{
		`It "rose to $1,250,000 in 2025" [q3 report.md:1-2].`:                         "Passed",
		`“Revenue rose … it's our best year.” [q3 report.md]`:                         "Passed",
		"1. Up 12.5% to 1250000 [q3 report.md][1]\n2. 1999 [README]":                  "Passed",
		"Since 1999, and up 12.5% [README; q3 report.md, lines 1-2]":                  "Passed",
		"The total is 120, says [the export](https://a.example/x).":                   "Passed",
		"Up 12.5%.\n\nSources: [q3 report.md]":                                        "Passed",
		"Up 12% [q3 report.md].":                                                      "the figure 12 ",
		"It is 250,000 [q3 report.md].":                                               "the figure 250,000 ",
		"Founded in 1999 [q3 report.md].\nSee [README].":                              "the figure 1999 ",
		`It is "safe to drink" [log.jsonl].`:                                          "the quotation “safe to drink”",
		`It is "unsafe to dr" [log.jsonl].`:                                           "the quotation",
		`"Boil it. Water is safe" [log.jsonl].`:                                       "Passed",
		`It is "safe" and "安全" [log.jsonl].`:                                          "Passed",
		`It was "our worst year" [q3 report.md].`:                                     "the quotation “our worst year”",
		`"Our best year ... revenue rose" [q3 report.md].`:                            "the quotation",
		"It \"rose to $1,250,000\nin 2025\" and is \"our best year\" [q3 report.md].": "Passed",
		"It was \"our worst\nyear\" [q3 report.md].":                                  "the quotation “our worst year”",
		"> “Revenue fell to\n> nothing” [q3 report.md]":                               "the quotation “Revenue fell to nothing”",
		"> “Revenue rose to\n> $1,250,000” [q3 report.md]":                            "Passed",
		"A 1999\" pipe [README],\nand a 2025\" one [q3 report.md].":                   "Passed",
		"It rose [q4.md].": `"q4.md" is cited, but was not retrieved`,
		"Revenue rose, [sic] said [EMAIL_1], without naming a source.": "Not verified",
	} {
		report := verify.Answer(answer, nil, retrieved)
		if got := report.Verdict() + strings.Join(report.Faults(), "; "); !strings.Contains(got, want) {
			t.Errorf("%q: %s, want %s", answer, got, want)
		}
	}
	if report := verify.Answer("Founded in 1998.", []string{"README:1"}, retrieved); len(report.Figures.Faults) != 1 {
		t.Errorf("with the citation given apart: %+v", report)
	}
}

func TestRulings(t *testing.T) {
	if got := verify.Claims("# Title\nIt rose 1.5 times. Then it fell!\n\n[a.md]"); !slices.Equal(got, []string{"It rose 1.5 times.", "Then it fell!"}) {
		t.Errorf("claims = %q", got)
	}
	if got, err := verify.ReadRulings("**1**: Supported\nClaim 3 - not supported\n2. UNSUPPORTED", 3); err != nil || !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("rulings = %v, %v", got, err)
	}
	if _, err := verify.ReadRulings("1: SUPPORTED", 2); err == nil {
		t.Error("a claim without a ruling passed")
	}
}

func TestMemoryIsBoundedAndForgets(t *testing.T) {
	m, now, caller := verify.Memory{Shelf: shelf.NewMemory()}, time.Now(), verify.Caller{Key: "a"}
	add := func(sources ...verify.Source) {
		if err := m.Add(t.Context(), now, caller, sources...); err != nil {
			t.Fatal(err)
		}
	}
	add(verify.Source{Path: "p", Text: "one", OnPrem: true}, verify.Source{Path: "p", Text: "two"})
	add(verify.Source{Path: "p", Text: "three"})
	if got, _, _ := m.Get(t.Context(), now, caller, "p"); got.Text != "one\n\ntwo\n\nthree" || !got.OnPrem {
		t.Errorf("source = %+v", got)
	}
	if _, ok, _ := m.Get(t.Context(), now.Add(2*time.Hour), caller, "p"); ok {
		t.Error("it outlived its hour")
	}
	page := strings.Repeat("x", 1<<18)
	for i := range 130 {
		add(verify.Source{Path: fmt.Sprint(i), Text: page})
	}
	if _, ok, _ := m.Get(t.Context(), now, caller, "p"); ok {
		t.Error("the oldest source outlived 32 MiB of others")
	}
}

// A slowShelf holds up the writes of one key.
type slowShelf struct {
	shelf.Shelf
	writing, resume chan struct{}
}

func (s slowShelf) Put(ctx context.Context, key string, records map[string]string, limit int64) error {
	if key == "slow" {
		s.writing <- struct{}{}
		<-s.resume
	}
	return s.Shelf.Put(ctx, key, records, limit)
}

func TestMemoryMakesOnlyPartsOfOneSourceWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := slowShelf{shelf.NewMemory(), make(chan struct{}, 2), make(chan struct{})}
		m := verify.Memory{Shelf: store}
		add := func(key, text string) {
			if err := m.Add(t.Context(), time.Now(), verify.Caller{Key: key}, verify.Source{Path: "p", Text: text}); err != nil {
				t.Error(err)
			}
		}
		go add("slow", "one")
		<-store.writing
		go add("slow", "two")
		add("quick", "three")
		synctest.Wait()
		close(store.resume)
		synctest.Wait()
		if got, _, _ := m.Get(t.Context(), time.Now(), verify.Caller{Key: "slow"}, "p"); got.Text != "one\n\ntwo" {
			t.Errorf("the source is %q, want both of its parts", got.Text)
		}
	})
}
