// Command bench measures osr beside a bare proxy, and beside any other gateway, in one
// interleaved run on loopback. It reads CPU time and memory from /proc, so it needs Linux.
// See docs/speed.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

type options struct {
	osr, provider, only string
	rounds, connections int
	round               time.Duration
	peers               []*target
}

func main() {
	var o options
	flag.StringVar(&o.osr, "osr", "", "the osr `binary` to measure")
	flag.StringVar(&o.provider, "provider", "127.0.0.1:0", "the mock provider's `address`; fix it to point peers at it")
	flag.StringVar(&o.only, "only", "", "run only the loads whose name holds this `text`")
	flag.IntVar(&o.rounds, "rounds", 5, "how often each gateway gets each load")
	flag.IntVar(&o.connections, "connections", 32, "requests in flight")
	flag.DurationVar(&o.round, "round", 2*time.Second, "the length of a round")
	flag.Func("peer", "another gateway on loopback, as `NAME,PID,URL[,HEADER:VALUE...]`", func(text string) error {
		peer, err := parsePeer(text)
		o.peers = append(o.peers, peer)
		return err
	})
	floor := flag.String("floor", "", "serve as the bare proxy in front of this `URL`; the command starts itself so")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	switch {
	case *floor != "":
		err = serveFloor(ctx, *floor)
	case o.osr == "":
		err = errors.New("give the binary with -osr; build it with go build ./cmd/osr")
	default:
		err = run(ctx, o)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
}

func parsePeer(text string) (*target, error) {
	parts := strings.Split(text, ",")
	if len(parts) < 3 {
		return nil, errors.New("write NAME,PID,URL")
	}
	pid, pidErr := strconv.Atoi(parts[1])
	address, err := url.Parse(parts[2])
	if err = errors.Join(pidErr, err); err == nil && !net.ParseIP(address.Hostname()).IsLoopback() {
		err = errors.New("a peer has to listen on a loopback address, such as 127.0.0.1")
	}
	return &target{name: parts[0], pid: pid, url: parts[2], headers: parts[3:]}, err
}

func run(ctx context.Context, o options) error {
	direct, stopProvider, err := startProvider(o.provider)
	if err != nil {
		return err
	}
	defer stopProvider()
	floor, stopFloor, err := startFloor(direct.url)
	if err != nil {
		return err
	}
	defer stopFloor()
	began := time.Now()
	osr, stopOSR, err := startOSR(o.osr, direct.url)
	if err != nil {
		return err
	}
	defer stopOSR()
	ready := time.Since(began)
	_, idle := usageOf(osr.pid)
	fmt.Printf("osr was ready in %d ms, in %d MB.\n", ready.Milliseconds(), idle>>20)

	targets := append([]*target{direct, floor, osr}, o.peers...)
	for _, load := range loads(o.connections) {
		if !strings.Contains(load.name, o.only) {
			continue
		}
		results := make([]result, len(targets))
		for round := range o.rounds + 1 {
			for i, t := range targets {
				if round == 1 {
					results[i] = result{} // The first round only warms up.
				}
				if err := load.put(ctx, t, o.round, &results[i]); err != nil {
					return fmt.Errorf("%s: %w", t.name, err)
				}
			}
		}
		if err := report(load.name, targets, results); err != nil {
			return err
		}
	}
	return nil
}

// report prints a load's results. The first target is the provider itself, and the second the floor.
func report(name string, targets []*target, results []result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Printf("\n%s\n", name)
	fmt.Fprintln(table, "\tCPU a request\tof the floor\trequests/s\tadded p50\tadded p99\tpeak memory\t")
	direct, floor := &results[0], &results[1]
	for i := 1; i < len(targets); i++ {
		r := &results[i]
		added := func(share float64) float64 { return (r.percentile(share) - direct.percentile(share)).Seconds() * 1e3 }
		fmt.Fprintf(table, "%s\t%.0f µs\t%.2f\t%.0f\t%.2f ms\t%.2f ms\t%d MB\t\n", targets[i].name, r.cpuEach()*1e6, r.cpuEach()/floor.cpuEach(),
			float64(len(r.latencies))/r.elapsed.Seconds(), added(0.5), added(0.99), r.memory>>20)
	}
	return table.Flush()
}
