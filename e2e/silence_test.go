//go:build e2e && linux

package e2e

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// A link carries connections to a server, until it drops their bytes without a word, as a failed network does.
type link struct {
	address string
	// Connections are numbered from 1. Those up to cutUpTo are silent.
	opened, cutUpTo atomic.Int64
}

func startLink(t *testing.T, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &link{address: listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			number := l.opened.Add(1)
			go l.carry(number, near, far)
			go l.carry(number, far, near)
		}
	}()
	return l
}

func (l *link) carry(number int64, from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err == nil && number > l.cutUpTo.Load() {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func TestADatabaseThatFallsSilent(t *testing.T) {
	start := func(t *testing.T) (*gateway, *link) {
		t.Parallel()
		db := startPostgres(t)
		network := startLink(t, db.address)
		url := strings.Replace(db.url, db.address, network.address, 1)
		return startGateway(t, "database: "+url+"\n"+fmt.Sprintf(scriptedConfig, startProvider(t).url)), network
	}

	t.Run("does not keep a replica from ending", func(t *testing.T) {
		g, network := start(t)
		load := startLoad(t, 16, clientKey, "echo", g) // It leaves idle connections, which nothing shows to be dead.
		load.await(t, 500, "whole", reply.whole)
		load.stop()
		network.cutUpTo.Store(1 << 62)
		must(t, g.cmd.Process.Signal(syscall.SIGTERM))
		eventually(t, "the gateway ends", g.ended)
	})

	t.Run("is left for the one that takes over", func(t *testing.T) {
		g, network := start(t)
		id := g.ask(t, clientKey, chat("echo", false)).id()
		network.cutUpTo.Store(network.opened.Load())
		eventually(t, "the gateway notices", func() bool { return strings.Contains(g.printed(), "has stopped") })
		eventually(t, "a request is answered", func() bool { return g.ask(t, clientKey, chat("echo", false)).whole() })
		eventually(t, "feedback is learned", func() bool {
			return send(t, g.url+"/v1/feedback", clientKey, fmt.Sprintf(`{"request_id":%q,"score":0}`, id)).whole()
		})
	})
}
