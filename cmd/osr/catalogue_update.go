package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/charset"
	"osr/internal/rankings"
)

// largestPriceList is many times the size of either known format.
const largestPriceList = 64 << 20

func (a *app) updatePricesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update FILE|URL",
		Short: "Take newer prices, or another gateway's rankings as starting qualities",
		Long: `Take newer prices, in the genai-prices or LiteLLM format, or take what another
gateway's /v1/rankings says as starting qualities. What the configuration states stays as it is.`,
		Args:    cobra.ExactArgs(1),
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, args []string) error {
			before, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			text, err := fetch(cmd.Context(), args[0])
			if err == nil {
				text, err = charset.DecodeFile(args[0], text)
			}
			if err != nil {
				return err
			}
			if rankings.Are(text) {
				return a.takeRankings(cmd, before, args[0], text)
			}
			prices, err := catalogue.ParsePrices(text, time.Now())
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			after, changed, err := a.update(cmd.Context(), before, prices)
			if err != nil {
				return err
			}
			return a.show(cmd, map[string]any{"models": prices.Len(), "changed": changed}, func(p page) {
				p.line("Stored the prices of %s in %s. That changes %s.",
					counted(prices.Len(), "model", "models"), after.PricesFile(), counted(len(changed), "entry", "entries"))
				for _, id := range changed {
					old, now := before.Entry(id).Price, after.Entry(id).Price
					p.line("  %s\tin %g -> %g\tout %g -> %g", id, old.Input, now.Input, old.Output, now.Output)
				}
			})
		},
	}
}

func (a *app) takeRankings(cmd *cobra.Command, before *configs.Config, source string, text []byte) error {
	qualities, err := rankings.Qualities(text)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	after, changed, err := a.update(cmd.Context(), before, catalogue.Qualities(qualities))
	if err != nil {
		return err
	}
	return a.show(cmd, map[string]any{"models": len(qualities), "changed": changed}, func(p page) {
		p.line("Stored the starting qualities of %s in %s. That changes %s.",
			counted(len(qualities), "model", "models"), after.PricesFile(), counted(len(changed), "entry", "entries"))
		for _, id := range changed {
			p.line("  %s\tquality %g -> %g", id, before.Entry(id).Quality, after.Entry(id).Quality)
		}
	})
}

// update stores an update, and returns the configuration with it and the entries that it has changed.
func (a *app) update(ctx context.Context, before *configs.Config, prices *catalogue.Prices) (*configs.Config, []string, error) {
	if err := storePrices(before, prices); err != nil {
		return nil, nil, err
	}
	after, err := a.config(ctx)
	if err != nil {
		return nil, nil, err
	}
	changed := []string{}
	for _, e := range after.Entries {
		if old := before.Entry(e.ID); old != nil && (old.Quality != e.Quality || !reflect.DeepEqual(old.Price, e.Price)) {
			changed = append(changed, e.ID)
		}
	}
	return after, changed, nil
}

// storePrices lays prices over those stored before.
func storePrices(config *configs.Config, prices *catalogue.Prices) error {
	var stored *catalogue.Prices
	text, err := os.ReadFile(config.PricesFile())
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text, err = json.Marshal(stored.Merge(prices)); err != nil {
		return err
	}
	return writeFile(config.PricesFile(), text)
}

func fetch(ctx context.Context, source string) ([]byte, error) {
	if !strings.HasPrefix(source, "http://") && !strings.HasPrefix(source, "https://") {
		return os.ReadFile(source)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s; check the address", source, response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, largestPriceList))
}
