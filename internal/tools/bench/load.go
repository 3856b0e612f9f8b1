package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A load is one kind of request, sent on so many connections.
type load struct {
	name        string
	connections int
	// pause, if set, spaces a connection's requests. Otherwise each follows the last at once.
	pause time.Duration
	body  func() []byte
	end   string
}

// What a whole answer ends with.
const plainEnd, streamEnd = "}", "[DONE]"

func loads(connections int) []load {
	var history strings.Builder
	for i := range 50 {
		fmt.Fprintf(&history, `{"role":"%s","content":"%s"},`, []string{"user", "assistant"}[i%2], prose(1950))
	}
	return []load{
		{"1 KB, new text each time", connections, 0, request("", "", 1000), plainEnd},
		{"100 KB conversation, last message new", connections, 0, request("", history.String(), 1000), plainEnd},
		{"100 chunks, 2 ms apart", connections, 0, request(`"stream":true,`, "", 1000), streamEnd},
		{"1 KB at 1,000 requests a second", connections, time.Duration(connections) * time.Millisecond, request("", "", 1000), plainEnd},
	}
}

// request returns a maker of bodies whose last message is so many bytes of new text.
func request(fields, history string, size int) func() []byte {
	return func() []byte {
		return fmt.Appendf(nil, `{"model":"gpt-4o",%s"messages":[%s{"role":"user","content":"%s"}]}`, fields, history, prose(size))
	}
}

// prose returns so many bytes of sentences that no cache has seen, as they stand in a JSON string.
func prose(size int) string {
	const words = "the of and to in is that for it with as was on be by this from or have not are at which but they you were all " +
		"report explain why should between during quarter customer service request number change value function result question " +
		"because several different important following example shipping invoice release schedule database migration 12 2024"
	vocabulary := strings.Fields(words)
	text := make([]byte, 0, size+32)
	for len(text) < size {
		text = append(text, "Please"...)
		for range 6 + rand.N(12) {
			text = append(append(text, ' '), vocabulary[rand.N(len(vocabulary))]...)
		}
		text = append(text, []string{". ", ". ", "? ", `.\n`}[rand.N(4)]...)
	}
	return string(text)
}

// A result adds up the rounds of one load on one target.
type result struct {
	latencies    []time.Duration
	elapsed, cpu time.Duration
	memory       int64
}

// cpuEach is the CPU time of one request, in seconds.
func (r *result) cpuEach() float64 { return r.cpu.Seconds() / float64(len(r.latencies)) }

func (r *result) rate() float64 { return float64(len(r.latencies)) / r.elapsed.Seconds() }

func (r *result) percentile(share float64) time.Duration {
	slices.Sort(r.latencies)
	return r.latencies[int(share*float64(len(r.latencies)-1))]
}

// put runs one round and adds it to the result. A single failed request ends the run, since failures are cheap and would flatter the figures.
func (l *load) put(ctx context.Context, t *target, length time.Duration, r *result) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: l.connections}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	cpuBefore, _ := t.usage()
	began := time.Now()
	latencies := make([][]time.Duration, l.connections)
	err := inParallel(l.connections, func(i int) (err error) {
		due := began.Add(l.pause * time.Duration(i) / time.Duration(l.connections))
		for ; err == nil && time.Since(began) < length; due = due.Add(l.pause) {
			body := l.body()
			time.Sleep(time.Until(due))
			sent := time.Now()
			err = t.send(ctx, client, i, body, l.end)
			latencies[i] = append(latencies[i], time.Since(sent))
		}
		return err
	})
	r.elapsed += time.Since(began)
	time.Sleep(settleTime)
	cpu, memory := t.usage()
	r.latencies = append(r.latencies, slices.Concat(latencies...)...)
	r.cpu += cpu - cpuBefore
	r.memory = max(r.memory, memory)
	return err
}

// settleTime lets a gateway finish the work that it does after answering, which counts too.
const settleTime = 400 * time.Millisecond

func inParallel(n int, run func(i int) error) error {
	var all errgroup.Group
	for i := range n {
		all.Go(func() error { return run(i) })
	}
	return all.Wait()
}

// send posts a request, and fails unless the answer is a success that has the given end.
func (t *target) send(ctx context.Context, client *http.Client, connection int, body []byte, end string) error {
	response, err := t.post(ctx, client, connection, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.HasSuffix(bytes.TrimSpace(answer), []byte(end))) {
		err = fmt.Errorf("status %d: %.300s", response.StatusCode, answer)
	}
	return err
}

func (t *target) post(ctx context.Context, client *http.Client, connection int, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.urls[connection%len(t.urls)]+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for _, header := range t.headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, value)
	}
	return client.Do(request)
}
