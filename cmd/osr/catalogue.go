package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/internal/suggest"
)

// A listedEntry is an entry as "osr catalogue" prints it, with the configuration's names.
type listedEntry struct {
	ID            string                 `json:"id"`
	Kind          catalogue.Kind         `json:"kind"`
	Provider      string                 `json:"provider"`
	Model         string                 `json:"model"`
	Region        string                 `json:"region"`
	OnPrem        bool                   `json:"on_prem"`
	Price         catalogue.Price        `json:"price"`
	PriceDate     string                 `json:"price_date,omitempty"`
	Quality       float64                `json:"quality"`
	Safety        float64                `json:"safety"`
	LatencyMS     int64                  `json:"latency_ms"`
	ContextWindow int                    `json:"context_window,omitempty"`
	MaxOutput     int                    `json:"max_output,omitempty"`
	Capabilities  []catalogue.Capability `json:"capabilities"`
	Estimates     []string               `json:"estimates,omitempty"`
}

func (a *app) catalogueCommand() *cobra.Command {
	var builtin bool
	cmd := &cobra.Command{
		Use:     "catalogue",
		Aliases: []string{"catalog"},
		Short:   "List the entries",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			entries := config.Entries
			if builtin {
				entries = config.Known.Models()
			}
			listed := make([]listedEntry, len(entries))
			for i, e := range entries {
				listed[i] = listedEntry{
					e.ID, e.Kind, e.Provider, e.Model, e.Region, e.OnPrem, e.Price, e.PriceDate, e.Quality, e.Safety,
					e.Latency.Milliseconds(), e.ContextWindow, e.MaxOutput, e.Capabilities, e.Estimates,
				}
			}
			return a.show(cmd, map[string]any{"entries": listed}, func(p page) { describeEntries(p, listed) })
		},
	}
	cmd.Flags().BoolVar(&builtin, "builtin", false, "list the models that osr knows, in place of the configured entries")
	cmd.AddCommand(a.updatePricesCommand())
	return cmd
}

func describeEntries(p page, entries []listedEntry) {
	p.line("ID\tKIND\tPROVIDER\tWHERE\tIN\tOUT\tA CALL\tPRICED\tQUALITY\tSAFETY\tWINDOW\tCAPABILITIES")
	for _, e := range entries {
		figure := func(field string, value float64) string {
			if slices.Contains(e.Estimates, field) {
				return "~" + strconv.FormatFloat(value, 'f', -1, 64)
			}
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
		where, window, perCall, priced := e.Region, "-", "-", cmp.Or(e.PriceDate, "in the file")
		if e.OnPrem {
			where = strings.TrimSpace("on-prem " + where)
		}
		if e.Price.PerCall > 0 {
			perCall = figure("price", e.Price.PerCall)
		}
		if e.ContextWindow > 0 {
			window = figure("context_window", float64(e.ContextWindow))
		}
		if slices.Contains(e.Estimates, "price") {
			priced = "unknown"
		}
		p.line("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", e.ID, e.Kind, cmp.Or(e.Provider, "-"), cmp.Or(where, "-"),
			figure("price", e.Price.Input), figure("price", e.Price.Output), perCall, priced,
			figure("quality", e.Quality), figure("safety", e.Safety), window, cmp.Or(strings.Join(suggest.Strings(e.Capabilities), ","), "-"))
	}
	p.line("\nPrices are US dollars: IN and OUT per million tokens. ~ marks an estimate.")
}
