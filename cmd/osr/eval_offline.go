package main

import (
	"github.com/spf13/cobra"

	"osr/eval"
	"osr/internal/engine"
	"osr/router/learn"
)

// offline is the gateway's own router and guard as an eval.Gateway, with no provider and no ledger.
type offline struct{ setup *engine.Setup }

func (o offline) Route(q eval.Query, learned *learn.State) (eval.Routing, error) {
	x, err := o.setup.Route(engine.Question{Row: q.Row, Key: q.Key, Header: q.Header}, learned)
	if err != nil {
		return eval.Routing{}, err
	}
	routing := eval.Routing{
		Decision: x.Decision, Refusal: x.Refusal, Features: x.Features, InputTokens: x.InputTokens, Flagged: len(x.Findings) > 0,
	}
	if x.Compared != nil {
		routing.ComparedBy = x.Compared.By
	}
	return routing, nil
}

func (o offline) Screen(q eval.Query) (eval.Screening, error) {
	found, err := o.setup.Guard(q.Row, q.Key)
	if err != nil {
		return eval.Screening{}, err
	}
	screening := eval.Screening{Injection: found.Injection, InjectionScore: found.InjectionScore}
	for _, span := range found.Spans {
		screening.Spans = append(screening.Spans, eval.Span{Start: span.Start, End: span.End, Type: span.Type})
	}
	return screening, nil
}

func readDataset(cmd *cobra.Command, path string, setup *engine.Setup) (*eval.Dataset, error) {
	file, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return eval.Read(path, file, setup.Config.Entries)
}
