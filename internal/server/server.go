// Package server is osr's HTTP interface: it reads requests for the engine and writes what that returns.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"osr/internal/engine"
	"osr/ledger"
)

// keyring knows the clients' keys.
type keyring interface {
	Authenticate(ctx context.Context, secret string) (ledger.Key, error)
}

// A Server is an http.Handler for all of osr's routes.
type Server struct {
	http.Handler
	engine      *engine.Engine
	keys        keyring
	log         *slog.Logger
	certificate *certificate
	monitor     Monitor
	load        load
}

// New returns the server for an engine.
func New(e *engine.Engine, keys keyring, log *slog.Logger) *Server {
	s := &Server{engine: e, keys: keys, log: log, certificate: &certificate{config: e.Config}}
	s.Handler = s.routes()
	return s
}

// Listen opens the configured address, unless that would let other machines in without a key.
func (s *Server) Listen(ctx context.Context) (net.Listener, error) {
	config := s.engine.Config()
	if config.TLS != nil {
		if _, err := s.certificate.get(nil); err != nil {
			return nil, err
		}
	}
	address, err := net.ResolveTCPAddr("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; give an address of this machine with --listen, such as 127.0.0.1:8787", err)
	}
	if _, err := s.keys.Authenticate(ctx, ""); err == nil && !address.IP.IsLoopback() && !config.AuthOptional {
		return nil, fmt.Errorf(`on %s, anybody who can reach this machine could spend your money; `+
			`make a key with "osr keys create NAME" first, or say that this is meant with --auth optional`, config.Listen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return netutil.LimitListener(listener, config.MaxRequests+spareConnections), nil
}

// Serve answers on the listener until ctx ends, and returns once every request has ended too.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var requests sync.RWMutex // Each request holds it for reading.
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.RLock()
			defer requests.RUnlock()
			s.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 30 * time.Second,
		ReadTimeout:       2 * time.Minute,
		MaxHeaderBytes:    mostHeaderBytes,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.engine.Config().TLS == nil {
			failed <- server.Serve(listener)
			return
		}
		server.TLSConfig = &tls.Config{GetCertificate: s.certificate.get, MinVersion: tls.VersionTLS12}
		failed <- server.ServeTLS(listener, "", "")
	}()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.engine.Config().Drain)
	defer cancel()
	if server.Shutdown(draining) != nil {
		err = errors.Join(err, server.Close())
	}
	// Requests that were cut off still have their rows to write.
	requests.Lock()
	defer requests.Unlock()
	return err
}
