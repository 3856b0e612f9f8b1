package main

import (
	"io"
	"time"
)

// A taskProgress shows a bar for each task of an evaluation, once that has run long enough to make someone wait.
type taskProgress struct {
	out  io.Writer
	from time.Time
	task string
	bar  *progressBar
}

func newTaskProgress(out io.Writer) *taskProgress {
	return &taskProgress{out: out, from: time.Now().Add(time.Second)}
}

func (p *taskProgress) show(task string, done, total int) {
	if time.Now().Before(p.from) {
		return
	}
	if task != p.task {
		p.end()
		p.task, p.bar = task, newProgressBar(p.out, task, "done")
	}
	p.bar.show(done, total)
}

func (p *taskProgress) end() {
	if p.bar != nil {
		p.bar.end()
	}
}
