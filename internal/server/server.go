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
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/net/netutil"

	"osr/internal/engine"
	"osr/internal/wire"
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
	gin.SetMode(gin.ReleaseMode)
	routes := gin.New()
	routes.HandleMethodNotAllowed, routes.RedirectTrailingSlash = true, false
	s := &Server{Handler: routes, engine: e, keys: keys, log: log, certificate: &certificate{config: e.Config}}

	routes.Use(limitWrites, s.watch)
	routes.GET("/metrics", s.handle(s.metrics))
	routes.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	routes.GET("/readyz", s.handle(s.ready))
	routes.POST("/v1/chat/completions", s.api(s.serve(wire.Chat)))
	routes.POST("/v1/responses", s.api(s.serve(wire.Responses)))
	routes.POST("/v1/messages", s.api(s.serve(wire.Messages)))
	routes.POST("/v1/messages/count_tokens", s.api(s.countTokens))
	routes.POST("/v1/embeddings", s.api(s.serve(wire.Embeddings)))
	routes.GET("/v1/models", s.api(s.models))
	routes.GET("/v1/models/*id", s.api(s.model))
	routes.POST("/v1/route", s.api(s.route))
	routes.POST("/v1/guard", s.api(s.guard))
	routes.POST("/v1/feedback", s.api(s.feedback))
	routes.GET("/v1/requests/:id", s.api(s.request))
	s.addSearch(routes)
	s.addMCP(routes)
	s.addDashboard(routes)
	routes.NoRoute(s.handle(func(c *gin.Context) error {
		return wire.Errorf(wire.UnknownURL,
			"osr does not serve %.100q and forwards no such path; it serves /v1/chat/completions, /v1/responses, /v1/messages and /v1/embeddings", c.Request.URL.Path)
	}))
	routes.NoMethod(s.handle(func(c *gin.Context) error {
		return wire.Errorf(wire.MethodNotAllowed, "this route takes %s", c.Writer.Header().Get("Allow"))
	}))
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
		return nil, err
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

// handle turns a handler's error into a response in the shape of the client's API.
func (s *Server) handle(handler func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		err := handler(c)
		if err == nil {
			return
		}
		failure := s.explain(c, err)
		_ = c.Error(failure) // For the monitor.
		if c.Writer.Written() {
			return
		}
		if failure.RetryAfter > 0 {
			c.Header("Retry-After", fmt.Sprint(int((failure.RetryAfter+time.Second-1)/time.Second)))
		}
		c.Data(failure.Status, "application/json", failure.JSON(apiOf(c.Request)))
	}
}

// explain returns what a client is told of an error.
func (s *Server) explain(c *gin.Context, err error) *wire.Error {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		return failure
	}
	s.log.Error("a request failed", "path", c.FullPath(), "error", err)
	return wire.Internal()
}

// apiOf tells Anthropic's clients from OpenAI's, on any route.
func apiOf(r *http.Request) wire.API {
	if strings.HasPrefix(r.URL.Path, "/v1/messages") || r.Header.Get("Anthropic-Version") != "" {
		return wire.Messages
	}
	return wire.Chat
}

func (s *Server) ready(c *gin.Context) error {
	err := s.engine.Ready()
	if err == nil {
		c.String(http.StatusOK, "ready\n")
	}
	return err
}
