package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
)

// A trial is one load on one target, and its result.
type trial struct {
	load   load
	target *target
	result
}

// interleave gives the trials their rounds in turn, so that all meet the same state of the machine.
func (b *bench) interleave(ctx context.Context, trials ...*trial) error {
	for round := range b.rounds + 1 {
		for _, t := range trials {
			if round == 1 {
				t.result = result{} // The first round only warms up.
			}
			if err := t.load.put(ctx, t.target, b.round, &t.result); err != nil {
				return fmt.Errorf("%s: %w", t.target.name, err)
			}
		}
	}
	return nil
}

// compare measures osr beside the floor and the peers.
func (b *bench) compare(ctx context.Context) error {
	floor, err := startFloor(b.provider)
	if err != nil {
		return err
	}
	defer floor.stop()
	osr, err := b.startOSR(setup{})
	if err != nil {
		return err
	}
	defer osr.stop()
	time.Sleep(2 * time.Second) // For whatever it loads after it is ready.
	_, idle := osr.usage()
	fmt.Printf("osr was ready in %d ms, and idles in %d MB.\n", osr.ready.Milliseconds(), idle>>20)

	for _, load := range loads(b.connections) {
		if !strings.Contains(load.name, b.only) {
			continue
		}
		var trials []*trial
		for _, t := range append([]*target{b.provider, floor, osr}, b.peers...) {
			trials = append(trials, &trial{load: load, target: t})
		}
		if err := b.interleave(ctx, trials...); err != nil {
			return err
		}
		direct, floor := trials[0], trials[1]
		table := newTable(load.name, "CPU a request", "of the floor", "requests/s", "added p50", "added p99", "peak memory")
		for _, t := range trials[1:] {
			added := func(share float64) float64 { return (t.percentile(share) - direct.percentile(share)).Seconds() * 1e3 }
			fmt.Fprintf(table, "%s\t%.0f µs\t%.2f\t%.0f\t%.2f ms\t%.2f ms\t%d MB\t\n",
				t.target.name, t.cpuEach()*1e6, t.cpuEach()/floor.cpuEach(), t.rate(), added(0.5), added(0.99), t.memory>>20)
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func newTable(title string, columns ...string) *tabwriter.Writer {
	fmt.Printf("\n%s\n", title)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\t%s\t\n", strings.Join(columns, "\t"))
	return table
}
