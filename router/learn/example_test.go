package learn_test

import (
	"fmt"
	"time"

	"osr/router/learn"
)

func Example() {
	features := learn.Read([]learn.Message{{Role: "user", Text: "Write a function that merges two sorted lists."}}, false)
	priors := []learn.Prior{{Entry: "big", Quality: 0.9}, {Entry: "small", Quality: 0.6}}
	state := learn.NewState()
	better := func() string {
		predictions := make([]learn.Prediction, len(priors))
		if state.Predict(features, priors, predictions); predictions[0].Quality > predictions[1].Quality {
			return "big"
		}
		return "small"
	}
	fmt.Println("the catalogue says", better())

	for i := range 20 {
		at := time.Unix(int64(i), 0)
		state.Learn(
			learn.Outcome{Features: features, Prior: priors[0], Time: at, Graded: true, Score: 0},
			learn.Outcome{Features: features, Prior: priors[1], Time: at, Graded: true, Score: 1},
		)
	}
	fmt.Println("the grades say", better())
	// Output:
	// the catalogue says big
	// the grades say small
}
