package server

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

// writeTime is how long a client may take to accept one write before it counts as gone.
const writeTime = time.Minute

// limitWrites keeps a client that has stopped reading from holding its request for ever, on any route.
func limitWrites(c *gin.Context) {
	c.Writer = &timedWriter{ResponseWriter: c.Writer, isHTTP2: c.Request.ProtoMajor == 2}
}

type timedWriter struct {
	gin.ResponseWriter
	isHTTP2 bool
	moved   time.Time
}

func (w *timedWriter) Write(text []byte) (int, error) {
	w.moveDeadline()
	return w.ResponseWriter.Write(text)
}

func (w *timedWriter) WriteString(text string) (int, error) {
	w.moveDeadline()
	return w.ResponseWriter.WriteString(text)
}

// Flush lifts the deadline in HTTP/2, where it would end even a stream that only waits for its model.
func (w *timedWriter) Flush() {
	w.ResponseWriter.Flush()
	if w.isHTTP2 {
		w.moved = time.Time{}
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Time{}) // Not every writer has deadlines.
	}
}

// Unwrap is for http.ResponseController.
func (w *timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// moveDeadline acts at most once a second, since setting a deadline costs more than a write.
func (w *timedWriter) moveDeadline() {
	if now := time.Now(); now.Sub(w.moved) > time.Second {
		w.moved = now
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(now.Add(writeTime)) // Not every writer has deadlines.
	}
}
