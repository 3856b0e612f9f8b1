package telemetry

import (
	"io"
	"sync"
	"time"
)

const (
	// mostQueued is how many bytes of the log may wait to be written: some 4,000 requests' lines.
	mostQueued = 1 << 20
	// drainTime is how long the last lines get to be written.
	drainTime = time.Second
)

// A lineQueue stands between the log and its reader, so that a full pipe costs
// lines and does not stop the gateway. Each Write is one line, as slog makes them.
type lineQueue struct {
	mu      sync.Mutex
	changed sync.Cond
	waiting []byte
	dropped int
	closed  bool
	drained chan struct{}
}

func newLineQueue() *lineQueue {
	q := &lineQueue{drained: make(chan struct{})}
	q.changed.L = &q.mu
	return q
}

func (q *lineQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= mostQueued {
		q.dropped++
	} else {
		q.waiting = append(q.waiting, line...)
		q.changed.Signal()
	}
	return len(line), nil
}

// run writes the lines to w until the queue is closed and empty, and reports those that were dropped.
func (q *lineQueue) run(w io.Writer, report func(dropped int)) {
	defer close(q.drained)
	for lines, dropped := q.take(nil); len(lines) > 0; lines, dropped = q.take(lines[:0]) {
		if dropped > 0 {
			report(dropped) // Now there is room for the report, which there may not be after the write.
		}
		_, _ = w.Write(lines) // There is nowhere to report that the log fails.
	}
}

// take waits for lines, and leaves spare in their place.
func (q *lineQueue) take(spare []byte) (lines []byte, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 && !q.closed {
		q.changed.Wait()
	}
	lines, dropped, q.waiting, q.dropped = q.waiting, q.dropped, spare, 0
	return lines, dropped
}

func (q *lineQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.changed.Signal()
	q.mu.Unlock()
	select {
	case <-q.drained:
	case <-time.After(drainTime):
	}
}
