package server

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"osr/internal/engine"
	"osr/internal/sse"
	"osr/internal/wire"
)

// relay returns the handler of one of the providers' APIs.
func (s *Server) relay(api wire.API) func(*gin.Context, engine.Call) error {
	return func(c *gin.Context, call engine.Call) error {
		events := &stream{c: c}
		call.API, call.Stream = api, events
		receipt, err := s.engine.Serve(c.Request.Context(), call)
		if !events.begun {
			return reply(c, receipt, err)
		}
		if err != nil {
			_ = events.Send(s.explain(c, err).Event(api, events.sent)) // The client may be gone.
		}
		return nil
	}
}

// reply sends an answer that is not streamed, and passes err on.
func reply(c *gin.Context, receipt *engine.Receipt, err error) error {
	describe(c, receipt)
	if receipt.Recorded {
		c.Header("X-OSR-Cost-USD", receipt.Cost.String())
		c.Header("X-OSR-Baseline-USD", receipt.Baseline.String())
	}
	if err == nil {
		c.Data(http.StatusOK, "application/json", receipt.Body)
	}
	return err
}

// describe sets the headers that are known before an answer's first byte.
func describe(c *gin.Context, receipt *engine.Receipt) {
	c.Header("X-OSR-Request-Id", receipt.RequestID)
	c.Header("X-OSR-Entry", headerText(receipt.Entry))
	c.Header("X-OSR-Rule", headerText(receipt.MovedBy))
	c.Header("X-OSR-Left-Out", strings.Join(receipt.LeftOut, ", "))
	c.Header("X-OSR-Skill", headerText(receipt.Skill))
	if receipt.ToolsDropped > 0 {
		c.Header("X-OSR-Tools-Dropped", strconv.Itoa(receipt.ToolsDropped))
	}
	if receipt.OutputLimit > 0 {
		c.Header("X-OSR-Output-Limit", strconv.Itoa(receipt.OutputLimit))
	}
}

// headerText percent-encodes what is not printable ASCII, which clients would misread or refuse.
func headerText(name string) string {
	const hex = "0123456789ABCDEF"
	var text strings.Builder
	for i := range len(name) {
		if b := name[i]; b < ' ' || b > '~' || b == '%' {
			text.Write([]byte{'%', hex[b>>4], hex[b&15]})
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}

// A stream sends events to a client.
type stream struct {
	c      *gin.Context
	buffer []byte
	begun  bool
	sent   int // Events, without comments.
}

func (s *stream) Begin(receipt *engine.Receipt) {
	s.begun = true
	describe(s.c, receipt)
	s.c.Header("Content-Type", "text/event-stream")
	s.c.Header("Cache-Control", "no-cache")
	s.c.Header("X-Accel-Buffering", "no") // Or nginx would hold the events back.
}

func (s *stream) Send(events ...sse.Event) error {
	if len(events) == 0 {
		return nil
	}
	s.buffer = s.buffer[:0]
	for _, event := range events {
		s.buffer = event.Append(s.buffer)
		if !event.Comment {
			s.sent++
		}
	}
	if _, err := s.c.Writer.Write(s.buffer); err != nil {
		return err
	}
	s.c.Writer.Flush()
	return nil
}
