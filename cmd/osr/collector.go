package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// leastGarbage is how much may be allocated between two collections. A gateway keeps little and allocates much,
// so at Go's pace, which lets the heap double, it would collect many times a second.
const leastGarbage = 48 << 20

// paceCollector slows the garbage collector while the heap is small, until ctx ends. GOGC overrides it.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	usual := samples[0].Value.Uint64()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		// Each change stops the world for a moment, so it goes in large steps.
		times := min(leastGarbage/max(samples[1].Value.Uint64(), 1), 4)
		if percent := max(usual, 100*times); percent != samples[0].Value.Uint64() {
			debug.SetGCPercent(int(percent))
		}
	}
}
