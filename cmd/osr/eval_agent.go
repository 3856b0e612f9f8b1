package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/configs"
	"osr/eval"
	"osr/internal/engine"
	"osr/internal/judge"
	"osr/internal/search"
	"osr/internal/wire"
)

const (
	agentInstructions = "Answer the question from the documents, which you can search and read with your tools. " +
		"Be brief, and cite the documents that you used as [path]."
	// budgetHeader carries what is left of the budget, as each request's cap.
	budgetHeader = "X-OSR-Max-Cost"
)

// agentFlags have "osr eval" run a model on labelled queries.
type agentFlags struct {
	model, judge string
	budget       float64
}

func (f *agentFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "also have this `model` answer each query with osr's tools, by each method and delivery")
	flags.Float64Var(&f.budget, "budget-usd", 0, "the `dollars` that --model and its judge may spend")
	flags.StringVar(&f.judge, "judge", "", "the `id` of the model that grades answers against a reference (default: judge.entry)")
	cmd.MarkFlagsRequiredTogether("model", "budget-usd")
}

// run adds the agent's figures to a result, if a model is given. Its calls cost money, so they go in the real ledger.
func (f *agentFlags) run(cmd *cobra.Command, config *configs.Config, data *eval.Dataset, corpus string, result *eval.Result) error {
	if f.model == "" {
		return nil
	}
	if !(f.budget >= 0 && f.budget <= 1e6) {
		return errors.New("--budget-usd must be a number of dollars from 0 to 1000000")
	}
	offering := *config
	offering.Toolbox.Chat, offering.Judge.Entry = configs.OnRequest, "" // A sampling judge would spend outside the budget.
	return withEngine(cmd, &offering, config.Ledger(), func(e *engine.Engine) error {
		agent := &evalAgent{e, corpus, f.model, cmp.Or(f.judge, config.Judge.Entry), catalogue.USD(f.budget)}
		return data.EvaluateAgent(cmd.Context(), agent, result)
	})
}

// An evalAgent is the chat tool loop as package eval sees it.
type evalAgent struct {
	engine               *engine.Engine
	corpus, model, judge string
	left                 catalogue.Money
}

func (a *evalAgent) Answer(ctx context.Context, q eval.Query, method, delivery string) (eval.Answer, error) {
	c, err := search.Find(a.engine.Config(), cmp.Or(gjson.GetBytes(q.Row, "corpus").Str, a.corpus))
	if err != nil {
		return eval.Answer{}, err
	}
	call := engine.Call{Only: &engine.Only{Corpus: c.ID, Method: method, Delivery: search.Delivery(delivery)}}
	receipt, err := a.chat(ctx, call, q, a.model, agentInstructions, gjson.GetBytes(q.Row, "query").Str)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == "guard_blocked" {
		return eval.Answer{Steps: receipt.Steps, Cost: receipt.Cost}, nil
	} else if err != nil {
		return eval.Answer{}, err
	}
	answer := eval.Answer{Text: receipt.Answer.Text, Steps: receipt.Steps, Cost: receipt.Cost}
	answer.Tokens = receipt.Answer.Usage.Input + receipt.Answer.Usage.Output
	return answer, nil
}

func (a *evalAgent) Judge(ctx context.Context, q eval.Query, answer, reference string) (float64, error) {
	if a.judge == "" {
		return 0, errors.New("a row with a reference needs a judge; add --judge with a model's id")
	}
	receipt, err := a.chat(ctx, engine.Call{Own: true}, q, a.judge, judge.Instructions, judge.Prompt("user: "+gjson.GetBytes(q.Row, "query").Str, answer, reference))
	if err != nil {
		return 0, err
	}
	return judge.Score(receipt.Answer.Text)
}

// chat makes a call under the row's key and rules, and within what is left of the budget.
func (a *evalAgent) chat(ctx context.Context, call engine.Call, q eval.Query, model, instructions, text string) (_ *engine.Receipt, err error) {
	config := a.engine.Config()
	if call.Terms, err = termsOf(ctx, config, q.Key); err != nil {
		return nil, err
	}
	options := wire.Object{}
	for _, key := range wire.OptionKeys() {
		options.Set(key, gjson.GetBytes(q.Row, key)).Set(key, gjson.GetBytes(q.Row, "osr."+key))
	}
	options["tag"], options["toolbox"] = "eval", call.Only != nil
	call.Key, call.Header = q.Key, q.Header.Clone()
	call.Header.Add(budgetHeader, max(a.left, 0).String())
	// An answer drawn from an on-premises corpus may quote it.
	if c, _ := search.Find(config, cmp.Or(gjson.GetBytes(q.Row, "corpus").Str, a.corpus)); c == nil || c.OnPrem {
		call.Header.Add("X-OSR-On-Prem", "true")
	}
	call.Body = wire.Object{
		"model": model, "osr": options, "messages": []wire.Object{{"role": "system", "content": instructions}, {"role": "user", "content": text}},
	}.JSON()

	receipt, err := a.engine.Serve(ctx, call)
	a.left -= receipt.Cost
	switch {
	case err != nil:
		return receipt, fmt.Errorf("%w ($%s of --budget-usd is left)", err, a.left)
	case receipt.MovedBy != "":
		return receipt, fmt.Errorf("the rule %q forbids %q ($%s of --budget-usd is left)", receipt.MovedBy, model, a.left)
	case receipt.OutputLimit > 0 && receipt.Answer.Finish == wire.Cut && receipt.Steps < config.Toolbox.MaxSteps:
		return receipt, errors.New("a cost cap cut an answer short; raise --budget-usd")
	}
	return receipt, nil
}
