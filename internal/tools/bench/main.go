// Command bench measures osr on loopback: beside a bare proxy and other gateways, at ten times
// the work, under many streams, as replicas, and over time. It reads CPU time and memory
// from /proc, so it needs Linux. See docs/figures.md.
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
	"time"
)

// A bench is one run of the command.
type bench struct {
	osr, only, database string
	rounds, connections int
	round, soakFor      time.Duration
	peers               []*target

	provider *target
}

func main() {
	var b bench
	flag.StringVar(&b.osr, "osr", "", "the osr `binary` to measure")
	flag.StringVar(&b.only, "only", "", "compare only the loads whose name holds this `text`")
	flag.StringVar(&b.database, "database", "", "the `URL` of an empty PostgreSQL database on loopback, for replicas")
	flag.IntVar(&b.rounds, "rounds", 5, "how often each gateway gets each load")
	flag.IntVar(&b.connections, "connections", 32, "requests in flight")
	flag.DurationVar(&b.round, "round", 2*time.Second, "the length of a round")
	flag.DurationVar(&b.soakFor, "soak", 15*time.Minute, "the length of the soak")
	flag.Func("peer", "another gateway on loopback, as `NAME,PID,URL[,HEADER:VALUE...]`", func(text string) error {
		peer, err := parsePeer(text)
		b.peers = append(b.peers, peer)
		return err
	})
	provider := flag.String("provider", "127.0.0.1:0", "the mock provider's `address`; fix it to point peers at it")
	floor := flag.String("floor", "", "serve as the bare proxy in front of this `URL`; the command starts itself so")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench -osr BINARY [flags] compare|growth|streams|replicas|soak")
		flag.PrintDefaults()
	}
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	measure := map[string]func(context.Context) error{
		"compare": b.compare, "growth": b.growth, "streams": b.streams, "replicas": b.replicas, "soak": b.soak,
	}[flag.Arg(0)]
	var err error
	switch {
	case *floor != "":
		err = serveFloor(ctx, *floor)
	case b.osr == "" || measure == nil:
		flag.Usage()
		err = errors.New("give the binary, which go build ./cmd/osr makes, and what to measure")
	default:
		if b.provider, err = startProvider(*provider); err == nil {
			err = measure(ctx)
			b.provider.stop()
		}
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parsePeer(text string) (*target, error) {
	parts := strings.Split(text, ",")
	if len(parts) < 3 {
		return nil, errors.New("write NAME,PID,URL")
	}
	pid, err := strconv.Atoi(parts[1])
	return &target{name: parts[0], pids: []int{pid}, urls: parts[2:3], headers: parts[3:]}, errors.Join(err, checkLoopback(parts[2]))
}

func checkLoopback(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || !net.ParseIP(parsed.Hostname()).IsLoopback() {
		return errors.New("a server has to be given by a loopback address, such as 127.0.0.1")
	}
	return nil
}
