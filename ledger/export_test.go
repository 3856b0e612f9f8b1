package ledger

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"

	"osr/catalogue"
)

func TestCSVIsInertInSpreadsheets(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "\t=1": "'\t=1", "＝1": "'＝1",
		"a,\"b\"\n=c": "a,\"b\"\n=c", "a=b": "a=b",
	} {
		l, r := open(t, newPath(t)), answered("id", newYear)
		r.Tag, r.Key, r.Model, r.Entry, r.CompletionID, r.Rules, r.Cost = text, text, text, text, text, []string{text}, catalogue.USD(4)
		r.Findings = []Finding{{Type: "EMAIL", Field: "content"}}
		r.Attempts = []Attempt{{Entry: "big", Region: "us", Masked: true, Outcome: "timeout"}, {Entry: "small", OnPrem: true, Outcome: "ok"}}
		record(t, l, r)
		var out bytes.Buffer
		must(t, l.WriteCSV(t.Context(), Filter{}, &out))
		records, err := csv.NewReader(&out).ReadAll()
		must(t, err)

		for column, want := range map[string]string{
			"tag": want, "key": want, "model": want, "entry": want, "completion_id": want, "rules": want,
			"saved_usd": "-1", // A loss stays a number.
			"findings":  "EMAIL in messages[0].content", "personal_data": "masked", "sent_to": "big (us, masked): timeout; small (on-premises): ok",
		} {
			same(t, column, records[1][slices.Index(records[0], column)], want)
		}
	}
}
