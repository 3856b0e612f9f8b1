//go:build unix

package server_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

// BenchmarkDashboard loads each page from a ledger of a million requests, and compares the proxy with
// one on an empty ledger. Filling it takes minutes and 750 MB; OSR_BENCH_DIR names a folder to keep it in.
func BenchmarkDashboard(b *testing.B) {
	provider := gt.NewProvider(b, gt.Answers("ok"))
	empty := gt.Start(b, twoModels+staysHome, provider, provider)
	full := gt.Start(b, twoModels+staysHome+"data_dir: "+gt.Quote(cmp.Or(os.Getenv("OSR_BENCH_DIR"), b.TempDir())), provider, provider)
	fill(b, full, 1_000_000)

	pages := []struct{ name, path string }{
		{"overview", "/"}, {"overview of a day", "/?period=24h"}, {"overview of all", "/?period=all"},
		{"requests", "/requests?period=all"}, {"rare match", "/requests?period=all&tag=rare"},
		{"no match", "/requests?period=all&entry=entry-1&personal_data=on_prem"}, {"request", "/requests/req_0500000"},
		{"catalogue", "/catalogue?period=all"}, {"rules", "/rules?period=all"}, {"playground", "/playground"}, {"rankings", "/v1/rankings"},
	}
	load := func(b *testing.B, path string) {
		if reply := full.Do(http.MethodGet, path, ""); reply.Status != http.StatusOK {
			b.Errorf("%s: status %d", path, reply.Status)
		}
	}
	for _, page := range pages {
		b.Run(page.name, func(b *testing.B) {
			began := processorTime(b)
			for b.Loop() {
				load(b, page.path)
			}
			b.ReportMetric((processorTime(b)-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}

	b.Run("proxy", func(b *testing.B) {
		var onEmpty, onFull, browsed []time.Duration
		for i := 0; b.Loop(); i++ {
			onEmpty, onFull = append(onEmpty, timeChats(b, empty, 100)...), append(onFull, timeChats(b, full, 100)...)
			loaded := make(chan struct{})
			go func() {
				defer close(loaded)
				load(b, pages[i%len(pages)].path)
			}()
			for loading := true; loading; {
				browsed = append(browsed, timeChats(b, full, 1)...)
				select {
				case <-loaded:
					loading = false
				default:
				}
			}
		}
		b.ReportMetric(median(onFull)/median(onEmpty), "full/empty")
		b.ReportMetric(median(browsed)/median(onEmpty), "browsed/empty")
	})
}

// fill spreads requests over 90 days, 12 entries, 20 keys and 100 tags, and grades one in a hundred.
func fill(b *testing.B, g *gt.Gateway, n int) {
	const atOnce = 2000
	plain, personal := g.Row(g.Chat(gt.Prompt("auto", "Hello"))), g.Row(g.Chat(gt.Prompt("auto", card)))
	held, err := g.Ledger.Summary(b.Context(), ledger.Filter{})
	gt.Must(b, err)
	start, gap := time.Now().AddDate(0, 0, -90), 90*24*time.Hour/time.Duration(n)
	for first := held.Requests / atOnce * atOnce; first < n; first += atOnce {
		var all sync.WaitGroup
		for i := first; i < first+atOnce; i++ {
			row := *personal
			if rand.N(10) > 0 {
				row = *plain
				row.Entry = fmt.Sprint("entry-", rand.N(11))
			}
			row.ID, row.Time, row.CompletionID = fmt.Sprintf("req_%07d", i), start.Add(time.Duration(i)*gap), ""
			if row.Key, row.Tag = fmt.Sprint("key-", rand.N(20)), fmt.Sprint("tag-", rand.N(100)); i == 7 {
				row.Tag = "rare"
			}
			var grades []ledger.Outcome
			if i%100 == 0 {
				grades = []ledger.Outcome{{Time: row.Time, Type: ledger.Grade, RequestID: row.ID, Score: new(rand.Float64()), Data: []byte("[]")}}
			}
			all.Go(func() {
				if err := g.Ledger.Record(b.Context(), &row, grades...); err != nil {
					b.Error(err)
				}
			})
		}
		all.Wait()
	}
	gt.Must(b, g.Ledger.Tend(b.Context(), 0))
}

func timeChats(b *testing.B, g *gt.Gateway, n int) (times []time.Duration) {
	for range n {
		began := time.Now()
		if reply := g.Chat(gt.Prompt("auto", "Hello")); reply.Status != http.StatusOK {
			b.Fatal(reply.Body)
		}
		times = append(times, time.Since(began))
	}
	return times
}

func median(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2])
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	gt.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
