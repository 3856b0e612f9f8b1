package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"osr/internal/corpus"
	"osr/internal/engine"
	"osr/internal/search"
)

func (a *app) searchCommand() *cobra.Command {
	var request search.Request
	var caller callerFlags
	var batch string
	var literal, regexp, fresh bool
	cmd := &cobra.Command{
		Use:   "search [QUERY]",
		Short: "Search a corpus, by the method that suits the query",
		Example: `  osr search --corpus docs "how do I rotate a key"
  osr search --regexp --context 2 'ERR_\w+'
  osr search --method fts --since 2026-01-01 --batch queries.jsonl`,
		PreRunE: a.checkFormat,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if batch != "" && len(args) > 0 {
				return errors.New("give either a query or --batch")
			}
			if literal {
				request.Syntax = corpus.Literal
			} else if regexp {
				request.Syntax = corpus.Regexp
			}
			if cmd.Flags().Changed("fresh") {
				request.Fresh = &fresh
			}
			if batch == "" {
				if request.Query, err = textArgument(cmd, args); err != nil {
					return err
				}
			}
			config, err := a.config(cmd.Context())
			if err != nil {
				return err
			}
			call, err := caller.call(cmd.Context(), config)
			if err != nil {
				return err
			}
			return withEngine(cmd, config, func(e *engine.Engine) error { return a.search(cmd, e, call, request, batch) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Corpus, "corpus", "", "the corpus's `id`, if there are several")
	flags.StringVar(&request.Method, "method", search.Auto, "the `method`: auto, grep, fts, vector, hybrid or an outside search")
	flags.IntVar(&request.Top, "top", corpus.DefaultTop, "return at most `n` documents")
	flags.StringVar((*string)(&request.Since), "since", "", "only documents of this `day` or later, such as 2026-01-31")
	flags.StringVar((*string)(&request.Until), "until", "", "only documents of this `day` or earlier")
	flags.StringVar(&request.Path, "path", "", "only this `file` or folder of the corpus")
	flags.BoolVarP(&literal, "literal", "F", false, "grep for the query exactly as it is")
	flags.BoolVarP(&regexp, "regexp", "E", false, "grep for the query as a regular expression")
	flags.BoolVarP(&request.IgnoreCase, "ignore-case", "i", false, "ignore case with --literal or --regexp")
	flags.IntVarP(&request.Context, "context", "C", 0, "show `n` lines around each line that grep finds")
	flags.IntVar(&request.Excerpts, "excerpts", 0, "show at most `n` excerpts of a document (default 5 from grep, else 1)")
	flags.BoolVar(&request.Whole, "whole", false, "return whole documents")
	flags.StringVar((*string)(&request.Delivery), "delivery", "", "the hits' `form`: inline, the default, or pointers")
	flags.BoolVar(&fresh, "fresh", false, "ask an outside search")
	flags.StringVar(&batch, "batch", "", "search for each row of a `file` such as JSON Lines or CSV, and print a JSON line for each")
	caller.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("literal", "regexp")
	return cmd
}

func (a *app) search(cmd *cobra.Command, e *engine.Engine, call engine.Call, request search.Request, batch string) error {
	said := map[string]bool{}
	ask := func(row []byte) (*search.Answer, error) {
		call.Body = row
		answer, _, err := e.Search(cmd.Context(), call, request)
		if err != nil {
			return nil, err
		}
		for _, note := range answer.Notes {
			if !said[note] {
				fmt.Fprintln(cmd.ErrOrStderr(), printable(note))
			}
			said[note] = true
		}
		return answer, nil
	}
	if batch != "" {
		return runBatch(cmd, batch, func(row []byte) (any, error) { return ask(row) })
	}
	answer, err := ask(nil)
	if err != nil {
		return err
	}
	return a.show(cmd, answer, func(p page) { describeHits(p, answer) })
}

func describeHits(p page, answer *search.Answer) {
	after := ""
	if len(answer.Tried) > 0 {
		after = ", after nothing from " + strings.Join(answer.Tried, " and ")
	}
	p.line("%s from %s%s.", counted(len(answer.Hits), "hit", "hits"), answer.Entry, after)
	for _, hit := range answer.Hits {
		for i, excerpt := range append([]corpus.Excerpt{hit.Excerpt}, hit.More...) {
			about := ""
			if i == 0 {
				about = fmt.Sprintf("  %s  %.3g", hit.Date, hit.Score)
			}
			p.line("\n%s", strings.TrimSpace(printable(fmt.Sprintf("%s:%d%s  %s", hit.Path, excerpt.Line, about, excerpt.Title))))
			if excerpt.WithheldFor != nil {
				p.line("    (withheld by the guard, for %s)", strings.Join(excerpt.WithheldFor, ", "))
			} else if excerpt.Injection {
				p.line("    (a likely prompt injection)")
			}
			for line := range strings.Lines(excerpt.Text + excerpt.Preview) {
				p.line("%s", strings.TrimRight("    "+printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")), " "))
			}
		}
	}
}
