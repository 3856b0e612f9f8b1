package server

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
)

const (
	// readTime is how long a client may take to send its body.
	readTime = 2 * time.Minute
	// mostReserved bounds the memory set aside on a client's word alone.
	mostReserved = 1 << 20
)

// readBody reads a request's body, within the limits on size and time.
func (s *Server) readBody(c *gin.Context) ([]byte, error) {
	limit := s.engine.Config().MaxBody
	tooLarge := func() error {
		return wire.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
			"the request is larger than %d bytes; send less, or raise limits.max_body_mib", limit)
	}
	if c.Request.ContentLength > limit {
		return nil, tooLarge()
	}
	if encoding := c.GetHeader("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, wire.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "the request is compressed; send it without Content-Encoding")
	}

	// Not every writer has deadlines. This one must not outlast the body, or it would end a long answer.
	connection := http.NewResponseController(c.Writer)
	_ = connection.SetReadDeadline(time.Now().Add(readTime))
	var body bytes.Buffer
	body.Grow(int(min(max(c.Request.ContentLength, 0), mostReserved)) + bytes.MinRead)
	_, err := body.ReadFrom(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if exceeded := (*http.MaxBytesError)(nil); errors.As(err, &exceeded) {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, wire.Errorf(http.StatusBadRequest, "invalid_request", "the request's body did not arrive whole; send it again")
	}
	_ = connection.SetReadDeadline(time.Time{})
	return bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")), nil
}
