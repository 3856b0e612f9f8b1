package verify_test

import (
	"testing"

	"osr/internal/verify"
)

// FuzzAnswer holds that no citation passes unless it was retrieved, whatever the answer and its source.
func FuzzAnswer(f *testing.F) {
	f.Add(`They are "paid within 14 days" [refunds.md:5], or “1,000.5” (a.md).`, "Refunds are paid within 14 days.")
	f.Fuzz(func(t *testing.T, answer, source string) {
		verify.Claims(answer)
		verify.Answer(answer, nil, func(path string) (verify.Source, bool) { return verify.Source{Path: path, Text: source}, true }).Verdict()
		report := verify.Answer(answer, []string{"a.md"}, func(string) (verify.Source, bool) { return verify.Source{}, false })
		if len(report.Faults()) == 0 || len(report.Sources) > 0 {
			t.Errorf("with nothing retrieved, the report is %+v", report)
		}
	})
}

func FuzzRulings(f *testing.F) {
	f.Add("1: yes\n2: no\n99999999999999999999: yes")
	f.Fuzz(func(t *testing.T, reply string) {
		if rulings, err := verify.ReadRulings(reply, 2); err == nil && len(rulings) != 2 {
			t.Errorf("%d rulings on 2 claims", len(rulings))
		}
	})
}
