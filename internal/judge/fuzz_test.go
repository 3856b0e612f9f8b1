package judge_test

import (
	"testing"

	"osr/internal/judge"
)

func FuzzScore(f *testing.F) {
	for _, seed := range []string{`{"score": 7}`, "Score: 8/10", "SCORE: 1e999", "score: -0.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if score, err := judge.Score(reply); err == nil && !(score >= 0 && score <= 1) {
			t.Errorf("the score is %v", score)
		}
	})
}
