package embed

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// A Cache keeps the model of each folder open. It is safe for concurrent use, and its zero value is ready.
type Cache struct {
	mu     sync.Mutex
	models map[string]*Model
}

// Open returns the model in dir. It looks again for one that was missing, or that has proved
// damaged and whose files have changed since, so a running gateway takes up what "osr index" fetches.
func (c *Cache) Open(dir string) (*Model, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.models[dir]; m != nil && (!m.damaged.Load() || m.stamp == stampOf(dir)) {
		return m, nil
	}
	m, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if c.models == nil {
		c.models = map[string]*Model{}
	}
	c.models[dir] = m
	return m, nil
}

// stampOf changes when a file of the model does. It spares every request reading damaged weights again.
func stampOf(dir string) (stamp string) {
	for _, name := range []string{configFile, tokenizerFile, weightsFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			stamp += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}
