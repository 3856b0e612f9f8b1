package toolbox_test

import (
	"testing"

	"osr/internal/toolbox"
	"osr/internal/verify"
)

// FuzzParseReading holds that whatever a reader replies, none of its findings stands in an empty source.
func FuzzParseReading(f *testing.F) {
	f.Add("```json\n" + `{"verdict": "relevant", "findings": [{"claim": "It is 14 days.", "quote": "within 14 days"}, {"claim": "a", "quote": ""}]}` + "\n```")
	f.Fuzz(func(t *testing.T, reply string) {
		reading, _ := toolbox.ParseReading(reply)
		for _, finding := range reading.Findings {
			if finding.Stands(verify.NewEvidence("")) {
				t.Errorf("%v stands in nothing", finding)
			}
		}
	})
}
