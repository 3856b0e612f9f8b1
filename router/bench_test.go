package router_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/router"
	"osr/router/learn"
)

// benchPrompts returns different prompts of 1 KB. Were there only one, its weights would stay in the CPU's cache.
func benchPrompts(n int) [][]learn.Message {
	random := rand.New(rand.NewPCG(1, 2))
	common := strings.Fields("the of and to in is that for it with as on be at by this from or a we explain function total 12 350")
	rare := rand.NewZipf(random, 1.1, 20, 20_000)
	prompts := make([][]learn.Message, n)
	for i := range prompts {
		var text strings.Builder
		for text.Len() < 1024 {
			text.WriteString(common[random.IntN(len(common))] + " ")
			for letters := (rare.Uint64() + 1) * 2654435761 % 3e9; letters > 0; letters /= 26 {
				text.WriteByte('a' + byte(letters%26))
			}
			text.WriteString([]string{". ", ", ", " ", " ", " ", " ", " "}[random.IntN(7)])
		}
		prompts[i] = []learn.Message{{Role: "user", Text: text.String()[:1024]}}
	}
	return prompts
}

// BenchmarkDecision times a whole decision over 20 entries: reading a prompt of 1 KB, predicting, scoring and ranking.
func BenchmarkDecision(b *testing.B) {
	entries := make([]catalogue.Entry, 20)
	for i := range entries {
		rank := float64(i * 7 % len(entries))
		entries[i] = catalogue.Entry{
			ID: fmt.Sprint("model-", i), Kind: catalogue.Model, Quality: 0.55 + rank/50, Latency: time.Second,
			Price: catalogue.Price{Rates: catalogue.Rates{Input: 0.1 + rank/4, Output: 0.4 + rank}},
		}
	}
	r, prompts := router.New(entries, nil), benchPrompts(1000)

	for _, outcomes := range []int{0, 50_000} {
		state, random := learn.NewState(), rand.New(rand.NewPCG(3, 4))
		for i := range outcomes {
			state.Learn(learn.Outcome{
				Features: learn.Read(prompts[i%len(prompts)], false), Prior: router.Prior(&entries[random.IntN(len(entries))]),
				Time: time.Unix(int64(i), 0), Graded: true, Score: random.Float64(),
				Observed: true, OutputTokens: 1 + random.IntN(800), Latency: time.Second,
			})
		}
		b.Run(fmt.Sprint("outcomes=", outcomes), func(b *testing.B) {
			b.ReportAllocs()
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				began := time.Now()
				request := router.Request{
					Kind: catalogue.Model, Features: learn.Read(prompts[i%len(prompts)], false), Size: router.Size{Input: 256},
				}
				if r.Route(&request, state).Entry() == nil {
					b.Fatal("no entry was chosen")
				}
				times = append(times, time.Since(began))
			}
			// Unlike the mean, the median leaves out time that went to other processes.
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "median-ns/op")
		})
	}
}
