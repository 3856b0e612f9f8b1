// Package gcpace sets how often the garbage collector runs. Where GOGC is set, it does nothing.
package gcpace

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"osr/configs"
)

// leastGarbage is how much may be allocated between two collections. A gateway keeps little and allocates much,
// so at Go's pace, which lets the heap double, it would collect many times a second.
const leastGarbage = 48 << 20

// SpareMemory lets the heap grow to only one and a half times what is in use, if a corpus is embedded
// in process. A model's weights and a corpus's vectors are large, and cost the collector nothing to scan.
func SpareMemory(config *configs.Config) {
	inProcess := func(c configs.Corpus) bool { return c.Embedding == "" }
	if os.Getenv("GOGC") == "" && slices.ContainsFunc(config.Corpora, inProcess) {
		debug.SetGCPercent(50)
	}
}

// SpareTime slows the collector while the heap is small, until ctx ends.
func SpareTime(ctx context.Context) {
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
