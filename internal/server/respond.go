package server

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
)

// handle turns a handler's error into a response in the shape of the client's API.
func (s *Server) handle(handler func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		err := handler(c)
		if err == nil {
			return
		}
		failure := s.explain(c, err)
		_ = c.Error(failure) // For the monitor.
		if c.Writer.Written() {
			return
		}
		if failure.RetryAfter > 0 {
			c.Header("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
		}
		if failure.Code == wire.InvalidAPIKey {
			c.Header("WWW-Authenticate", "Bearer")
		}
		c.Data(failure.Status, "application/json", failure.JSON(apiOf(c.Request)))
	}
}

// explain returns what a client is told of an error.
func (s *Server) explain(c *gin.Context, err error) *wire.Error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	s.log.Error("a request failed", "path", c.FullPath(), "error", err)
	return wire.Internal()
}

// apiOf tells Anthropic's clients from OpenAI's, on any route.
func apiOf(r *http.Request) wire.API {
	if strings.HasPrefix(r.URL.Path, "/v1/messages") || r.Header.Get("Anthropic-Version") != "" {
		return wire.Messages
	}
	return wire.Chat
}

// sendJSON sends a result, unless there is an error to pass on.
func sendJSON(c *gin.Context, result any, err error) error {
	if err == nil {
		c.JSON(http.StatusOK, result)
	}
	return err
}
