package upgrade

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/internal/habit"
	"osr/internal/learning"
	"osr/internal/relevance"
	"osr/internal/search"
	"osr/ledger"
	"osr/router/learn"
)

// wantLearnedV1 reads its prompts afresh. What was learned is stored under the hashes
// of words, so these figures change if the same words come to have other hashes.
func wantLearnedV1(t *testing.T, state *learn.State) {
	t.Helper()
	var predictions []learn.Prediction
	for i := range conversations() {
		both := make([]learn.Prediction, 2)
		state.Predict(featuresOf(i), priors(), both)
		predictions = append(predictions, both...)
	}
	same(t, "the predictions", predictions, []learn.Prediction{
		{Quality: 0.817303, Uncertainty: 0.113236, OutputTokens: 880.874, Seconds: 8.83813, Evidence: 36},
		{Quality: 0.146883, Uncertainty: 0.102761, OutputTokens: 33.6199, Seconds: 2.28254, Evidence: 36.82},
		{Quality: 0.928369, Uncertainty: 0.0537134, OutputTokens: 885.32, Seconds: 8.87581, Evidence: 36},
		{Quality: 0.957048, Uncertainty: 0.0363079, OutputTokens: 137.913, Seconds: 5.09005, Evidence: 36.82},
		{Quality: 0.846775, Uncertainty: 0.0954556, OutputTokens: 981.3, Seconds: 9.68447, Evidence: 36},
		{Quality: 0.904351, Uncertainty: 0.0705768, OutputTokens: 225.189, Seconds: 7.42715, Evidence: 36.82},
	})
	same(t, "the summary", state.Summary(priors()[1]), learn.Summary{
		Entry: "small", Calls: 37, FailureRate: 0, DefectRate: 0.0270268, Seconds: 2.72502,
		Estimate: learn.Estimate{Grades: 37, Quality: 0.647595, Uncertainty: 0.0721667, OutputTokens: 130},
		Tasks: []learn.TaskSummary{
			{Task: "write", Estimate: learn.Estimate{Grades: 12, Quality: 0.866667, Uncertainty: 0.0779864, OutputTokens: 130}},
			{Task: "math", Estimate: learn.Estimate{Grades: 13, Quality: 0.203274, Uncertainty: 0.0901224, OutputTokens: 30}},
			{Task: "agent", Estimate: learn.Estimate{Grades: 12, Quality: 0.866667, Uncertainty: 0.0779864, OutputTokens: 230}},
		},
	})
	same(t, "the grades of an entry that was reset", state.Summary(learn.Prior{Entry: "gone"}).Grades, 0)

	var odds []float64
	entries := tools()
	matcher := relevance.NewMatcher(entries, newEmbedder(t, t.TempDir()))
	for i, prompt := range []string{"Should I pack an umbrella for Oslo?", "Remind Ben of an invoice"} {
		chance, _ := matcher.Match(t.Context(), catalogue.Tool, prompt, relevance.MemoryOf(state)).Fit(&entries[i])
		odds = append(odds, math.Log(chance/(1-chance)))
	}
	same(t, "the log-odds that each tool fits", odds, []float64{6.27132, -0.121967})
}

func TestLearnedV1PredictsAsItDid(t *testing.T) {
	t.Run("exported", func(t *testing.T) {
		state := learn.NewState()
		must(t, state.UnmarshalBinary(sure(os.ReadFile(filepath.Join("testdata", "v1", exportedState)))(t)))
		wantLearnedV1(t, state)
	})
	for name, statement := range map[string]string{"from its checkpoint": "SELECT 1", "from its whole log": "DELETE FROM checkpoint"} {
		t.Run(name, func(t *testing.T) {
			location := restore(t, "v1").ledger(t)
			execute(t, location, statement)
			book := open(t, location)
			learner := sure(learning.Open(t.Context(), book))(t)
			wantLearnedV1(t, learner.State())
			same(t, "frozen", learner.Frozen(), false)
			again := learn.Outcome{Features: new(learn.Features), Prior: priors()[0], Graded: true, Score: 1, Observed: true, OutputTokens: 900}
			must(t, again.Features.UnmarshalBinary(sure(book.Request(t.Context(), "full", nil))(t).Features))
			same(t, "the grades that training knows already", sure(learner.Train(t.Context(), []learn.Outcome{again}))(t), 1)
			setting := func(of, choice, model string) habit.Setting {
				return habit.Setting{Of: of, For: choice, Key: "web", Client: "editor", Model: model}
			}
			same(t, "the habits of search", learner.Habits().Lessons(""), []habit.Lesson{
				{Setting: setting("docs/fts", "pointers", ""), Score: 0.75, Weight: 1}, {Setting: setting("docs/fts", "words", ""), Score: 0.75, Weight: 1},
				{Setting: setting("docs/fts", "pointers", "big"), Score: 0.75, Weight: 1}, {Setting: setting("docs/fts", "words", "big"), Score: 0.75, Weight: 1},
			})
		})
	}
}

