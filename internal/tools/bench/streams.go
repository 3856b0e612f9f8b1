package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// streams measures the memory of many streams that are open at once, each getting a chunk every two seconds.
func (b *bench) streams(ctx context.Context) error {
	const count, held = 5000, 20 * time.Second
	osr, err := b.startOSR(setup{})
	if err != nil {
		return err
	}
	defer osr.stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var opened sync.WaitGroup
	opened.Add(count)
	go func() {
		opened.Wait()
		time.Sleep(held)
		cancel()
	}()
	body, opening := request(`"stream":true,`+slowly, "", 1000), make(chan struct{}, b.connections)
	err = inParallel(count, func(i int) error {
		opening <- struct{}{}
		response, err := osr.post(ctx, http.DefaultClient, i, body())
		<-opening
		opened.Done()
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); ctx.Err() == nil {
			return errors.Join(err, errors.New("a stream ended early"))
		}
		return nil
	})
	if err == nil {
		_, peak := osr.usage()
		fmt.Printf("%d streams were open for %v, in %d MB at the most.\n", count, held, peak>>20)
	}
	return err
}

// soak keeps up a mixed load in which half of the streams are aborted. It fails if the
// heap or the goroutines are more at the end than in the middle, by when the caches are full.
func (b *bench) soak(ctx context.Context) error {
	const periods = 15
	osr, err := b.startOSR(setup{})
	if err != nil {
		return err
	}
	defer osr.stop()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: b.connections}}
	var requests, aborted atomic.Int64
	var heaps, goroutines []float64
	fmt.Println("minute  requests  aborted  live heap  goroutines")
	for began := time.Now(); len(heaps) < periods; {
		until := time.Now().Add(b.soakFor / periods)
		err := inParallel(b.connections, func(int) (err error) {
			for ; err == nil && time.Now().Before(until); requests.Add(1) {
				err = soakOnce(ctx, client, osr, &aborted)
			}
			return err
		})
		client.CloseIdleConnections()
		time.Sleep(settleTime)
		metrics, scrapeErr := scrape(ctx, osr)
		if err = errors.Join(err, scrapeErr); err != nil {
			return err
		}
		// Each idle connection to the provider has two goroutines, and how many are idle is chance.
		heaps = append(heaps, metrics["go_gc_heap_live_bytes"])
		goroutines = append(goroutines, metrics["go_goroutines"])
		fmt.Printf("%6.1f  %8d  %7d  %6.1f MB  %10.0f\n", time.Since(began).Minutes(), requests.Load(), aborted.Load(), last(heaps)/(1<<20), last(goroutines))
	}
	middle := func(values []float64) float64 { return slices.Max(values[periods/3 : 2*periods/3]) }
	if last(heaps) == 0 || last(heaps) > 1.1*middle(heaps) || last(goroutines) > middle(goroutines)+2*float64(b.connections) {
		return errors.New("the heap or the goroutines have grown")
	}
	return nil
}

func last(values []float64) float64 { return values[len(values)-1] }

func soakOnce(ctx context.Context, client *http.Client, osr *target, aborted *atomic.Int64) error {
	if rand.N(3) > 0 {
		return osr.send(ctx, client, 0, request("", "", 1000)(), plainEnd)
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	if rand.N(2) == 0 {
		defer time.AfterFunc(rand.N(150*time.Millisecond), cancel).Stop() // Before, at or after the first chunk.
	}
	defer cancel()
	err := osr.send(limited, client, 0, request(`"stream":true,`, "", 1000)(), streamEnd)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		aborted.Add(1)
		return nil
	}
	return err
}

// scrape returns the metrics that have no labels.
func scrape(ctx context.Context, osr *target) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(osr.urls[0], "v1")+"metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	metrics := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		metrics[name], _ = strconv.ParseFloat(value, 64) // A comment counts as 0.
	}
	return metrics, err
}
