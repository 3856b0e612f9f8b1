package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"osr/catalogue"
	"osr/ledger"
)

const replicaCount = 3

// replicas measures three gateways on one database, and then the database under three ledgers alone,
// which leaves it more of the machine.
func (b *bench) replicas(ctx context.Context) error {
	if err := checkLoopback(b.database); err != nil {
		return fmt.Errorf("-database: %w", err)
	}
	var books []*ledger.Ledger
	all := &target{name: "replicas"}
	for range replicaCount {
		book, err := ledger.Open(ctx, b.database)
		if err != nil {
			return err
		}
		defer book.Close()
		books = append(books, book)
	}
	if empty, err := books[0].IsEmpty(ctx); err != nil || !empty {
		return errors.Join(err, errors.New("-database has to be empty, since it gets made-up requests"))
	}
	var running []*target
	stop := sync.OnceFunc(func() {
		for _, osr := range running {
			osr.stop()
		}
	})
	defer stop()
	for range replicaCount {
		osr, err := b.startOSR(setup{database: b.database})
		if err != nil {
			return err
		}
		running = append(running, osr)
		all.urls = append(all.urls, osr.urls...)
		all.pids = append(all.pids, osr.pids...)
	}

	plenty := ledger.Budgets{Total: new(catalogue.USD(1e6))}
	table := newTable("three replicas, 1 KB", "requests/s", "p50", "p99", "osr's CPU", "the database's")
	for _, key := range []struct {
		name  string
		terms ledger.Terms
	}{{"a plain key", ledger.Terms{}}, {"a budget and rates", ledger.Terms{Budgets: plenty, RequestsPerMinute: 1e7, TokensPerMinute: 1e9}}} {
		secret, err := books[0].CreateKey(ctx, key.name, key.terms)
		if err != nil {
			return err
		}
		all.headers = []string{"Authorization:Bearer " + secret}
		t, before := &trial{load: loads(b.connections)[0], target: all}, postgresCPU()
		if err := t.load.put(ctx, all, time.Duration(b.rounds)*b.round, &t.result); err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.0f\t%.1f ms\t%.1f ms\t%.0f µs\t%d µs\t\n", key.name, t.rate(), t.percentile(0.5).Seconds()*1e3, t.percentile(0.99).Seconds()*1e3,
			t.cpuEach()*1e6, (postgresCPU()-before).Microseconds()/int64(len(t.latencies)))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	stop()
	return b.ledgersAlone(ctx, books, plenty)
}

func (b *bench) ledgersAlone(ctx context.Context, books []*ledger.Ledger, budgets ledger.Budgets) error {
	original, err := anyRequest(ctx, books[0])
	if err != nil {
		return err
	}
	table := newTable("three ledgers alone", "requests/s")
	for _, work := range []struct {
		name  string
		holds bool
	}{{"a row", false}, {"a hold and a row", true}} {
		var done atomic.Int64
		began := time.Now()
		err := inParallel(replicaCount*b.connections, func(i int) (err error) {
			for book := books[i%replicaCount]; err == nil && time.Since(began) < time.Duration(b.rounds)*b.round; done.Add(1) {
				r := original.again()
				if work.holds {
					err = book.Reserve(ctx, r, r.Cost, budgets)
				}
				err = errors.Join(err, book.Record(ctx, r, original.outcome(r)))
			}
			return err
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.0f\t\n", work.name, float64(done.Load())/time.Since(began).Seconds())
	}
	return table.Flush()
}

// postgresCPU adds up the CPU time of this machine's PostgreSQL processes.
func postgresCPU() (cpu time.Duration) {
	names, _ := filepath.Glob("/proc/[0-9]*/comm") // The pattern is valid.
	for _, file := range names {
		if name, _ := os.ReadFile(file); strings.TrimSpace(string(name)) == "postgres" { // A process may have gone.
			cpu += ownCPU(filepath.Dir(file))
		}
	}
	return cpu
}
