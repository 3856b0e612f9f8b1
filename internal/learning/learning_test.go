package learning_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"osr/internal/learning"
	"osr/internal/ledgertest"
	"osr/ledger"
	"osr/router/learn"
)

func prior(entry string) learn.Prior { return learn.Prior{Entry: entry, Quality: 0.5} }

func features() *learn.Features {
	return learn.Read([]learn.Message{{Role: "user", Text: "Write a function that sorts a list."}}, false)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newLedger returns a ledger with the requests a1, a2 and b1, which the entries a and b answered.
func newLedger(t *testing.T) *ledger.Ledger {
	t.Helper()
	book, err := ledger.Open(t.Context(), ledgertest.New(t))
	must(t, err)
	t.Cleanup(func() { must(t, book.Close()) })
	stored, err := features().MarshalBinary()
	must(t, err)
	for _, id := range []string{"a1", "a2", "b1"} {
		must(t, book.Record(t.Context(), &ledger.Request{ID: id, Time: time.Now(), Entry: id[:1], Features: stored}))
	}
	return book
}

func open(t *testing.T, book *ledger.Ledger) *learning.Learner {
	t.Helper()
	learner, err := learning.Open(t.Context(), book)
	must(t, err)
	return learner
}

// do takes one step of a story. "a1+" is good feedback on a1, "a1-" bad, and "judge:a1+" a judge's grade.
func do(t *testing.T, book *ledger.Ledger, l *learning.Learner, step string) {
	t.Helper()
	ctx, good := t.Context(), learn.Outcome{Features: features(), Prior: prior("a"), Graded: true, Score: 1}
	switch verb, object, _ := strings.Cut(step, ":"); verb {
	case "freeze", "thaw":
		must(t, l.SetFrozen(ctx, verb == "freeze"))
	case "reset":
		must(t, l.Reset(ctx, object))
	case "train":
		_, err := l.Train(ctx, []learn.Outcome{good})
		must(t, err)
	case "import":
		state := learn.NewState()
		state.Learn(good)
		must(t, l.Import(ctx, state))
	case "call":
		item, err := learning.Calls("a1", time.Now(), []learn.Outcome{{Prior: prior("a"), Observed: true, OutputTokens: 50}})
		must(t, err)
		must(t, book.Append(ctx, item))
		must(t, l.Sync(ctx))
	default:
		source := learning.FromFeedback
		if verb == "judge" {
			source, step = learning.FromJudge, object
		}
		must(t, l.Grade(ctx, step[:2], new(prior(step[:1])), source, map[byte]float64{'+': 1, '-': 0}[step[2]]))
	}
}

func TestStories(t *testing.T) {
	// known is what is known of the two entries.
	type known struct {
		GradesOfA, GradesOfB, CallsOfA int64
		LeanOfA                        int // Whether its quality is above its prior, 1, or below, -1.
		Frozen                         bool
	}
	for story, want := range map[string]known{
		"call a1+ a2+ b1-":                  {GradesOfA: 2, GradesOfB: 1, CallsOfA: 1, LeanOfA: 1},
		"a1+ a1+ a1-":                       {GradesOfA: 1, LeanOfA: -1},
		"judge:a1+ a1-":                     {GradesOfA: 1, LeanOfA: -1},
		"a1- judge:a1+":                     {GradesOfA: 1, LeanOfA: -1},
		"a1+ freeze call a1- a2- b1-":       {GradesOfA: 1, LeanOfA: 1, Frozen: true},
		"freeze train":                      {GradesOfA: 1, LeanOfA: 1, Frozen: true},
		"freeze freeze a1+ thaw a2-":        {GradesOfA: 1, LeanOfA: -1},
		"freeze a1+ thaw a1-":               {GradesOfA: 1, LeanOfA: -1},
		"a1+ freeze a1- thaw a1-":           {GradesOfA: 1, LeanOfA: -1},
		"call a1+ b1+ reset":                {},
		"a1+ b1+ reset:a b1-":               {GradesOfB: 1},
		"a1+ reset a2- a1-":                 {GradesOfA: 2, LeanOfA: -1},
		"a1+ reset:a reset:b a2- a1-":       {GradesOfA: 2, LeanOfA: -1},
		"a1+ freeze reset a2+ thaw a1- a2-": {GradesOfA: 2, LeanOfA: -1},
		"a1- b1- import":                    {GradesOfA: 1, LeanOfA: 1},
		"a1- import a1+":                    {GradesOfA: 2, LeanOfA: 1},
	} {
		for _, restarts := range []bool{false, true} {
			t.Run(story+map[bool]string{true: ", restarting at each step"}[restarts], func(t *testing.T) {
				book := newLedger(t)
				learner, follower := open(t, book), open(t, book)
				for step := range strings.FieldsSeq(story) {
					if do(t, book, learner, step); restarts {
						must(t, learner.Save(t.Context()))
						learner = open(t, book)
					}
				}
				must(t, follower.Sync(t.Context()))

				quality := learner.State().Summary(prior("a")).Quality
				for who, l := range map[string]*learning.Learner{"the learner": learner, "another process": follower, "the next after a crash": open(t, book)} {
					a, b := l.State().Summary(prior("a")), l.State().Summary(prior("b"))
					got := known{a.Grades, b.Grades, a.Calls, int(max(-1, min(1, math.Round(100*(a.Quality-0.5))))), l.Frozen()}
					if got != want || math.Abs(a.Quality-quality) > 1e-4 {
						t.Errorf("%s knows %+v and a quality of %v, want %+v and %v", who, got, a.Quality, want, quality)
					}
				}
			})
		}
	}
}

func TestWhatANewerOsrWroteIsRefused(t *testing.T) {
	checkpointed, logged := newLedger(t), newLedger(t)
	must(t, checkpointed.SaveCheckpoint(t.Context(), 1, []byte(`{"habits": "another shape", "version": 2}`)))
	must(t, logged.Append(t.Context(), ledger.Outcome{Time: time.Now(), Type: "from-the-future"}))
	for _, book := range []*ledger.Ledger{checkpointed, logged} {
		if _, err := learning.Open(t.Context(), book); err == nil || !strings.Contains(err.Error(), "upgrade osr") {
			t.Errorf("the error is %v, want advice to upgrade", err)
		}
	}
}
