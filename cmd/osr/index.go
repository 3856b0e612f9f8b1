package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/embed"
	"osr/internal/engine"
	"osr/internal/search"
)

// An indexed is what "osr index" did for one corpus.
type indexed struct {
	ID string `json:"id"`
	corpus.Stats
}

func (a *app) indexCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "index [CORPUS...]",
		Short: "Fetch the embedding model, and embed corpora and the descriptions of tools",
		Long: `Fetch the embedding model, and bring up to date the corpora's indexes and the vectors
of tools, skills and agents. Only what has changed is embedded again, and an interrupted run keeps what it has done.`,
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, ids []string) error {
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			everything := len(ids) == 0
			if everything {
				ids = config.CorpusIDs()
			}
			var corpora []*configs.Corpus
			for _, id := range ids {
				c, err := search.Find(config, id)
				if err != nil {
					return err
				}
				corpora = append(corpora, c)
			}
			if !offline && (slices.ContainsFunc(corpora, usesDefaultModel) || hasDescribedEntries(config)) {
				fetchModel(cmd)
			}
			return withEngine(cmd, config, func(e *engine.Engine) (err error) {
				if everything {
					err = askPeers(cmd, e)
				}
				return errors.Join(err, a.index(cmd, e, corpora, hasDescribedEntries(config)))
			})
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "do not contact the model hub, even if the model is missing")
	return cmd
}

func usesDefaultModel(c *configs.Corpus) bool { return c.Embedding == "" && c.ModelFolder == "" }

// fetchModel only warns of a failure, since much works without the model.
func fetchModel(cmd *cobra.Command) {
	bar := newProgressBar(cmd.ErrOrStderr(), "Fetching "+embed.Default, "MB")
	_, err := embed.Fetch(cmd.Context(), func(done, total int64) { bar.show(int(done>>20), int(total>>20)) })
	bar.end()
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), err)
	}
}

// index does every corpus that it can before it reports those that it could not.
func (a *app) index(cmd *cobra.Command, e *engine.Engine, corpora []*configs.Corpus, described bool) error {
	done := []indexed{}
	var failures []error
	var entries int
	if described {
		var err error
		entries, err = indexEntries(cmd, e.Config())
		failures = append(failures, err)
	}
	for _, c := range corpora {
		bar := newProgressBar(cmd.ErrOrStderr(), "Embedding "+c.ID, "sections")
		stats, err := e.Index(cmd.Context(), c, bar.show)
		bar.end()
		if errors.Is(err, embed.ErrMissing) {
			stats.Notes = append(stats.Notes, "grep and fts work, but vector and hybrid need "+embed.Default+
				"; let `osr index` reach the model hub, or give the corpus a model_folder or an embedding entry")
			err = nil
		}
		if err == nil || errors.Is(err, corpus.ErrNoVectors) {
			done = append(done, indexed{c.ID, stats})
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.ID, err))
		}
		for _, note := range stats.Notes {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", c.ID, printable(note))
		}
	}
	return errors.Join(append(failures, a.show(cmd, map[string]any{"corpora": done, "entries": entries}, func(p page) {
		if entries > 0 {
			p.line("Embedded %s.", counted(entries, "description", "descriptions"))
		}
		if len(corpora) == 0 && !described {
			p.line("There is no corpus to index. Add one to the configuration, such as corpora: [{id: docs, path: ./docs}]")
		} else if len(done) > 0 {
			p.line("CORPUS\tDOCUMENTS\tSECTIONS\tEMBEDDED\tBY")
		}
		for _, c := range done {
			p.line("%s\t%d\t%d\t%d\t%s", c.ID, c.Documents, c.Sections, c.Embedded, c.Embedder)
		}
	}))...)
}