func TestLedgerV1HasItsLog(t *testing.T) {
	book := open(t, restore(t, "v1").ledger(t))
	var log []string
	for _, o := range sure(book.Outcomes(t.Context(), 0))(t) {
		line := fmt.Sprint(o.Position, " ", o.Time.Sub(written()).Truncate(time.Second), " ", o.Type, " ", o.RequestID, " ", o.Source)
		if o.Score != nil {
			line += fmt.Sprint(" ", *o.Score)
		}
		log = append(log, strings.TrimSpace(line))
	}
	same(t, "the log", log, []string{
		"1 0s calls full", "2 0s hint search", "3 0s import", "4 1s train", "5 2s reset", "6 3s grade full judge 1", "7 4s freeze",
		"8 5s grade tool judge 1", "9 6s thaw", "10 7s grade full feedback 0.25", "11 8s grade tool feedback 1", "12 9s grade search feedback 0.75",
	})
	position, _, err := book.Checkpoint(t.Context())
	must(t, err)
	same(t, "the position of the checkpoint", position, 9)
}

func TestFeaturesV1HaveTheHashesOfToday(t *testing.T) {
	book := open(t, restore(t, "v1").ledger(t))
	stored := func(id string) []byte { return sure(book.Request(t.Context(), id, nil))(t).Features }
	var proof learn.Features
	must(t, proof.UnmarshalBinary(stored("full")))
	same(t, "task and difficulty", []any{proof.Task(), proof.Difficulty()}, []any{"math", 0.247987})

	const verdict = 8 // The bytes before the hashes. They are the built-in model's, which a release may retrain.
	seeking := relevance.Seeking(featuresOf(1), relevance.Keywords(catalogue.Tool, "Remind Ana of the invoices"))
	same(t, "the hashes of a prompt", sure(featuresOf(0).MarshalBinary())(t)[verdict:], stored("full")[verdict:])
	same(t, "the hashes of a request for a tool", sure(seeking.MarshalBinary())(t)[verdict:], stored("tool")[verdict:])

	method := habit.Setting{Of: "docs/fts", For: "words", Key: "web", Client: "editor", Model: "big"}
	delivery := method
	delivery.For = "pointers"
	same(t, "the trace of a search", sure(search.ReadTrace(stored("search")))(t), &search.Trace{Version: 1, Method: method, Delivery: delivery, Hinted: true})
}

func TestWhatANewerOsrLearnedIsRefused(t *testing.T) {
	// raised returns data with the version that follows a mark raised to 2.
	raised := func(data []byte, mark, one, two string) []byte {
		if !strings.Contains(string(data), mark+one) {
			t.Fatalf("there is no version after %q", mark)
		}
		return []byte(strings.Replace(string(data), mark+one, mark+two, 1))
	}
	ctx, s := t.Context(), restore(t, "v1")
	book := open(t, s.ledger(t))
	stored := func(id string) []byte { return sure(book.Request(ctx, id, nil))(t).Features }

	wantRefusal(t, learn.NewState().UnmarshalBinary(raised(sure(os.ReadFile(filepath.Join(s.dataDir, exportedState)))(t), "osr-learned\n", "\x01", "\x02")))
	wantRefusal(t, new(learn.Features).UnmarshalBinary(raised(stored("full"), "", "\x01", "\x02")))
	wantRefusal(t, new(learn.Features).UnmarshalBinary(raised(stored("tool"), "R", "\x01", "\x02")))
	_, err := search.ReadTrace(raised(stored("search"), `"version":`, "1", "2"))
	wantRefusal(t, err)

	position, checkpoint, err := book.Checkpoint(ctx)
	newer := raised(checkpoint, `"version":`, "1", "2")
	must(t, errors.Join(err, book.SaveCheckpoint(ctx, position+1, newer)))
	_, err = learning.Open(ctx, book)
	wantRefusal(t, err)
	_, checkpoint, err = book.Checkpoint(ctx)
	must(t, err)
	same(t, "the checkpoint", checkpoint, newer)
}

func TestLearnedV1LearnsOn(t *testing.T) {
	ctx, book := t.Context(), open(t, restore(t, "v1").ledger(t))
	learner := sure(learning.Open(ctx, book))(t)
	must(t, book.Record(ctx, &ledger.Request{ID: "new", Time: written(), Status: 200, Features: sure(featuresOf(0).MarshalBinary())(t)}))
	must(t, learner.Grade(ctx, "new", &priors()[1], learning.FromFeedback, 1))
	must(t, learner.Save(ctx))

	same(t, "the grades after a restart", sure(learning.Open(ctx, book))(t).State().Summary(priors()[1]).Grades, 38)
	s := sure(book.Summary(ctx, ledger.Filter{}))(t)
	same(t, "requests, and those graded", []int{s.Requests, s.Graded}, []int{6, 4})
}
