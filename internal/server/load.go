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

// A share is one request's part of the load.
type share struct {
	load  *load
	bytes int64
}

type shareKey struct{}

// bounded runs a handler if there is room for another request.
func (s *Server) bounded(c *gin.Context, handler func() error) error {
	defer s.load.requests.Add(-1)
	if s.load.requests.Add(1) > int64(s.engine.Config().MaxRequests) {
		return overloaded(c, "limits.max_requests")
	}
	own := &share{load: &s.load}
	defer func() { s.load.bytes.Add(-own.bytes) }()
	c.Set(shareKey{}, own)
	return handler()
}

// grow has the request hold a body of that size, unless all would then hold more than limit.
func (s *share) grow(size int, limit int64) bool {
	more := int64(size) - smallBody - s.bytes
	if more <= 0 {
		return true
	}
	if s.load.bytes.Add(more) > limit {
		s.load.bytes.Add(-more)
		return false
	}
	s.bytes += more
	return true
}

func overloaded(c *gin.Context, setting string) error {
	c.Header("Connection", "close") // Or the refusal would wait for the rest of the body.
	return wire.Errorf(wire.Overloaded, "osr is at its %s; try again shortly, or raise that", setting).After(time.Second)
}
