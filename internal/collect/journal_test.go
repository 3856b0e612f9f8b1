package collect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

const judgedRows = `{"prompt": "One?", "answer": "Paris"}
{"prompt": "Two?", "reference": "It is Paris"}`

// testdata/v1.journal is what the first release wrote for judgedRows, and must never be changed.
func TestAJournalOfVersion1IsNotPaidForAgain(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1.journal")
	gt.Must(t, err)
	b := newBench(t, "judge: {entry: big}", gt.Answers("Nice"), gt.Answers("Nice"))
	gt.Must(t, os.WriteFile(b.journal, saved, 0o600))

	estimate, result := b.collect(judgedRows)
	b.wantCalls(0, 0)
	wantScores(t, result, "local", "[0,0.1]")
	wantScores(t, result, "big", "[1,0.8]")
	if estimate.Cost != 0 || result.Spent != 4*bigAnswer || !strings.Contains(string(result.Data), `"input_tokens":100`) {
		t.Errorf("%v is left to pay and %v is spent, for:\n%s", estimate.Cost, result.Spent, result.Data)
	}
}

func TestAJournalThatCannotBeUsedIsLeftAsItIs(t *testing.T) {
	for text, want := range map[string]string{
		"{\"osr_collect_journal\":2}\n[]\n": "upgrade osr",
		"notes\n":                           "not a journal",
		"notes with no end of line":         "not a journal",
		"{\"osr_collect_journal\":1}\n{\n":  ":2: the line is damaged",
	} {
		path := filepath.Join(t.TempDir(), "journal")
		gt.Must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := OpenJournal(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%q gives %v and becomes %q, want the error %q", text, err, after, want)
		}
	}
}

func TestOneRunAtATime(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "journal")
	first, err := OpenJournal(path)
	gt.Must(t, err)
	if _, err := OpenJournal(path); err == nil || !strings.Contains(err.Error(), "wait for it to end") {
		t.Errorf("a second run gets %v", err)
	}
	first.Close()
	next, err := OpenJournal(path)
	gt.Must(t, err)
	next.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("runs that called nobody leave %v", left)
	}
}

func TestAJudgesCallNamesTheAnswerThatItGrades(t *testing.T) {
	b := newBench(t, "judge: {entry: big}", gt.Answers("Not Paris"), judges)
	b.options.Entries = []string{"local"}
	b.collect(`{"prompt": "Two?", "reference": "It is Paris"}`)
	rows := map[string]ledger.Request{}
	gt.Must(t, b.Ledger.Requests(t.Context(), ledger.Filter{}, func(r *ledger.Request) error {
		rows[r.Entry] = *r
		return nil
	}))
	if answer, grade := rows["local"], rows["big"]; answer.ID == "" || answer.Parent != "" || grade.Parent != answer.ID {
		t.Errorf("the answer is %q, and the grade's parent %q", answer.ID, grade.Parent)
	}
}
