package main

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/demo"
	"osr/ledger"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the gateway over simulated providers, with no key",
		Long:  "Run the real gateway over simulated providers, on a ledger that is thrown away afterwards. Of a --config file, only listen is used.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listen := cmp.Or(a.source().Listen, configs.DefaultListen)
			if a.source().File != "" {
				config, err := a.config(cmd.Context())
				if err != nil {
					return err
				}
				listen = config.Listen
			}
			folder, err := os.MkdirTemp("", "osr-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(folder)

			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			provider := &http.Server{Handler: new(demo.Provider), ReadHeaderTimeout: time.Minute}
			go provider.Serve(listener) //nolint:errcheck // It ends with Close; a failure shows in the requests.
			defer provider.Close()

			file := filepath.Join(folder, configs.DefaultFile)
			if err := writeFile(file, demo.Configuration(listen, baseURL(listener, false))); err != nil {
				return err
			}
			return a.serve(cmd, configs.Source{File: file}, func(ctx context.Context, g gateway) error { return a.tour(ctx, cmd, g, file) })
		},
	}
	addServeFlags(cmd, "warn") // A line for each sample would bury the tour.
	return cmd
}

// tour sends the sample traffic, and says what came of it and what to try next.
func (a *app) tour(ctx context.Context, cmd *cobra.Command, g gateway, file string) error {
	samples, err := demo.SendSamples(ctx, g.BaseURL, g.ledger)
	if err != nil {
		return err
	}
	if err := demo.InventHistory(ctx, g.engine, samples); err != nil {
		return err
	}
	summary, err := g.ledger.Summary(ctx, ledger.Filter{}, ledger.ByRoute, ledger.ByEntry)
	if err != nil {
		return err
	}
	dashboard := strings.TrimSuffix(g.BaseURL, "v1")
	result := map[string]any{"simulated": true, "base_url": g.BaseURL, "dashboard": dashboard, "config": file, "samples": samples, "ledger": summary}
	return a.show(cmd, result, func(p page) {
		p.line("This is the real gateway over simulated providers. No model runs, and the money is not real.\n")
		p.line("ASKED FOR\tPROMPT\tWENT TO")
		for _, s := range samples {
			if len(s.Prompt) > 64 {
				s.Prompt = s.Prompt[:61] + "..."
			}
			if s.Rule != "" && s.Entry != "" {
				s.Entry += ", by the rule " + s.Rule
			}
			p.line("%s\t%s\t%s", s.Model, s.Prompt, cmp.Or(s.Entry, "nowhere: no entry satisfies the rules"))
		}
		p.line("\nOne call was made to fail, as the log says, and its request fell back to another model.")
		p.line("The ledger also holds a simulated month: copies of these requests, with made-up keys and grades.\n")
		describeSummary(p, summary, g.engine.Config(), string(ledger.ByEntry))
		p.line(`
The gateway stays up until you press Ctrl-C. Open the dashboard at %[3]s or try:

  export OPENAI_BASE_URL=%[1]s
  curl -i %[1]s/chat/completions -d '{"model": "auto", "messages": [{"role": "user", "content": "Hello"}]}'
  osr route --config %[2]s "Why is the sky blue?"
  osr ledger --config %[2]s
`, g.BaseURL, file, dashboard)
	})
}
