package server

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"osr/internal/engine"
	"osr/internal/sse"
	"osr/internal/wire"
	"osr/ledger"
)

// writeTime is how long a client may take to accept one write before it counts as gone.
const writeTime = time.Minute

func (s *Server) chat(c *gin.Context, key ledger.Key) error {
	body, err := s.readBody(c)
	if err != nil {
		return err
	}
	receipt, err := s.engine.Chat(c.Request.Context(), engine.Call{Body: body, Header: c.Request.Header, Key: key.Name, Terms: key.Terms, Stream: &stream{c: c}})
	if c.Writer.Written() {
		return err
	}
	describe(c, receipt)
	if receipt.Recorded {
		c.Header("X-OSR-Cost-USD", receipt.Cost.String())
		c.Header("X-OSR-Baseline-USD", receipt.Baseline.String())
	}
	if err == nil {
		limitWrite(c)
		c.Data(http.StatusOK, "application/json", receipt.Body)
	}
	return err
}

// describe sets the headers that are known before an answer's first byte.
func describe(c *gin.Context, receipt *engine.Receipt) {
	c.Header("X-OSR-Request-Id", receipt.RequestID)
	c.Header("X-OSR-Entry", headerText(receipt.Entry))
	c.Header("X-OSR-Rule", headerText(receipt.MovedBy))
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

func limitWrite(c *gin.Context) {
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(writeTime)) // Not every writer has deadlines.
}

// A stream sends events to a client.
type stream struct {
	c      *gin.Context
	buffer []byte
}

func (s *stream) Begin(receipt *engine.Receipt) {
	describe(s.c, receipt)
	s.c.Header("Content-Type", "text/event-stream")
	s.c.Header("Cache-Control", "no-cache")
	s.c.Header("X-Accel-Buffering", "no") // Or nginx would hold the events back.
}

func (s *stream) Send(events ...sse.Event) error {
	s.buffer = s.buffer[:0]
	for _, event := range events {
		s.buffer = event.Append(s.buffer)
	}
	limitWrite(s.c)
	if _, err := s.c.Writer.Write(s.buffer); err != nil {
		return err
	}
	s.c.Writer.Flush()
	return nil
}

// failStream ends a stream that has begun with the event that makes SDKs raise.
func failStream(c *gin.Context, failure *wire.Error) {
	oneLine := strings.NewReplacer("\n", "", "\r", "").Replace(string(failure.JSON()))
	_ = (&stream{c: c}).Send(sse.Event{Data: []byte(oneLine)}) // The client may be gone.
}
