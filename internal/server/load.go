package server

import (
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
)

const (
	// smallBody bytes of each body do not count as held, so that large requests cannot crowd out small ones.
	smallBody = 16 << 10
	// spareConnections are accepted beyond the requests allowed, for idle clients and for refusals. Further ones wait.
	spareConnections = 10_000
	mostHeaderBytes  = 64 << 10
)

// A load is what the requests under way take up. It bounds the gateway's memory.
type load struct{ requests, bytes atomic.Int64 }

// A share is the bytes that one request holds of the load.
type share struct {
	server *Server
	c      *gin.Context
	bytes  int64
}

// hold has the request hold size bytes in all, unless the load would then be over its limit.
func (s *share) hold(size int) error {
	more := int64(size) - smallBody - s.bytes
	if more <= 0 {
		return nil
	}
	all := &s.server.load.bytes
	if all.Add(more) > s.server.engine.Config().MaxHeld {
		all.Add(-more)
		return overloaded(s.c, "limits.max_held_mib")
	}
	s.bytes += more
	return nil
}

func (s *share) release() { s.server.load.bytes.Add(-s.bytes) }

func overloaded(c *gin.Context, setting string) error {
	c.Header("Connection", "close") // Or the refusal would wait for the rest of the body.
	return wire.Errorf(wire.Overloaded, "osr is at its %s; try again shortly, or raise that", setting).After(time.Second)
}
