package main

import (
	"context"
	"fmt"
)

// growth measures osr at some work, and at ten times that.
func (b *bench) growth(ctx context.Context) error {
	type size struct {
		setup setup
		body  int
	}
	for _, g := range []struct {
		name       string
		less, more size
	}{
		{"a body of new text: 100 KB, 1 MB", size{body: 100_000}, size{body: 1_000_000}},
		{"the catalogue: 100 models, 1,000", size{setup{models: 100}, 1000}, size{setup{models: 1000}, 1000}},
		{"the ledger: 100,000 requests, 1,000,000", size{setup{rows: 100_000}, 1000}, size{setup{rows: 1_000_000}, 1000}},
	} {
		var trials []*trial
		var err error
		for _, s := range []size{g.less, g.more} {
			var osr *target
			if osr, err = b.startOSR(s.setup); err != nil {
				break
			}
			trials = append(trials, &trial{load: load{connections: b.connections, body: request("", "", s.body), end: plainEnd}, target: osr})
		}
		if err == nil {
			err = b.interleave(ctx, trials...)
		}
		for _, t := range trials {
			t.target.stop()
		}
		if err != nil {
			return err
		}

		less, more := trials[0], trials[1]
		table := newTable(g.name, "CPU a request", "peak memory", "ready")
		for i, t := range trials {
			fmt.Fprintf(table, "%s\t%.0f µs\t%d MB\t%d ms\t\n", []string{"once", "ten times"}[i], t.cpuEach()*1e6, t.memory>>20, t.target.ready.Milliseconds())
		}
		fmt.Fprintf(table, "ratio\t%.2f\t%.2f\t%.2f\t\n",
			more.cpuEach()/less.cpuEach(), float64(more.memory)/float64(less.memory), more.target.ready.Seconds()/less.target.ready.Seconds())
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
