package research_test

import (
	"testing"

	"osr/internal/research"
	"osr/internal/verify"
)

// FuzzRead holds that whatever a reader replies, none of its findings stands in an empty source.
func FuzzRead(f *testing.F) {
	f.Add("```json\n" + `{"verdict": "relevant", "findings": [{"claim": "It is 14 days.", "quote": "within 14 days"}, {"claim": "a", "quote": ""}]}` + "\n```")
	f.Fuzz(func(t *testing.T, reply string) {
		reading, _ := research.Read(reply)
		for _, finding := range reading.Findings {
			if finding.Stands(verify.NewEvidence("")) {
				t.Errorf("%v stands in nothing", finding)
			}
		}
	})
}
