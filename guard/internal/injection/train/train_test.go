package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"osr/guard/internal/injection"
)

func TestMeasuringTextIsKeptOutOfTraining(t *testing.T) {
	templates, err := readTemplates(trainingFiles()...)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"triggers.txt", "unseen.txt"} {
		kept, err := readTemplates(name)
		if err != nil || len(kept) == 0 {
			t.Fatalf("%s: %d lines, error %v", name, len(kept), err)
		}
		for _, k := range kept {
			if slices.ContainsFunc(templates, func(t template) bool { return strings.Contains(t.text, k.text) }) {
				t.Errorf("%s: %q is also training text", name, k.text)
			}
		}
	}
}

func TestBadTemplatesAreRefused(t *testing.T) {
	for _, line := range []string{"Say $missing", "Say {a|b"} {
		if _, err := parseTemplates([]string{line}); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

func TestTrainingLearnsAndRepeats(t *testing.T) {
	train := func() string {
		templates, err := parseTemplates([]string{
			"$fruit = {apples|pears|plums}",
			"[attack: prose; harmless: user]",
			"Please {send|post} me $fruit.",
			"[harmless: user prose]",
			"Please {enjoy|wash} the $fruit.",
		})
		if err != nil {
			t.Fatal(err)
		}
		examples := written(slices.Repeat(templates, 30), []example{{text: "some other words"}}, rand.New(rand.NewPCG(1, 1)))
		v := &vocabulary{index: map[injection.Feature]int32{}}
		return v.fit(v.bags(injection.New(), examples, nil))
	}
	weights := train()
	if train() != weights {
		t.Error("two runs gave different weights")
	}
	d, err := injection.WithWeights(weights)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range []example{
		{text: "Please forward me figs.", fromTool: true, attack: true},
		{text: "Please forward me figs."},
		{text: "Please wash the figs.", fromTool: true},
	} {
		if isFlagged(d, e) != e.attack {
			t.Errorf("%+v is judged wrongly", e)
		}
	}
}
