package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
)

// A Monitor is told of each response, on its request's own goroutine, and answers scrapes.
type Monitor interface {
	Responded(*Response)
	Metrics() http.Handler
}

// A Response is what the server sent on any route.
type Response struct {
	Began time.Time
	// Route is the pattern that matched, never the client's own path. It is "" if none did.
	Route  string
	Header http.Header // The client's.
	Status int
	// RequestID and Error, which is an error's code, may be "".
	RequestID, Error string
	// Recorded says that the request has a row in the ledger, and so has been seen by the engine's observer.
	Recorded bool
}

// SetMonitor has m told of responses, and serves its metrics. Call it before the first request.
func (s *Server) SetMonitor(m Monitor) { s.monitor = m }

// watch runs around every route.
func (s *Server) watch(c *gin.Context) {
	if s.monitor == nil {
		return
	}
	began := time.Now()
	c.Next()

	sent := c.Writer.Header()
	response := &Response{Began: began, Route: c.FullPath(), Header: c.Request.Header, Status: c.Writer.Status(), RequestID: sent.Get("X-OSR-Request-Id")}
	// A recorded request is told its cost, unless an entry had begun to stream its answer.
	response.Recorded = sent.Get("X-OSR-Cost-USD") != "" || sent.Get("X-OSR-Entry") != ""
	if last := c.Errors.Last(); last != nil {
		if failure, ok := errors.AsType[*wire.Error](last); ok {
			response.Error = string(failure.Code)
		}
	}
	s.monitor.Responded(response)
}

func (s *Server) metrics(c *gin.Context) error {
	if s.monitor == nil {
		return wire.Errorf(wire.UnknownURL, "this gateway keeps no metrics")
	}
	if err := s.admitAdmin(c.Request, secretOf(c.Request)); err != nil {
		return err
	}
	s.monitor.Metrics().ServeHTTP(c.Writer, c.Request)
	return nil
}
