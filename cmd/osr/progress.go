package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
)

// A progressBar redraws one line on a terminal. Elsewhere it writes a line for each fifth of the work.
type progressBar struct {
	out         io.Writer
	label, unit string
	terminal    bool
	shown       int // The last step that was shown, from 1.
}

func newProgressBar(out io.Writer, label, unit string) *progressBar {
	file, isFile := out.(*os.File)
	return &progressBar{out: out, label: label, unit: unit, terminal: isFile && isatty.IsTerminal(file.Fd())}
}

// show takes a total below done for one that is not known.
func (b *progressBar) show(done, total int) {
	const width = 20
	filled, amount := 0, fmt.Sprint(done)
	if total >= max(done, 1) {
		filled, amount = width*done/total, fmt.Sprintf("%d of %d", done, total)
	}
	step, layout := 1+5*filled/width, "%s [%-*s] %s %s\n"
	if b.terminal {
		step, layout = 1+done, "\r%s [%-*s] %s %s"
	}
	if step > b.shown {
		b.shown = step
		fmt.Fprintf(b.out, layout, b.label, width, strings.Repeat("=", filled), amount, b.unit)
	}
}

func (b *progressBar) end() {
	if b.terminal && b.shown > 0 {
		fmt.Fprintln(b.out)
	}
}

// A taskProgress shows a bar for each task of a command, once the command has run long enough to make someone wait.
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
