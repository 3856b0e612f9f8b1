package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// usage returns the CPU time and the peak memory, in bytes, of the target's processes and their children.
func (t *target) usage() (cpu time.Duration, memory int64) {
	var dirs []string
	for _, pid := range t.pids {
		dirs = append(dirs, "/proc/"+strconv.Itoa(pid))
	}
	for i := 0; i < len(dirs); i++ {
		_, peak, _ := strings.Cut(read(dirs[i]+"/status"), "VmHWM:")
		cpu += ownCPU(dirs[i])
		memory += field(peak, 0) << 10
		threads, _ := filepath.Glob(dirs[i] + "/task/*/children") // The pattern is valid.
		for _, thread := range threads {
			for child := range strings.FieldsSeq(read(thread)) {
				dirs = append(dirs, "/proc/"+child)
			}
		}
	}
	return cpu, memory
}

func ownCPU(dir string) time.Duration {
	const user, system, tick = 11, 12, 10 * time.Millisecond
	stat := read(dir + "/stat")
	stat = stat[strings.LastIndexByte(stat, ')')+1:] // The command's name, in brackets, may hold spaces.
	return time.Duration(field(stat, user)+field(stat, system)) * tick
}

func read(path string) string {
	text, _ := os.ReadFile(path) // A process that has gone counts as nothing.
	return string(text)
}

func field(text string, i int) int64 {
	if fields := strings.Fields(text); i < len(fields) {
		n, _ := strconv.ParseInt(fields[i], 10, 64)
		return n
	}
	return 0
}
