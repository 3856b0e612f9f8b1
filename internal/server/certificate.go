package server

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"osr/configs"
)

const rereadEvery = time.Second

// A certificate follows its files, so that renewing it takes no restart.
type certificate struct {
	config func() *configs.Config

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && time.Since(c.readAt) < rereadEvery {
		return c.current, nil
	}
	files := c.config().TLS
	pair, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	c.readAt = time.Now()
	switch {
	case err == nil:
		c.current = &pair
	case c.current == nil:
		return nil, fmt.Errorf("read the TLS certificate: %w; check tls.cert_file and tls.key_file", err)
	}
	// In the middle of a renewal the two files do not match, and the old pair serves on.
	return c.current, nil
}
