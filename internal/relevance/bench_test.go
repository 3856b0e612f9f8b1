package relevance_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/internal/embed"
	"osr/internal/relevance"
	"osr/router"
	"osr/router/learn"
)

// about returns a text of 30 words and its vector. Both are partly of their subject, and partly at random.
func about(subject int, random *rand.Rand) (string, []float32) {
	own, frequency := rand.New(rand.NewPCG(uint64(subject), 0)), rand.NewZipf(random, 1.1, 2, 20_000)
	var text strings.Builder
	for range 10 {
		fmt.Fprintf(&text, "topic%ds word%d word%ding ", subject*7+random.IntN(30), frequency.Uint64(), frequency.Uint64())
	}
	vector := make([]float32, 384)
	for i := range vector {
		vector[i] = float32(own.NormFloat64() + random.NormFloat64())
	}
	embed.Normalize(vector)
	return text.String(), vector
}

// BenchmarkChoiceAmong1000 times all but the prompt's embedding: reading it, matching, the rules, scoring and ranking.
func BenchmarkChoiceAmong1000(b *testing.B) {
	random, entries := rand.New(rand.NewPCG(1, 2)), make([]catalogue.Entry, 1000)
	var tools []*catalogue.Entry
	var vectors [][]float32
	for i := range entries {
		text, vector := about(i, random)
		entries[i] = catalogue.Entry{ID: fmt.Sprint("tool-", i), Kind: catalogue.Tool, Description: text, Latency: time.Second}
		tools, vectors = append(tools, &entries[i]), append(vectors, vector)
	}
	match, r := relevance.WithVectors(tools, vectors), router.New(entries, nil)

	for _, rows := range []int{0, 2000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			state := learn.NewState()
			var lessons []relevance.Lesson
			for i := range rows {
				text, vector := about(i%len(tools), random)
				fits := map[string]bool{relevance.Nothing: false, tools[i%len(tools)].ID: true}
				lessons = append(lessons, relevance.Lesson{Prompt: match(text, vector, relevance.MemoryOf(state)).Prompt, Fits: fits})
			}
			relevance.MemoryOf(state).Learn(lessons...)

			var times []time.Duration
			for b.Loop() {
				text, vector := about(random.IntN(len(tools)), random)
				began := time.Now()
				m := match(text, vector, relevance.MemoryOf(state))
				features := relevance.Seeking(learn.Read([]learn.Message{{Role: "user", Text: text}}, false), m.Prompt.Keywords())
				if r.Route(&router.Request{Kind: catalogue.Tool, Features: features, Fit: m.Fit}, state).Entry() == nil {
					b.Fatal("no tool was chosen")
				}
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "median-ns/op")
		})
	}
}
