package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
)

// mostReserved bounds the memory set aside on a client's word alone.
const mostReserved = 256 << 10

// readBody reads a request's body, within the limits on one body and on all that are held at once.
func (s *Server) readBody(c *gin.Context, own *share) ([]byte, error) {
	config, announced := s.engine.Config(), c.Request.ContentLength
	tooLarge := func() error {
		c.Header("Connection", "close")
		return wire.Errorf(wire.RequestTooLarge,
			"the request is larger than %d bytes; send less, or raise limits.max_body_mib", config.MaxBody)
	}
	if announced > config.MaxBody {
		return nil, tooLarge()
	}
	if encoding := c.GetHeader("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, wire.Errorf(wire.UnsupportedEncoding, "the request is compressed; send it without Content-Encoding")
	}

	// io.ReadAll would not do, since each growth of the buffer has to be counted in the load first.
	// The buffer has a byte to spare, so that the body's end is seen without growing it.
	largest, size := config.MaxBody+1, int64(4<<10)
	if announced >= 0 {
		largest, size = announced+1, mostReserved
	}
	var body []byte
	var err error
	for err == nil {
		if int64(len(body)) == largest {
			return nil, tooLarge()
		}
		if len(body) == cap(body) {
			size = min(max(size, 2*int64(len(body))), largest)
			if err := own.hold(int(size)); err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, size), body...)
		}
		var n int
		n, err = c.Request.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	if int64(len(body)) > config.MaxBody {
		return nil, tooLarge()
	}
	if !errors.Is(err, io.EOF) {
		return nil, wire.Errorf(wire.InvalidRequest, "the request's body did not arrive whole; send it again")
	}
	// The deadline for reading would otherwise end a long answer.
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Time{}) // Not every writer has deadlines.
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}
