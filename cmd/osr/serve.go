package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/gcpace"
	"osr/internal/reload"
	"osr/internal/server"
	"osr/internal/telemetry"
	"osr/ledger"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long:  "Run the gateway. It reloads its configuration when the file changes, and on SIGHUP.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serve(cmd, a.source(), func(_ context.Context, g gateway) error {
				return a.show(cmd, g, func(p page) {
					p.line("osr is listening with %s. Point a client at it, and ask for the model \"auto\":\n", counted(g.Entries, "entry", "entries"))
					p.line("  export OPENAI_BASE_URL=%s\n", g.BaseURL)
					p.line("The dashboard is at %s", strings.TrimSuffix(g.BaseURL, "v1"))
				})
			})
		},
	}
	addServeFlags(cmd, "info")
	cmd.Flags().String("auth", "", "the `mode`, required or optional, in place of the configuration's; optional admits clients without a key")
	return cmd
}

func addServeFlags(cmd *cobra.Command, logLevel string) {
	cmd.Flags().String("listen", "", "the `address` to listen on, in place of the configuration's")
	cmd.Flags().String("log-format", "text", "the log's `format`: text or json")
	cmd.Flags().String("log-level", logLevel, "the lowest `level` to log: debug, info, warn or error")
}

// A gateway is a running server.
type gateway struct {
	BaseURL string `json:"base_url"`
	Entries int    `json:"entries"`
	ledger  *ledger.Ledger
	engine  *engine.Engine
}

// serve runs the gateway until the command's context ends. It calls started once requests are being answered.
func (a *app) serve(cmd *cobra.Command, source configs.Source, started func(context.Context, gateway) error) error {
	log, flushLog, err := telemetry.NewLogger(cmd.ErrOrStderr(), a.settings.GetString("log-format"), a.settings.GetString("log-level"))
	if err != nil {
		return err
	}
	defer flushLog()
	ctx, loadedAt := cmd.Context(), time.Now()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	config, err := a.load(ctx, source)
	if err != nil {
		return err
	}
	return withLedger(ctx, config, func(book *ledger.Ledger) (err error) {
		if err := checkMoved(ctx, config, book); err != nil {
			return err
		}
		keys, err := book.Keys(ctx)
		if err != nil {
			return err
		}
		for _, warning := range append(config.Warnings, keyWarnings(config, keys)...) {
			log.Warn(warning.String())
		}
		e, err := engine.New(ctx, config, book, log)
		if err != nil {
			return err
		}
		monitor := telemetry.New(ctx, e, log)
		defer monitor.Close()
		defer func() { err = errors.Join(err, e.Close()) }()
		e.SetObserver(monitor)
		front := server.New(e, book, log)
		front.SetMonitor(monitor)
		listener, err := front.Listen(ctx)
		if err != nil {
			return err
		}

		gcpace.SpareMemory(config)
		e.FollowCorpora()
		e.FollowPeers()
		ctx, stop := context.WithCancel(ctx)
		var beside sync.WaitGroup
		var startErr error
		beside.Go(func() { gcpace.SpareTime(ctx) })
		beside.Go(func() { reload.Watch(ctx, e, source, loadedAt, hangups, log) })
		beside.Go(func() {
			if err := started(ctx, gateway{baseURL(listener, config.TLS != nil), len(config.Entries), book, e}); err != nil && ctx.Err() == nil {
				startErr = err
				stop()
			}
		})
		err = front.Serve(ctx, listener)
		stop()
		beside.Wait()
		return errors.Join(err, startErr)
	})
}

func baseURL(listener net.Listener, secure bool) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String()) // A TCP address always splits.
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if secure {
		return "https://" + net.JoinHostPort(host, port) + "/v1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/v1"
}
