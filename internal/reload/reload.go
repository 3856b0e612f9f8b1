// Package reload keeps a running gateway's configuration in step with its files.
package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"osr/configs"
)

// Polling sees every way to change a file: editors that rename, Kubernetes'
// swapped links, network mounts. A change counts once it has stood for one
// interval, so that a half-written file is not taken for the whole.
const pollEvery = 150 * time.Millisecond

// A gateway is what is reloaded.
type gateway interface {
	Config() *configs.Config
	Reload(*configs.Config) error
}

// Watch reloads the gateway when its files change and when signalled, until ctx
// ends. loadedAt is a time before its present configuration was read.
func Watch(ctx context.Context, g gateway, source configs.Source, loadedAt time.Time, signals <-chan os.Signal, log *slog.Logger) {
	files := [...]string{cmp.Or(source.File, configs.DefaultFile), g.Config().PricesFile()}
	look := func() (versions [len(files)]os.FileInfo) {
		for i, file := range files {
			versions[i], _ = os.Stat(file) // Nil for a missing file, which is a state like any other.
		}
		return versions
	}
	seen, changed := look(), false
	for _, version := range seen {
		changed = changed || version != nil && version.ModTime().After(loadedAt)
	}

	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-ticker.C:
			now := look()
			if !same(now[0], seen[0]) || !same(now[1], seen[1]) {
				seen, changed = now, true
				continue
			}
			if !changed {
				continue
			}
		}
		changed = false
		report(log, g, load(ctx, g, source))
	}
}

func same(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func load(ctx context.Context, g gateway, source configs.Source) error {
	old := g.Config()
	// A file that vanishes is a mistake. Falling back to the environment would drop its rules.
	source.File = cmp.Or(old.File, source.File)
	next, err := configs.Load(ctx, source)
	if err != nil {
		return err
	}
	if next.Listen != old.Listen || next.DataDir != old.DataDir || next.Database != old.Database || (next.TLS == nil) != (old.TLS == nil) {
		return fmt.Errorf("%s: listen, data_dir, database and the use of tls cannot change while osr runs; restart it, or change them back", next.File)
	}
	return g.Reload(next)
}

func report(log *slog.Logger, g gateway, err error) {
	const rejected = "the change is rejected, and the previous configuration stays in force"
	var problems configs.Problems
	switch {
	case errors.As(err, &problems):
		for _, problem := range problems {
			log.Error(rejected, "problem", problem.String())
		}
	case err != nil:
		log.Error(rejected, "problem", err)
	default:
		config := g.Config()
		log.Info("reloaded the configuration", "entries", len(config.Entries), "rules", len(config.Rules))
		for _, warning := range config.Warnings {
			log.Warn(warning.String())
		}
	}
}
