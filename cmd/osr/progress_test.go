package main

import (
	"strings"
	"testing"
	"time"
)

func TestOnlyLongWorkShowsProgress(t *testing.T) {
	var out strings.Builder
	progress := newTaskProgress(&out)
	progress.from = time.Now().Add(time.Hour)
	progress.show("Learning a.csv", 1, 10)
	progress.from = time.Now()
	progress.show("Learning a.csv", 10, 10)
	progress.show("Routing b.csv", 2, 4)
	progress.end()
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], "Learning a.csv") || !strings.Contains(lines[1], "2 of 4") {
		t.Errorf("the progress is:\n%s", &out)
	}
}
